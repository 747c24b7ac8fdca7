// SPDX-License-Identifier: GPL-2.0
/*
 * How much of the neighbour tables look-ups from user space may take.
 *
 * All namespaces share one table of gc_thresh3 entries for each family. The kernel cannot free an
 * entry whose timer runs: 3 s for a dead address, and up to 45 s for one that has answered. So a
 * long list of either kind would leave no room for ping or rdma_cm.
 *
 * A look-up that would start such a timer needs a loan, and a quarter of the table is on loan at
 * most. When the look-up has ended, its entry is made to fail, which lets the kernel free it.
 * must_let_go() has the exceptions.
 */

#include <net/arp.h>
#include <net/ndisc.h>

#include "core/ip.h"
#include "netlink/neighbour_share.h"
#include "resolve/ip_to_gid.h"

#define KEPT_FOR (60 * HZ)

/**
 * struct share - what look-ups have of one table
 * @lent: loans that are open
 * @kept: entries that have been left valid since @since
 * @since: when that count began
 */
struct share {
	unsigned int lent;
	unsigned int kept;
	unsigned long since;
};

/* Guards ipv4_share and ipv6_share. */
static DEFINE_SPINLOCK(shares_lock);
static struct share ipv4_share, ipv6_share;

static struct share *share_of(const struct in6_addr *ip)
{
	return ib_at_ip_is_v4(ip) ? &ipv4_share : &ipv6_share;
}

static const struct neigh_table *table_of(const struct in6_addr *ip)
{
	return IS_ENABLED(CONFIG_IPV6) && !ib_at_ip_is_v4(ip) ? &nd_tbl : &arp_tbl;
}

static unsigned int eighth_of_table(const struct in6_addr *ip)
{
	return max(READ_ONCE(table_of(ip)->gc_thresh3) / 8, 1);
}

/* Users get half of the share, so that they cannot hold up an administrator. */
static bool lend(const struct in6_addr *ip, enum ib_at_borrower borrower)
{
	unsigned int most = eighth_of_table(ip) * (borrower == IB_AT_BORROWER_USER ? 1 : 2);
	struct share *share = share_of(ip);
	bool lent;

	spin_lock(&shares_lock);
	lent = share->lent < most || borrower == IB_AT_BORROWER_ADMINS_FIRST;
	share->lent += lent;
	spin_unlock(&shares_lock);
	return lent;
}

/* Returns false if the look-up of @args must wait. It may need no loan, and then gets none. */
bool ib_at_neighbour_borrow(struct ib_at_neighbour_loan *loan, struct ib_at_req *req,
			    const struct ib_at_addr_args *args, enum ib_at_borrower borrower)
{
	struct ib_at_req_desc desc = { .net = args->net };
	struct ib_at_attempt attempt = { .desc = &desc, .req = req };
	struct ib_at_neighbour_loan wanted = {};
	struct ib_at_addr addr;
	struct ib_at_hop hop;

	rcu_read_lock();
	if (!ib_at_route_flow(&attempt, args, &hop, &addr) && !hop.owner &&
	    !ib_at_uses_ats(&hop, args->method))
		wanted = (struct ib_at_neighbour_loan){ hop.dst, hop.dev->ifindex,
							ib_at_arp_peek(hop.dev, &hop.dst) };
	rcu_read_unlock();

	/* Such an entry is static, or its timer runs already. */
	if (!wanted.ifindex || wanted.before.state & NUD_VALID & ~NUD_STALE)
		return true;
	if (!lend(&wanted.ip, borrower))
		return false;
	*loan = wanted;
	return true;
}

/* Each minute, the first entries that have answered stay valid, up to an eighth of the table. */
static bool may_keep(const struct in6_addr *ip)
{
	struct share *share = share_of(ip);
	bool keeps;

	spin_lock(&shares_lock);
	if (!share->kept || jiffies - share->since >= KEPT_FOR) {
		share->kept = 0;
		share->since = jiffies;
	}
	keeps = share->kept < eighth_of_table(ip);
	share->kept += keeps;
	spin_unlock(&shares_lock);
	return keeps;
}

static bool must_let_go(const struct ib_at_neighbour_loan *loan, struct ib_at_arp_entry now)
{
	const struct in6_addr *ip = &loan->ip;

	/* rdma_cm, which may be waiting for the same answer, would not ask again. */
	if (now.state == NUD_INCOMPLETE)
		return !now.is_shared &&
		       (loan->before.state != now.state || loan->before.updated != now.updated);
	if (!(now.state & NUD_IN_TIMER))
		return false;
	/* Below half of the table, the kernel would not have freed an entry that was valid. */
	if (loan->before.state == NUD_STALE &&
	    atomic_read(&table_of(ip)->gc_entries) < 4 * eighth_of_table(ip))
		return false;
	return !may_keep(ip);
}

void ib_at_neighbour_give_back(struct ib_at_neighbour_loan *loan, struct net *net)
{
	struct net_device *dev;

	if (!loan->ifindex)
		return;
	rcu_read_lock();
	dev = dev_get_by_index_rcu(net, loan->ifindex);
	if (dev && must_let_go(loan, ib_at_arp_peek(dev, &loan->ip)))
		ib_at_arp_let_go(dev, &loan->ip);
	rcu_read_unlock();

	loan->ifindex = 0;
	spin_lock(&shares_lock);
	share_of(&loan->ip)->lent--;
	spin_unlock(&shares_lock);
}

// SPDX-License-Identifier: GPL-2.0
/* Dropping what is known about peers: failure reports and flushes. */

#include "core/ip.h"
#include "host/ib_arp.h"
#include "path/audit.h"
#include "path/table.h"
#include "resolve/invalidate.h"
#include "resolve/ip_to_gid.h"
#include "resolve/repair.h"
#include "sa/keyed_query.h"

/* Each report costs the SA a query and the link a broadcast, so as often as ARP repeats. */
#define REPORT_INTERVAL		HZ
/* A host seldom reports more peers than this in one interval. */
#define REPORT_SLOT_BITS	10
/* So that a loop of fresh look-ups is no storm of broadcasts. */
#define JUST_CONFIRMED		(HZ / 10)

/* The latest report of the peers that hash to each slot. A collision lets one more pass. */
static struct {
	u32 peer;
	unsigned long next;
} reports[1 << REPORT_SLOT_BITS];
static DEFINE_SPINLOCK(reports_lock);

/* Returns how many paths went. Sleeps unless the filter names a peer. */
unsigned int ib_at_invalidate_port(struct ib_at_port *port, const struct ib_at_cache_filter *filter)
{
	struct ib_at_cache_filter by_peer_gid = *filter;
	const struct ib_at_port_state *state;
	union ib_gid gid;

	rcu_read_lock();
	state = rcu_dereference(port->state);
	if (filter->peer && state->gid_count) {
		ib_at_peer_gid(&gid, filter->peer, &state->gids[0].gid);
		by_peer_gid.peer = &gid;
	}
	rcu_read_unlock();

	/* First, or a table could bring back the paths that are dropped. */
	ib_at_tables_drop(port, filter);
	ib_at_answers_drop(port, filter);
	return ib_at_peers_drop(port, &by_peer_gid);
}

/* The same for every port. Sleeps. */
unsigned int ib_at_invalidate(const struct ib_at_cache_filter *filter)
{
	unsigned int dropped = 0;
	struct ib_at_port *port;

	mutex_lock(&ib_at_ports_mutex);
	list_for_each_entry(port, &ib_at_ports, node)
		if (!port->omni_path)
			dropped += ib_at_invalidate_port(port, filter);
	mutex_unlock(&ib_at_ports_mutex);
	return dropped;
}

/* An operator's flush. Unless it names a peer, all that is known of each SA is doubted too. */
unsigned int ib_at_flush(const struct ib_at_cache_filter *filter)
{
	struct ib_at_port *port;

	rcu_read_lock();
	ib_at_for_each_port(port) {
		if (port->omni_path || filter->peer)
			continue;
		ib_at_info_expire(port->info);
		ib_at_audits_restart(port);
	}
	rcu_read_unlock();
	return ib_at_invalidate(filter);
}

/* Have the peer's neighbour entry resolved again. @req is about to ask, and will say why not. */
void ib_at_invalidate_neighbour(struct ib_at_req *req, const struct ib_at_addr_args *args)
{
	struct ib_at_req_desc desc = { .net = args->net };
	struct ib_at_attempt attempt = { .desc = &desc, .req = req };
	struct ib_at_addr addr;
	struct ib_at_hop hop;

	rcu_read_lock();
	if (!ib_at_route_flow(&attempt, args, &hop, &addr) && !ib_at_uses_ats(&hop, args->method))
		ib_at_arp_reprobe(hop.dev, &hop.dst, NULL, jiffies - JUST_CONFIRMED);
	rcu_read_unlock();
}

static bool report_allowed(const struct net *net, const struct ib_at_addr *addr,
			   const struct in6_addr *ip)
{
	u32 peer = jhash_3words(ipv6_addr_hash(ip), addr->local.ibdev_index, addr->local.port,
				jhash(&addr->dgid, sizeof(addr->dgid), ib_at_net_key(net)));
	typeof(reports[0]) *slot = &reports[hash_32(peer, REPORT_SLOT_BITS)];
	bool allowed;

	spin_lock_bh(&reports_lock);
	allowed = slot->peer != peer ||
		  !time_in_range_open(jiffies, slot->next - REPORT_INTERVAL, slot->next);
	if (allowed) {
		slot->peer = peer;
		slot->next = jiffies + REPORT_INTERVAL;
	}
	spin_unlock_bh(&reports_lock);
	return allowed;
}

bool ib_at_report_failure(struct net *net, const struct ib_at_addr *addr)
{
	struct ib_at_cache_filter filter = { .peer = &addr->dgid };
	struct ib_at_port *port;
	struct net_device *dev;
	struct in6_addr ip;
	union ib_gid key;
	bool has_ip;

	has_ip = ib_at_ip_from_sockaddr(&ip, &addr->dst);
	if (!report_allowed(net, addr, &ip))
		return false;
	ib_at_stat_inc(IB_AT_STAT_REPORTS);

	rcu_read_lock();
	port = ib_at_port_by_number(addr->local.ibdev_index, addr->local.port);
	if (port && port->omni_path)
		port = NULL;
	if (port)
		ib_at_invalidate_port(port, &filter);
	if (port && has_ip) {
		filter.peer = memcpy(&key, &ip, sizeof(key));
		ib_at_answers_drop(port, &filter);
	} else if (port) {
		ib_at_repair_neighbours(port, &addr->dgid, addr->local.pkey);
	}
	dev = has_ip ? dev_get_by_index_rcu(net, addr->ifindex) : NULL;
	if (dev)
		ib_at_arp_reprobe(dev, &ip, &addr->dgid, jiffies + 1);
	rcu_read_unlock();
	return true;
}
EXPORT_SYMBOL_GPL(ib_at_report_failure);

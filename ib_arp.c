// SPDX-License-Identifier: GPL-2.0
/*
 * IP address to GID and QPN, through IPoIB's neighbour table. That table is the
 * only store, so there is no second one to go stale. A waiting request holds no
 * entry; it is woken by that neighbour's events alone.
 */

#include <linux/hashtable.h>
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ndisc.h>
#include <net/netevent.h>

#include "compat/ndisc.h"
#include "compat/neighbour.h"
#include "core/ip.h"
#include "core/trace.h"
#include "host/ib_arp.h"
#include "host/neighbours.h"

#define HWADDR_CONNECTED_MODE 0x80

/*
 * Each awaited neighbour needs an entry in the kernel's table, and gc_thresh3 allows
 * 1,024 of those by default.
 */
#define AWAITED_BITS 10

/**
 * struct ib_at_awaited_set - the neighbours that requests wait for on one port
 * @lock: guards changes to @neighbours, and the count of waiters in each
 * @neighbours: by interface and IP address; events read it under RCU
 */
struct ib_at_awaited_set {
	spinlock_t lock;	/* taken under a request's lock, so with softirqs off */
	DECLARE_HASHTABLE(neighbours, AWAITED_BITS);
};

/**
 * struct awaited - a neighbour that requests wait for
 * @node: in @set
 * @rcu: frees it once it has left @set
 * @set: that of the port which @dev was on when the wait began
 * @dev: its interface; only compared. If it is stale, the cost is one needless attempt.
 * @ip: its address
 * @waiters: how many requests wait for it
 * @queue: where they wait
 */
struct awaited {
	struct hlist_node node;
	struct rcu_head rcu;
	struct ib_at_awaited_set *set;
	const struct net_device *dev;
	struct in6_addr ip;
	unsigned int waiters;
	struct ib_at_wait_queue queue;
};

/* One request's place in the queue of @awaited. */
struct neighbour_waiter {
	struct ib_at_waiter waiter;
	struct awaited *awaited;
};

/* To be freed with kfree(), once no request waits for anything of the port. */
struct ib_at_awaited_set *ib_at_awaited_set_create(void)
{
	struct ib_at_awaited_set *set = kmalloc(sizeof(*set), GFP_KERNEL);

	if (set) {
		spin_lock_init(&set->lock);
		hash_init(set->neighbours);
	}
	return set;
}

static u32 awaited_hash(const struct net_device *dev, const struct in6_addr *ip)
{
	return ipv6_addr_hash(ip) ^ hash32_ptr(dev);
}

static bool awaited_matches(const struct awaited *awaited, const struct net_device *dev,
			    const struct in6_addr *ip)
{
	return awaited->dev == dev && ipv6_addr_equal(&awaited->ip, ip);
}

static struct awaited *awaited_find(struct ib_at_awaited_set *set, const struct net_device *dev,
				    const struct in6_addr *ip)
{
	struct awaited *awaited;

	hash_for_each_possible_rcu(set->neighbours, awaited, node, awaited_hash(dev, ip))
		if (awaited_matches(awaited, dev, ip))
			return awaited;
	return NULL;
}

/* Find or create the neighbour, and count one more waiter. Returns NULL without memory. */
static struct awaited *awaited_get(struct ib_at_awaited_set *set, const struct net_device *dev,
				   const struct in6_addr *ip)
{
	struct awaited *awaited;

	spin_lock(&set->lock);
	awaited = awaited_find(set, dev, ip);
	if (awaited) {
		awaited->waiters++;
		goto unlock;
	}
	awaited = kmalloc(sizeof(*awaited), GFP_ATOMIC | __GFP_NOWARN);
	if (awaited) {
		awaited->set = set;
		awaited->dev = dev;
		awaited->ip = *ip;
		awaited->waiters = 1;
		ib_at_wait_queue_init(&awaited->queue);
		hash_add_rcu(set->neighbours, &awaited->node, awaited_hash(dev, ip));
	}
unlock:
	spin_unlock(&set->lock);
	return awaited;
}

static void awaited_put(struct awaited *awaited)
{
	struct ib_at_awaited_set *set = awaited->set;

	spin_lock(&set->lock);
	if (!--awaited->waiters) {
		hash_del_rcu(&awaited->node);
		kfree_rcu(awaited, rcu);
	}
	spin_unlock(&set->lock);
}

static struct neighbour_waiter *to_neighbour_waiter(struct ib_at_waiter *waiter)
{
	return waiter ? container_of(waiter, struct neighbour_waiter, waiter) : NULL;
}

static void waiter_release(struct ib_at_waiter *waiter)
{
	struct neighbour_waiter *ours = to_neighbour_waiter(waiter);

	awaited_put(ours->awaited);
	kfree(ours);
}

/* Have the request woken by the events of @hop's neighbour. Returns false without memory. */
static bool await_neighbour(struct ib_at_attempt *attempt, const struct ib_at_hop *hop)
{
	struct ib_at_port *port = hop->state->port;
	struct neighbour_waiter *ours;

	ib_at_uses_port(attempt, &port->requests);
	ours = to_neighbour_waiter(ib_at_waiter_next(attempt, NULL, waiter_release));
	/* After a bond's failover, the same interface is on another port. */
	if (ours && ours->awaited->set == port->awaited &&
	    awaited_matches(ours->awaited, hop->dev, &hop->dst)) {
		ours->waiter.wanted = true;
		return true;
	}

	ours = kmalloc(sizeof(*ours), GFP_ATOMIC | __GFP_NOWARN);
	if (ours)
		ours->awaited = awaited_get(port->awaited, hop->dev, &hop->dst);
	if (!ours || !ours->awaited) {
		kfree(ours);
		return false;
	}
	ib_at_waiter_add(attempt, &ours->waiter, &ours->awaited->queue, waiter_release);
	return true;
}

/*
 * Has the kernel just given up resolving it? Its timer does that, after the last broadcast.
 * A flush also fails an entry, but from a process.
 */
static bool has_timed_out(const struct neighbour *neigh)
{
	const struct neigh_parms *parms = neigh->parms;

	return READ_ONCE(neigh->nud_state) == NUD_FAILED && !READ_ONCE(neigh->dead) &&
	       in_serving_softirq() &&
	       atomic_read(&neigh->probes) >=
		       NEIGH_VAR(parms, UCAST_PROBES) + NEIGH_VAR(parms, MCAST_PROBES);
}

static enum ib_at_reason why_unresolved(const struct net_device *dev)
{
	return netif_carrier_ok(dev) ? IB_AT_NO_ARP_REPLY : IB_AT_NO_CARRIER;
}

static int neighbour_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct neighbour *neigh = data;
	struct awaited *awaited;
	struct ib_at_port *port;
	bool wanted = false;
	struct in6_addr ip;

	if (event != NETEVENT_NEIGH_UPDATE || neigh->dev->type != ARPHRD_INFINIBAND)
		return NOTIFY_DONE;
	ip = ib_at_neighbour_ip(neigh);

	/*
	 * A request joins the queue and then reads the neighbour under its lock, so it
	 * either sees this change or is found here. All ports are tried, because the
	 * interface may have moved to another since the request began to wait.
	 */
	rcu_read_lock();
	ib_at_for_each_port(port) {
		awaited = port->omni_path ? NULL : awaited_find(port->awaited, neigh->dev, &ip);
		if (awaited)
			ib_at_wake_up(&awaited->queue);
		wanted |= !!awaited;
	}
	/* A request of ours records its own failure. rdma_cm's would leave no trace. */
	if (!wanted && has_timed_out(neigh))
		ib_at_neighbour_failure_record(neigh->dev, &ip, why_unresolved(neigh->dev));
	rcu_read_unlock();
	return NOTIFY_OK;
}

/* Under RCU. It takes no reference, and creates no entry. */
static __always_inline struct neighbour *neighbour_find(struct net_device *dev,
							const struct in6_addr *ip)
{
	struct neighbour *neigh = NULL;

	compat_neigh_search_begin();
	if (ib_at_ip_is_v4(ip))
		neigh = __ipv4_neigh_lookup_noref(dev, (__force u32)ib_at_ip_v4(ip));
	else if (ipv6_mod_enabled())
		neigh = __ipv6_neigh_lookup_noref(dev, ip);
	compat_neigh_search_end();
	return neigh;
}

/* Find or create the entry, and take a reference. */
static struct neighbour *neighbour_get(struct net_device *dev, const struct in6_addr *ip)
{
	if (IS_ENABLED(CONFIG_IPV6) && !ib_at_ip_is_v4(ip))
		return __neigh_lookup_errno(&nd_tbl, ip, dev);
	return __neigh_lookup_errno(&arp_tbl, &ip->s6_addr32[3], dev);
}

static __always_inline void take_hwaddr(struct ib_at_addr *result, const void *bytes)
{
	const struct ib_at_hwaddr *hwaddr = bytes;

	result->connected_mode = hwaddr->flags & HWADDR_CONNECTED_MODE;
	result->qpn = hwaddr->qpn[0] << 16 | hwaddr->qpn[1] << 8 | hwaddr->qpn[2];
	memcpy(&result->dgid, hwaddr->gid, sizeof(result->dgid));
}

static __always_inline void read_neighbour(const struct neighbour *neigh, struct ib_at_addr *result)
{
	unsigned int seq;

	do {
		seq = read_seqbegin(&neigh->ha_lock);
		take_hwaddr(result, neigh->ha);
	} while (read_seqretry(&neigh->ha_lock, seq));
}

/* neigh_update() sets the state before the address, so read both under the lock. */
static bool read_valid_neighbour(struct neighbour *neigh, struct ib_at_addr *result)
{
	bool valid;

	read_lock_bh(&neigh->lock);
	valid = neigh->nud_state & NUD_VALID;
	if (valid)
		take_hwaddr(result, neigh->ha);
	read_unlock_bh(&neigh->lock);
	return valid;
}

/* Without such an address, the kernel sends no solicitation unless a packet prompts it. */
static bool has_link_local(struct net_device *dev)
{
	struct in6_addr src;

	return !ipv6_dev_get_saddr(dev_net(dev), dev, &in6addr_linklocal_allnodes, 0, &src) &&
	       ib_at_ip_is_link_local(&src);
}

static void solicit6(struct net_device *dev, const struct in6_addr *ip)
{
	struct in6_addr group, src;

	addrconf_addr_solict_mult(ip, &group);
	if (!ipv6_dev_get_saddr(dev_net(dev), dev, &group, 0, &src))
		compat_send_ns(dev, ip, &group, &src);
}

/*
 * Have the kernel resolve the entry. With no packet to take a source from, neighbour
 * discovery solicits from the link-local address, and sends nothing if the interface
 * has none. In that case we send the solicitation.
 */
static void start_resolving(struct neighbour *neigh, struct net_device *dev,
			    const struct in6_addr *ip)
{
	/* Using it again would change nothing, but would pass for another's use. */
	if (READ_ONCE(neigh->nud_state) & NUD_INCOMPLETE)
		return;
	if (neigh_event_send(neigh, NULL) && IS_ENABLED(CONFIG_IPV6) && !ib_at_ip_is_v4(ip) &&
	    !has_link_local(dev))
		solicit6(dev, ip);
}

/*
 * Count the entry as used, as a packet would. Not on an interface with no link-local address:
 * the kernel could send no solicitation, so the entry would fail, and rdma_cm could not renew it.
 */
void ib_at_arp_use(struct neighbour *neigh)
{
	if (!IS_ENABLED(CONFIG_IPV6) || neigh->tbl->family != AF_INET6 ||
	    has_link_local(neigh->dev))
		neigh_event_send(neigh, NULL);
}

/* With ARP off, the IP stack gives every neighbour the interface's own address. */
static bool names_peer(const struct ib_at_hop *hop, const struct ib_at_addr *result)
{
	return ib_at_gid_is_unicast(&result->dgid) &&
	       !(hop->dev->flags & IFF_NOARP &&
		 result->dgid.global.interface_id == result->local.gid.global.interface_id);
}

/* Each failure of the entry wakes us to solicit again, until the deadline. */
static noinline int solicit(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
			    struct ib_at_addr *result)
{
	struct neighbour *neigh;
	bool valid;

	if (!attempt->pending)
		return -EINPROGRESS;
	if (!await_neighbour(attempt, hop))
		return ib_at_fail(attempt, IB_AT_NO_MEMORY);

	neigh = neighbour_get(hop->dev, &hop->dst);
	if (IS_ERR(neigh))
		return ib_at_fail(attempt, PTR_ERR(neigh) == -ENOBUFS ? IB_AT_NEIGHBOURS_FULL :
								     IB_AT_INTERFACE_DOWN);
	if (!attempt->expired)
		start_resolving(neigh, hop->dev, &hop->dst);
	valid = read_valid_neighbour(neigh, result);
	neigh_release(neigh);

	trace_ib_at_solicit(&hop->dst, hop->dev, valid);
	if (valid)
		return names_peer(hop, result) ? 0 : ib_at_fail(attempt, IB_AT_BAD_NEIGHBOUR);
	return ib_at_defer(attempt, why_unresolved(hop->dev));
}

int ib_at_arp_resolve(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
		      struct ib_at_addr *result)
{
	struct neighbour *neigh = neighbour_find(hop->dev, &hop->dst);

	attempt->stage = IB_AT_STAGE_NEIGHBOUR;
	result->method = IB_AT_METHOD_ARP;
	if (unlikely(!neigh || !(READ_ONCE(neigh->nud_state) & NUD_VALID & ~NUD_NOARP)))
		return solicit(attempt, hop, result);

	read_neighbour(neigh, result);
	if (unlikely(!ib_at_gid_is_unicast(&result->dgid)))
		return solicit(attempt, hop, result);
	/* RDMA traffic never uses the entry, so the kernel would not recheck a STALE one. */
	neigh_event_send(neigh, NULL);
	trace_ib_at_neighbour(&hop->dst, &result->dgid);
	return 0;
}

/* The destination is on hop->owner, one of this host's interfaces. */
int ib_at_arp_self(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
		   struct ib_at_addr *result)
{
	const struct ib_at_port_state *state;
	struct ib_at_endpoint far;
	enum ib_at_reason reason;

	reason = ib_at_port_by_netdev(hop->owner, 0, &far, &state);
	if (reason) {
		attempt->dev = hop->owner;
		return ib_at_fail(attempt, reason);
	}
	take_hwaddr(result, hop->owner->dev_addr);
	result->dgid = far.gid;
	result->method = IB_AT_METHOD_LOCAL;
	return 0;
}

/*
 * Have @ip resolved again, if its entry still holds @gid (with NULL, any), is not
 * static, and was last confirmed no later than @confirmed_after. A REACHABLE entry
 * ignores neigh_event_send(), so it has to fail first.
 */
bool ib_at_arp_reprobe(struct net_device *dev, const struct in6_addr *ip, const union ib_gid *gid,
		       unsigned long confirmed_after)
{
	struct neighbour *neigh = neighbour_find(dev, ip);
	struct ib_at_addr held;
	bool failed;

	if (!neigh || !refcount_inc_not_zero(&neigh->refcnt))
		return false;
	/* Without the ADMIN flag, neigh_update() leaves a static entry alone. */
	failed = read_valid_neighbour(neigh, &held) && (!gid || ib_at_gid_equal(&held.dgid, gid)) &&
		  !time_after(READ_ONCE(neigh->confirmed), confirmed_after) &&
		  !neigh_update(neigh, NULL, NUD_FAILED, NEIGH_UPDATE_F_OVERRIDE, 0);
	if (failed)
		start_resolving(neigh, dev, ip);
	neigh_release(neigh);
	return failed;
}

/* Under RCU. */
struct ib_at_arp_entry ib_at_arp_peek(struct net_device *dev, const struct in6_addr *ip)
{
	struct neighbour *neigh = neighbour_find(dev, ip);
	struct ib_at_arp_entry entry = {};

	if (!neigh)
		return entry;
	read_lock_bh(&neigh->lock);
	entry.state = neigh->nud_state;
	entry.updated = neigh->updated;
	entry.is_shared = time_after(READ_ONCE(neigh->used), neigh->updated) ||
			  !skb_queue_empty(&neigh->arp_queue);
	read_unlock_bh(&neigh->lock);
	return entry;
}

/* Under RCU. Fail the entry, which stops its timer, so that the kernel can free it. */
void ib_at_arp_let_go(struct net_device *dev, const struct in6_addr *ip)
{
	struct neighbour *neigh = neighbour_find(dev, ip);

	if (!neigh || !refcount_inc_not_zero(&neigh->refcnt))
		return;
	neigh_update(neigh, NULL, NUD_FAILED, NEIGH_UPDATE_F_OVERRIDE, 0);
	neigh_release(neigh);
}

/*
 * Ask the whole link who has the neighbour's address; an answer overrides the entry.
 * The entry stays valid meanwhile. Otherwise each rdma_cm user would wait for an ARP
 * time-out when the peer is merely dead, where the SA's "no path" comes at once.
 */
void ib_at_arp_broadcast(const struct neighbour *neigh)
{
	struct in6_addr ip = ib_at_neighbour_ip(neigh);
	struct net_device *dev = neigh->dev;
	__be32 dst = ib_at_ip_v4(&ip);

	rcu_read_lock();
	if (ib_at_ip_is_v4(&ip))
		arp_send(ARPOP_REQUEST, ETH_P_ARP, dst, dev,
			 inet_select_addr(dev, dst, RT_SCOPE_LINK), NULL, dev->dev_addr, NULL);
	else if (IS_ENABLED(CONFIG_IPV6))
		solicit6(dev, &ip);
	rcu_read_unlock();
}

static struct notifier_block neighbour_notifier = { .notifier_call = neighbour_event };

int ib_at_arp_init(void)
{
	return register_netevent_notifier(&neighbour_notifier);
}

void ib_at_arp_exit(void)
{
	unregister_netevent_notifier(&neighbour_notifier);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Finds IPoIB's neighbours by GID or by MAC. The kernel's tables are keyed by IP
 * address, and can be walked only with bottom halves off. A MAC is a function of
 * the GID, so one hash table by MAC serves both searches.
 *
 * The index only points to neighbours. A search reads state and GID from the
 * neighbour itself, so it never reports what the kernel's table does not hold.
 *
 * The index holds no references, which would stop garbage collection. The kernel
 * marks a neighbour dead, raises NETEVENT_NEIGH_UPDATE, drops its own reference,
 * and frees the neighbour a grace period later. That event removes our entry, and
 * none is ever added for a dead neighbour. So a reader that finds an entry under
 * RCU may use its neighbour.
 */

#include <linux/etherdevice.h>
#include <linux/hashtable.h>
#include <linux/if_arp.h>
#include <net/arp.h>
#include <net/ndisc.h>
#include <net/netevent.h>

#include "core/ip.h"
#include "core/workqueues.h"
#include "host/neighbours.h"
#include "host/port.h"

/* A subnet has at most 49,151 LIDs. With a neighbour for each, a chain has 12 entries. */
#define INDEX_BITS	12
/* ARP's default retrans_time: a lost entry is missed for as long as after a lost request. */
#define REFILL_DELAY	HZ

/**
 * struct index_entry - a neighbour that has, or last had, a unicast GID
 * @mac_node: in by_mac
 * @neighbour_node: in by_neighbour
 * @rcu: frees it once it has left both
 * @neigh: the neighbour
 * @mac: the MAC of that GID. It never changes: another MAC gets another entry.
 */
struct index_entry {
	struct hlist_node mac_node;
	struct hlist_node neighbour_node;
	struct rcu_head rcu;
	struct neighbour *neigh;
	u64 mac;
};

/* Guards by_neighbour, and changes to by_mac. Searches read by_mac under RCU instead. */
static DEFINE_SPINLOCK(index_lock);
static DEFINE_HASHTABLE(by_mac, INDEX_BITS);
static DEFINE_HASHTABLE(by_neighbour, INDEX_BITS);

static void index_fill(struct work_struct *work);
static DECLARE_DELAYED_WORK(refill, index_fill);

static u64 gid_mac(const union ib_gid *gid)
{
	u8 mac[ETH_ALEN];

	ib_at_gid_to_mac(gid, mac);
	return ether_addr_to_u64(mac);
}

/* Returns false unless @neigh is a live IPoIB neighbour whose address has a unicast GID. */
static bool neighbour_read_gid(const struct neighbour *neigh, union ib_gid *gid)
{
	const struct ib_at_hwaddr *hwaddr = (const void *)neigh->ha;
	unsigned int seq;

	if (READ_ONCE(neigh->dead) || neigh->dev->type != ARPHRD_INFINIBAND)
		return false;
	do {
		seq = read_seqbegin(&neigh->ha_lock);
		memcpy(gid, hwaddr->gid, sizeof(*gid));
	} while (read_seqretry(&neigh->ha_lock, seq));
	return ib_at_gid_is_unicast(gid);
}

static struct index_entry *entry_find(const struct neighbour *neigh)
{
	struct index_entry *entry;

	hash_for_each_possible(by_neighbour, entry, neighbour_node, (unsigned long)neigh)
		if (entry->neigh == neigh)
			return entry;
	return NULL;
}

static void entry_add(struct neighbour *neigh, u64 mac)
{
	struct index_entry *entry = kmalloc(sizeof(*entry), GFP_ATOMIC | __GFP_NOWARN);

	/* A static neighbour raises no further event, so only a walk would find it again. */
	if (!entry) {
		queue_delayed_work(ib_at_upkeep_wq, &refill, REFILL_DELAY);
		return;
	}
	entry->neigh = neigh;
	entry->mac = mac;
	hash_add(by_neighbour, &entry->neighbour_node, (unsigned long)neigh);
	hash_add_rcu(by_mac, &entry->mac_node, mac);
}

static void entry_remove(struct index_entry *entry)
{
	hash_del(&entry->neighbour_node);
	hash_del_rcu(&entry->mac_node);
	kfree_rcu(entry, rcu);
}

/*
 * Two events of one neighbour can run at once, and in either order. Each reads the
 * neighbour under the lock, so the one that comes last leaves the index right.
 */
static void index_update(struct neighbour *neigh, void *unused)
{
	struct index_entry *entry;
	union ib_gid gid;
	bool has_gid;
	u64 mac;

	/* A bond can stop being InfiniBand before its neighbours die, so check all that do. */
	if (neigh->dev->type != ARPHRD_INFINIBAND && !READ_ONCE(neigh->dead))
		return;

	spin_lock_bh(&index_lock);
	has_gid = neighbour_read_gid(neigh, &gid);
	mac = has_gid ? gid_mac(&gid) : 0;
	entry = entry_find(neigh);
	if (entry && (!has_gid || entry->mac != mac)) {
		entry_remove(entry);
		entry = NULL;
	}
	if (has_gid && !entry)
		entry_add(neigh, mac);
	spin_unlock_bh(&index_lock);
}

/* Walks the kernel's tables: when the module loads, and after an allocation has failed. */
static void index_fill(struct work_struct *work)
{
	neigh_for_each(&arp_tbl, index_update, NULL);
	if (ipv6_mod_enabled())
		neigh_for_each(&nd_tbl, index_update, NULL);
}

void ib_at_neighbours_with_mac(const u8 bytes[ETH_ALEN], ib_at_neighbour_fn visit, void *context)
{
	u64 mac = ether_addr_to_u64(bytes);
	const struct index_entry *entry;
	union ib_gid gid;

	rcu_read_lock();
	/* A neighbour may have a new GID, whose event has not reached us yet. */
	hash_for_each_possible_rcu(by_mac, entry, mac_node, mac)
		if (entry->mac == mac && READ_ONCE(entry->neigh->nud_state) & NUD_VALID &&
		    neighbour_read_gid(entry->neigh, &gid) && gid_mac(&gid) == mac)
			visit(entry->neigh, &gid, context);
	rcu_read_unlock();
}

/* The arguments of ib_at_neighbours_of_peer(). */
struct peer_search {
	const struct ib_at_endpoint *local;
	union ib_gid dgid;
	ib_at_neighbour_fn visit;
	void *context;
};

static void visit_if_peers(struct neighbour *neigh, const union ib_gid *gid, void *context)
{
	const struct peer_search *search = context;
	const struct ib_at_port_state *state;
	struct ib_at_endpoint local;

	if (ib_at_gid_equal(gid, &search->dgid) &&
	    !ib_at_port_by_netdev(neigh->dev, 0, &local, &state) &&
	    ib_at_same_port_and_partition(&local, search->local))
		search->visit(neigh, gid, search->context);
}

static void search_peer(struct peer_search *search)
{
	u8 mac[ETH_ALEN];

	ib_at_gid_to_mac(&search->dgid, mac);
	ib_at_neighbours_with_mac(mac, visit_if_peers, search);
}

/* Those that hold @dgid, on an interface of @local's port and partition. */
void ib_at_neighbours_of_peer(const struct ib_at_endpoint *local, const union ib_gid *dgid,
			      ib_at_neighbour_fn visit, void *context)
{
	struct peer_search search = { local, *dgid, visit, context };

	search_peer(&search);
	/* A peer whose IPoIB has not learnt the subnet's prefix announces the default. */
	if (dgid->global.subnet_prefix != IB_AT_DEFAULT_PREFIX) {
		search.dgid.global.subnet_prefix = IB_AT_DEFAULT_PREFIX;
		search_peer(&search);
	}
}

struct in6_addr ib_at_neighbour_ip(const struct neighbour *neigh)
{
	struct in6_addr ip;

	if (neigh->tbl->family != AF_INET)
		return *(const struct in6_addr *)neigh->primary_key;
	ipv6_addr_set_v4mapped(*(const __be32 *)neigh->primary_key, &ip);
	return ip;
}

static int index_event(struct notifier_block *block, unsigned long event, void *neigh)
{
	if (event == NETEVENT_NEIGH_UPDATE)
		index_update(neigh, NULL);
	return NOTIFY_DONE;
}

/* It runs before ib_arp.c's, so a request that an ARP reply wakes can then find that MAC. */
static struct notifier_block index_notifier = { .notifier_call = index_event, .priority = 1 };

int ib_at_neighbours_init(void)
{
	/* Listen first, or a neighbour that died just after the walk would keep its entry. */
	int ret = register_netevent_notifier(&index_notifier);

	if (!ret)
		index_fill(NULL);
	return ret;
}

/* Nothing may search any more. */
void ib_at_neighbours_exit(void)
{
	struct index_entry *entry;
	struct hlist_node *next;
	unsigned int bucket;

	unregister_netevent_notifier(&index_notifier);
	cancel_delayed_work_sync(&refill);
	hash_for_each_safe(by_neighbour, bucket, next, entry, neighbour_node)
		entry_remove(entry);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Publishes this host's addresses as ATS records.
 *
 * Each port has one work item that makes what the SA holds equal to what it
 * should. It acts on differences and not on events, so the order of events does
 * not matter. A slot has one write in flight, so a Set never overtakes a Delete.
 */

#include <linux/random.h>
#include <linux/slab.h>

#include "ats/exchange.h"
#include "ats/publish.h"
#include "ats/turn.h"
#include "core/ip.h"
#include "core/params.h"
#include "core/workqueues.h"

/*
 * Writes are waited for in order. Four times the default sa_window keeps the window in
 * use for a while when the oldest has been lost.
 */
#define WRITES_MAX	32

/**
 * struct partition - the slots of one GID in one partition
 * @node: in its publisher
 * @gid: the GID
 * @pkey: the P_Key, as a full member's
 * @listed: @stored has been checked against the SA
 * @wanted: what each slot should hold
 * @stored: what the SA has there, or may have
 * @lease_ends: when the lease of each slot's last write is over, in 64-bit jiffies
 * @due: slots to write even if they are equal, for a new lease
 * @refused: slots whose write the SA has refused since they were assigned
 */
struct partition {
	struct list_head node;
	union ib_gid gid;
	u16 pkey;
	bool listed;
	struct in6_addr wanted[IB_AT_ATS_SLOTS];
	struct in6_addr stored[IB_AT_ATS_SLOTS];
	u64 lease_ends[IB_AT_ATS_SLOTS];
	DECLARE_BITMAP(due, IB_AT_ATS_SLOTS);
	DECLARE_BITMAP(refused, IB_AT_ATS_SLOTS);
};

enum {
	/* The SA may have lost our records, or brought old ones back. */
	RESYNC,
	RENEW,
	LEAVING,
};

/**
 * struct ib_at_publisher - one port's ATS records
 * @port: the port
 * @writer: its way to the SA
 * @work: one round; the only writer of @partitions
 * @flags: what the next round must do
 * @renew_at: when the leases are next renewed
 * @resync_at: %RESYNC is not acted on before this
 * @first_round: when @work first found the port active
 * @lock: lets others read @partitions, and orders LEAVING with queueing @work
 * @partitions: those that have or had addresses
 */
struct ib_at_publisher {
	struct ib_at_port *port;
	struct ib_at_ats_writer writer;
	struct delayed_work work;
	unsigned long flags;
	unsigned long renew_at;
	unsigned long resync_at;
	ktime_t first_round;
	spinlock_t lock;	/* see above */
	struct list_head partitions;
};

static bool publishing(const struct ib_at_publisher *publisher)
{
	return READ_ONCE(ib_at_params.ats_publish) && !test_bit(LEAVING, &publisher->flags);
}

static bool sa_is_hardened(const struct ib_at_publisher *publisher)
{
	return ib_at_ats_drops_tables(publisher->writer.policy);
}

static bool partition_is(const struct partition *partition, const union ib_gid *gid, u16 pkey)
{
	return ib_at_gid_equal(&partition->gid, gid) && ib_at_same_partition(partition->pkey, pkey);
}

static struct partition *partition_find(struct ib_at_publisher *publisher, const union ib_gid *gid,
					u16 pkey)
{
	struct partition *partition;

	list_for_each_entry(partition, &publisher->partitions, node)
		if (partition_is(partition, gid, pkey))
			return partition;
	return NULL;
}

static struct partition *partition_get(struct ib_at_publisher *publisher, const union ib_gid *gid,
				       u16 pkey)
{
	struct partition *partition = partition_find(publisher, gid, pkey);

	if (partition)
		return partition;
	partition = kzalloc(sizeof(*partition), GFP_KERNEL);
	if (!partition)
		return NULL;
	partition->gid = *gid;
	partition->pkey = pkey | IB_AT_PKEY_FULL;
	spin_lock_bh(&publisher->lock);
	list_add_tail(&partition->node, &publisher->partitions);
	spin_unlock_bh(&publisher->lock);
	return partition;
}

static void partition_free(struct ib_at_publisher *publisher, struct partition *partition)
{
	spin_lock_bh(&publisher->lock);
	list_del(&partition->node);
	spin_unlock_bh(&publisher->lock);
	kfree(partition);
}

/**
 * struct address_walk - a walk over the addresses that a port can publish
 * @walker: its callbacks
 * @publisher: the port's
 * @partition: whose addresses are wanted; NULL for those that have no partition yet
 * @local: the endpoint of the latest that was found
 * @addrs: NULL, or room for what is found
 * @count: how many were found
 * @earlier: how many of them on earlier interfaces, which may have the same
 * @enough: the walk ends at so many
 */
struct address_walk {
	struct ib_at_local_walker walker;
	struct ib_at_publisher *publisher;
	const struct partition *partition;
	struct ib_at_endpoint local;
	struct in6_addr *addrs;
	unsigned int count;
	unsigned int earlier;
	unsigned int enough;
};

static bool walk_wants(struct ib_at_local_walker *walker, const struct ib_at_netif *netif)
{
	struct address_walk *walk = container_of(walker, struct address_walk, walker);
	const struct ib_at_port *port = walk->publisher->port;
	const struct ib_at_endpoint *local = &netif->local;

	if (local->ibdev_index != port->device->index || local->port != port->num ||
	    !ib_at_port_find_pkey(rcu_dereference(port->state), local->pkey))
		return false;
	walk->earlier = walk->count;
	if (walk->partition)
		return partition_is(walk->partition, &local->gid, local->pkey);
	return !partition_find(walk->publisher, &local->gid, local->pkey);
}

static bool walk_visit(struct ib_at_local_walker *walker, const struct ib_at_local_entry *entry)
{
	struct address_walk *walk = container_of(walker, struct address_walk, walker);
	unsigned int i;

	if (entry->kind != IB_AT_ADDR_PUBLIC)
		return true;
	for (i = 0; i < walk->earlier; i++)
		if (ipv6_addr_equal(&walk->addrs[i], &entry->ip))
			return true;
	walk->local = entry->netif.local;
	if (walk->addrs)
		walk->addrs[walk->count] = entry->ip;
	return ++walk->count < walk->enough;
}

static struct address_walk walk_for_one(struct ib_at_publisher *publisher,
					const struct partition *partition)
{
	return (struct address_walk){
		{ walk_wants, walk_visit }, publisher, partition, .enough = 1
	};
}

/* An endpoint with addresses and no partition yet; returns false if there is none. */
static bool find_new_endpoint(struct ib_at_publisher *publisher, struct ib_at_endpoint *local)
{
	struct address_walk walk = walk_for_one(publisher, NULL);

	ib_at_local_walk(&walk.walker);
	*local = walk.local;
	return walk.count;
}

static bool listing_covers(const struct ib_at_ats_listing *listing, const struct partition *asked,
			   const struct partition *partition)
{
	return listing->one_partition ? partition == asked :
					ib_at_gid_equal(&partition->gid, &asked->gid);
}

static int take_record(struct ib_at_publisher *publisher, const struct ib_at_ats_record *record)
{
	struct partition *partition = partition_get(publisher, &record->gid, record->pkey);

	if (!partition)
		return -ENOMEM;
	spin_lock_bh(&publisher->lock);
	partition->stored[record->slot] = record->ip;
	if (!partition->listed && ipv6_addr_any(&partition->wanted[record->slot]))
		partition->wanted[record->slot] = record->ip;
	__set_bit(record->slot, partition->due);
	spin_unlock_bh(&publisher->lock);
	return 0;
}

/*
 * Learn what the SA holds for @asked. A record of an earlier run keeps its slot if the
 * host still has the address, and is deleted otherwise.
 */
static int list_records(struct ib_at_publisher *publisher, const struct partition *asked)
{
	struct ib_at_ats_listing listing;
	struct partition *partition;
	unsigned int i;
	int ret;

	ret = ib_at_ats_list(&publisher->writer, &asked->gid, asked->pkey, &listing);
	spin_lock_bh(&publisher->lock);
	list_for_each_entry(partition, &publisher->partitions, node)
		if (!ret && !partition->listed && listing_covers(&listing, asked, partition))
			memset(partition->stored, 0, sizeof(partition->stored));
	spin_unlock_bh(&publisher->lock);

	/* An SA that refuses the listing may still accept Sets, so go on as if it were empty. */
	if (ret == -EREMOTEIO)
		ret = 0;
	for (i = 0; !ret && i < listing.count; i++)
		ret = take_record(publisher, &listing.records[i]);
	kfree(listing.records);

	spin_lock_bh(&publisher->lock);
	list_for_each_entry(partition, &publisher->partitions, node)
		if (!ret && listing_covers(&listing, asked, partition))
			partition->listed = true;
	spin_unlock_bh(&publisher->lock);
	return ret;
}

/*
 * The addresses that can get a slot, the main one first: as many as there are slots, and
 * any later ones that have a slot now. Fills @addrs, which has room for both, and returns
 * how many.
 */
static unsigned int collect_addresses(struct ib_at_publisher *publisher,
				      const struct partition *partition, struct in6_addr *addrs)
{
	struct address_walk first = walk_for_one(publisher, partition);
	unsigned int slot;

	first.addrs = addrs;
	first.enough = IB_AT_ATS_SLOTS;
	ib_at_local_walk(&first.walker);
	if (first.count < IB_AT_ATS_SLOTS)
		return first.count;

	for (slot = 0; slot < IB_AT_ATS_SLOTS; slot++) {
		const struct in6_addr *ip = &partition->wanted[slot];
		struct address_walk holder = walk_for_one(publisher, partition);

		if (ib_at_ats_slot_of(addrs, ip) >= 0)
			continue;
		ib_at_local_find(&holder.walker, ip);
		if (holder.count)
			addrs[first.count++] = *ip;
	}
	return first.count;
}

static int assign_slots(struct ib_at_publisher *publisher, struct partition *partition)
{
	struct in6_addr *addrs = NULL;
	unsigned int count = 0;

	if (publishing(publisher)) {
		addrs = kvmalloc_array(2 * IB_AT_ATS_SLOTS, sizeof(*addrs),
				       GFP_KERNEL | __GFP_NOWARN);
		if (!addrs)
			return -ENOMEM;
		count = collect_addresses(publisher, partition, addrs);
	}
	spin_lock_bh(&publisher->lock);
	ib_at_ats_assign(partition->wanted, addrs, count);
	if (sa_is_hardened(publisher))
		ib_at_ats_compact(partition->wanted);
	bitmap_zero(partition->refused, IB_AT_ATS_SLOTS);
	spin_unlock_bh(&publisher->lock);
	kvfree(addrs);
	return 0;
}

/* A hardened SA allows a port only so many records, and drops further Sets with no reply. */
static bool needs_room(const struct ib_at_publisher *publisher, const struct partition *partition,
		       unsigned int slot)
{
	return sa_is_hardened(publisher) && ipv6_addr_any(&partition->stored[slot]) &&
	       !ipv6_addr_any(&partition->wanted[slot]);
}

static int write_start(struct ib_at_publisher *publisher, struct partition *partition,
		       unsigned int slot, bool limited)
{
	struct ib_at_ats_record record = {
		.gid = partition->gid,
		.ip = partition->wanted[slot],
		.pkey = partition->pkey,
		.slot = slot,
	};
	int ret;

	if (ipv6_addr_equal(&record.ip, &partition->stored[slot]) &&
	    (ipv6_addr_any(&record.ip) || !test_bit(slot, partition->due)))
		return 0;
	ret = ib_at_ats_write_start(&publisher->writer, &record, limited);
	if (ret != -EDQUOT)
		return ret;
	spin_lock_bh(&publisher->lock);
	__set_bit(slot, partition->refused);
	spin_unlock_bh(&publisher->lock);
	return 0;
}

/* Wait until at most @left writes are in flight. Refusals go to the partition's bitmap. */
static int writes_end(struct ib_at_publisher *publisher, struct partition *partition,
		      unsigned int left)
{
	int error = 0;

	while (publisher->writer.write_count > left) {
		struct ib_at_ats_record record;
		u64 lease_ends;
		bool empty;
		int ret;

		ret = ib_at_ats_write_end(&publisher->writer, &record, &lease_ends);
		empty = ipv6_addr_any(&record.ip);
		spin_lock_bh(&publisher->lock);
		/* A record that we may no longer delete is left to its lease. */
		if (!ret || (empty && ret == -EREMOTEIO)) {
			partition->stored[record.slot] = record.ip;
			partition->lease_ends[record.slot] = lease_ends;
			__clear_bit(record.slot, partition->due);
		} else if (ret == -EREMOTEIO || ret == -EDQUOT) {
			__set_bit(record.slot, partition->refused);
		} else {
			/* A Set that got no answer may have been stored, so it is withdrawn too. */
			if (!empty)
				partition->stored[record.slot] = record.ip;
			partition->lease_ends[record.slot] = get_jiffies_64();
			error = ret;
		}
		spin_unlock_bh(&publisher->lock);
	}
	return error;
}

static int write_partition(struct ib_at_publisher *publisher, struct partition *partition)
{
	bool was_publishing = publishing(publisher);
	unsigned int slot;
	int ret;

	ret = assign_slots(publisher, partition);
	for (slot = 0; !ret && slot < IB_AT_ATS_SLOTS; slot++) {
		bool limited = needs_room(publisher, partition, slot);
		/* A new main address is stored before its old slot goes, so it is never missing. */
		bool alone = limited || (!slot && !ipv6_addr_any(&partition->wanted[0]));

		/* The round that withdraws is queued already. */
		if (was_publishing && !publishing(publisher))
			ret = -EAGAIN;
		else
			ret = write_start(publisher, partition, slot, limited) ?:
			      writes_end(publisher, partition, alone ? 0 : WRITES_MAX - 1);
	}
	ret = writes_end(publisher, partition, 0) ?: ret;
	if (ret)
		return ret;
	if (!bitmap_empty(partition->refused, IB_AT_ATS_SLOTS))
		return -EREMOTEIO;
	if (ipv6_addr_any(&partition->wanted[0]))
		partition_free(publisher, partition);
	return 0;
}

/* At a third to a half of the lease, so that hosts spread out and a renewal may be late. */
static void renew_leases(struct ib_at_publisher *publisher)
{
	unsigned long lease = (unsigned long)READ_ONCE(ib_at_params.ats_lease_s) * HZ;
	struct partition *partition;

	publisher->renew_at = jiffies + lease / 3 + get_random_u32() % (lease / 6);
	list_for_each_entry(partition, &publisher->partitions, node)
		bitmap_fill(partition->due, IB_AT_ATS_SLOTS);
}

static int resync(struct ib_at_publisher *publisher, const union ib_gid *port_gid)
{
	struct partition *partition;

	/* Even a port with no address may have leftovers. */
	if (!partition_get(publisher, port_gid, IB_DEFAULT_PKEY_FULL)) {
		set_bit(RESYNC, &publisher->flags);
		return -ENOMEM;
	}
	spin_lock_bh(&publisher->lock);
	list_for_each_entry(partition, &publisher->partitions, node)
		partition->listed = false;
	spin_unlock_bh(&publisher->lock);
	set_bit(RENEW, &publisher->flags);
	return 0;
}

/* The jiffies until the port's turn to check its records, if it awaits that; else 0. */
static long resync_wait(struct ib_at_publisher *publisher)
{
	long wait = 0;

	spin_lock_bh(&publisher->lock);
	if (test_bit(RESYNC, &publisher->flags))
		wait = max_t(long, publisher->resync_at - jiffies, 0);
	spin_unlock_bh(&publisher->lock);
	return wait;
}

/* Find every partition that has addresses or records. */
static int find_partitions(struct ib_at_publisher *publisher, const union ib_gid *port_gid)
{
	struct partition *partition;
	struct ib_at_endpoint local;
	int ret = 0;

	if (!resync_wait(publisher) && test_and_clear_bit(RESYNC, &publisher->flags))
		ret = resync(publisher, port_gid);
	while (!ret && find_new_endpoint(publisher, &local))
		if (!partition_get(publisher, &local.gid, local.pkey))
			ret = -ENOMEM;
	list_for_each_entry(partition, &publisher->partitions, node)
		if (!ret && !partition->listed)
			ret = list_records(publisher, partition);

	if (test_and_clear_bit(RENEW, &publisher->flags) ||
	    time_after_eq(jiffies, publisher->renew_at))
		renew_leases(publisher);
	return ret;
}

/*
 * A scan of the local addresses from before the port was active lacks the port's. Their
 * records would then be deleted as leftovers of an earlier run.
 */
static bool addresses_scanned(struct ib_at_publisher *publisher)
{
	if (!publisher->first_round)
		publisher->first_round = ktime_get();
	return ib_at_local_scanned_since(publisher->first_round);
}

static void publish_work(struct work_struct *work)
{
	struct ib_at_publisher *publisher = container_of(to_delayed_work(work),
							 struct ib_at_publisher, work);
	const struct ib_at_port_state *state;
	struct partition *partition, *next;
	union ib_gid port_gid = {};
	bool retry = false, awaits_turn;
	long delay;
	int ret = 0;

	rcu_read_lock();
	state = rcu_dereference(publisher->port->state);
	if (state->active && state->gid_count)
		port_gid = state->gids[0].gid;
	rcu_read_unlock();
	/* The port's return starts another round. */
	if (!port_gid.global.interface_id)
		return;

	if (publishing(publisher)) {
		if (!addresses_scanned(publisher)) {
			/* Each scan starts another round. */
			ib_at_local_rescan(false);
			return;
		}
		ret = find_partitions(publisher, &port_gid);
	}
	list_for_each_entry_safe(partition, next, &publisher->partitions, node) {
		if (ret && ret != -EREMOTEIO)
			break;
		ret = write_partition(publisher, partition);
		retry = retry || ret;
	}

	delay = max_t(long, publisher->renew_at - jiffies, 0);
	if (retry || ret)
		delay = delay ? min_t(long, delay, IB_AT_ATS_RETRY) : IB_AT_ATS_RETRY;
	awaits_turn = ret != -ENOMEM && publishing(publisher) &&
		      test_bit(RESYNC, &publisher->flags);
	if (awaits_turn)
		delay = min(delay, resync_wait(publisher));
	spin_lock_bh(&publisher->lock);
	if (!test_bit(LEAVING, &publisher->flags) &&
	    (ret || awaits_turn || (publishing(publisher) && !list_empty(&publisher->partitions))))
		queue_delayed_work(ib_at_upkeep_wq, &publisher->work, delay);
	spin_unlock_bh(&publisher->lock);
}

static const char *why_not_stored(struct ib_at_publisher *publisher,
				  const struct ib_at_local_entry *entry)
{
	const struct ib_at_endpoint *local = &entry->netif.local;
	struct partition *partition = partition_find(publisher, &local->gid, local->pkey);
	int slot;

	lockdep_assert_held(&publisher->lock);

	if (!partition || !partition->listed || test_bit(RESYNC, &publisher->flags))
		return "pending";
	slot = ib_at_ats_slot_of(partition->wanted, &entry->ip);
	if (slot < 0)
		return ib_at_ats_slot_of(partition->wanted, &(struct in6_addr){}) < 0 ? "no-slot" :
											 "pending";
	if (test_bit(slot, partition->refused))
		return sa_is_hardened(publisher) && READ_ONCE(publisher->writer.drops) ?
			       "sa-limit" : "refused";
	return ipv6_addr_equal(&partition->stored[slot], &entry->ip) &&
	       time_is_after_jiffies64(partition->lease_ends[slot]) ? NULL : "pending";
}

/* Under RCU. Returns NULL if the SA has the address, or else a word that scripts rely on. */
const char *ib_at_why_unpublished(const struct ib_at_local_entry *entry)
{
	static const char * const kinds[] = {
		[IB_AT_ADDR_LINK_LOCAL] = "link-local",
		[IB_AT_ADDR_TEMPORARY] = "temporary",
		[IB_AT_ADDR_TENTATIVE] = "tentative",
	};
	const struct ib_at_endpoint *local = &entry->netif.local;
	struct ib_at_port *port = ib_at_port_by_number(local->ibdev_index, local->port);
	const struct ib_at_port_state *state = port ? rcu_dereference(port->state) : NULL;
	const char *why;

	if (entry->kind != IB_AT_ADDR_PUBLIC)
		return kinds[entry->kind];
	if (!READ_ONCE(ib_at_params.ats_publish))
		return "disabled";
	if (!state || !state->active)
		return "port-down";
	if (!ib_at_port_find_pkey(state, local->pkey))
		return "no-pkey";

	spin_lock_bh(&port->publisher->lock);
	why = why_not_stored(port->publisher, entry);
	spin_unlock_bh(&port->publisher->lock);
	return why;
}

/* The local addresses have changed. */
void ib_at_publisher_update(struct ib_at_publisher *publisher)
{
	spin_lock_bh(&publisher->lock);
	if (!test_bit(LEAVING, &publisher->flags))
		mod_delayed_work(ib_at_upkeep_wq, &publisher->work, 0);
	spin_unlock_bh(&publisher->lock);
}

/* Meanwhile, leases are renewed and changes of addresses are written as ever. */
static void resync_after(struct ib_at_publisher *publisher, unsigned long delay)
{
	spin_lock_bh(&publisher->lock);
	/* A series of events must not put it off for ever. */
	if (!test_and_set_bit(RESYNC, &publisher->flags) ||
	    time_before(jiffies + delay, publisher->resync_at))
		publisher->resync_at = jiffies + delay;
	spin_unlock_bh(&publisher->lock);
	ib_at_publisher_update(publisher);
}

/* The port or a parameter has changed: check and write everything. */
void ib_at_publisher_resync(struct ib_at_publisher *publisher)
{
	resync_after(publisher, 0);
}

/* The same after an event that every port of the subnet hears. */
void ib_at_publisher_resync_in_turn(struct ib_at_publisher *publisher,
				    const struct ib_at_port_state *state)
{
	resync_after(publisher, msecs_to_jiffies(ib_at_ats_turn_ms(state->lid, state->lmc)));
}

/* Start the last round, which withdraws all records. */
void ib_at_publisher_leave(struct ib_at_publisher *publisher)
{
	spin_lock_bh(&publisher->lock);
	if (!test_and_set_bit(LEAVING, &publisher->flags)) {
		ib_at_ats_hurry(&publisher->writer);
		mod_delayed_work(ib_at_upkeep_wq, &publisher->work, 0);
	}
	spin_unlock_bh(&publisher->lock);
}

/* Wait for the last round. */
void ib_at_publisher_flush(struct ib_at_publisher *publisher)
{
	flush_delayed_work(&publisher->work);
}

void ib_at_publishers_each(void (*action)(struct ib_at_publisher *publisher))
{
	struct ib_at_port *port;

	mutex_lock(&ib_at_ports_mutex);
	list_for_each_entry(port, &ib_at_ports, node)
		if (!port->omni_path)
			action(port->publisher);
	mutex_unlock(&ib_at_ports_mutex);
}

struct ib_at_publisher *ib_at_publisher_create(struct ib_at_port *port)
{
	struct ib_at_publisher *publisher = kzalloc(sizeof(*publisher), GFP_KERNEL);

	if (!publisher)
		return NULL;
	publisher->port = port;
	publisher->renew_at = jiffies;
	ib_at_ats_writer_init(&publisher->writer, port);
	INIT_DELAYED_WORK(&publisher->work, publish_work);
	spin_lock_init(&publisher->lock);
	INIT_LIST_HEAD(&publisher->partitions);
	return publisher;
}

/* After its last round, and after its SA client, whose late replies wake it. */
void ib_at_publisher_destroy(struct ib_at_publisher *publisher)
{
	struct partition *partition, *next;

	list_for_each_entry_safe(partition, next, &publisher->partitions, node)
		partition_free(publisher, partition);
	kfree(publisher);
}

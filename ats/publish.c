// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps this host's ATS records true.
 *
 * Each port has one work item that makes what the SA holds equal to what it
 * should, a record at a time. It acts on differences and not on events, so the
 * order of events does not matter, and a Set never overtakes a Delete.
 */

#include <linux/random.h>
#include <linux/slab.h>

#include "ats/exchange.h"
#include "ats/publish.h"
#include "core/ip.h"
#include "core/params.h"
#include "core/workqueues.h"

#define RETRY (5 * HZ)

/**
 * struct partition - the slots of one GID in one partition
 * @node: in its publisher
 * @gid: the GID
 * @pkey: the P_Key, as a full member's
 * @listed: @stored has been checked against the SA
 * @wanted: what each slot should hold
 * @stored: what the SA has there, as far as we know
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
	ktime_t first_round;
	spinlock_t lock;	/* see above */
	struct list_head partitions;
};

static bool publishing(const struct ib_at_publisher *publisher)
{
	return READ_ONCE(ib_at_params.ats_publish) && !test_bit(LEAVING, &publisher->flags);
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

static bool publishable(const struct ib_at_local_entry *entry, const struct ib_at_port_state *state)
{
	return entry->kind == IB_AT_ADDR_PUBLIC && READ_ONCE(entry->net) &&
	       entry->local.ibdev_index == state->port->device->index &&
	       entry->local.port == state->port->num &&
	       ib_at_port_find_pkey(state, entry->local.pkey);
}

/* An endpoint with addresses and no partition yet; returns false if there is none. */
static bool find_newcomer(struct ib_at_publisher *publisher, struct ib_at_endpoint *local)
{
	const struct ib_at_local_table *table;
	const struct ib_at_local_entry *entry;
	bool found = false;

	rcu_read_lock();
	table = ib_at_local_table();
	ib_at_for_each_local(entry, table) {
		found = publishable(entry, rcu_dereference(publisher->port->state)) &&
			!partition_find(publisher, &entry->local.gid, entry->local.pkey);
		if (found) {
			*local = entry->local;
			break;
		}
	}
	rcu_read_unlock();
	return found;
}

/* Drop what we believed of the partitions that a listing of @gid is about to settle. */
static void invalidate_stored(struct ib_at_publisher *publisher, const union ib_gid *gid)
{
	struct partition *partition;

	spin_lock_bh(&publisher->lock);
	list_for_each_entry(partition, &publisher->partitions, node)
		if (!partition->listed && ib_at_gid_equal(&partition->gid, gid))
			memset(partition->stored, 0, sizeof(partition->stored));
	spin_unlock_bh(&publisher->lock);
}

/* Learn what the SA holds for @gid. What an earlier run left keeps its slot, or goes. */
static int list_records(struct ib_at_publisher *publisher, const union ib_gid *gid)
{
	struct ib_at_ats_record *records;
	struct partition *partition;
	unsigned int i, count;
	int ret;

	/* An SA that will not list may still store. */
	ret = ib_at_ats_list(&publisher->writer, gid, &records, &count);
	if (ret && ret != -EREMOTEIO)
		return ret;
	if (!ret)
		invalidate_stored(publisher, gid);

	ret = 0;
	for (i = 0; i < count; i++) {
		const struct ib_at_ats_record *record = &records[i];

		partition = partition_get(publisher, gid, record->pkey);
		if (!partition) {
			ret = -ENOMEM;
			goto free;
		}
		spin_lock_bh(&publisher->lock);
		partition->stored[record->slot] = record->ip;
		if (!partition->listed && ipv6_addr_any(&partition->wanted[record->slot]))
			partition->wanted[record->slot] = record->ip;
		__set_bit(record->slot, partition->due);
		spin_unlock_bh(&publisher->lock);
	}
	spin_lock_bh(&publisher->lock);
	list_for_each_entry(partition, &publisher->partitions, node)
		if (ib_at_gid_equal(&partition->gid, gid))
			partition->listed = true;
	spin_unlock_bh(&publisher->lock);
free:
	kfree(records);
	return ret;
}

/* Copy a partition's addresses, by rank, as far as @room goes. Returns how many it has. */
static unsigned int collect(struct ib_at_publisher *publisher, const struct partition *partition,
			    struct in6_addr *addrs, unsigned int room)
{
	const struct ib_at_local_table *table;
	const struct ib_at_local_entry *entry;
	unsigned int count = 0;

	if (!publishing(publisher))
		return 0;

	rcu_read_lock();
	table = ib_at_local_table();
	ib_at_for_each_local(entry, table) {
		if (!publishable(entry, rcu_dereference(publisher->port->state)) ||
		    !partition_is(partition, &entry->local.gid, entry->local.pkey))
			continue;
		if (count < room)
			addrs[count] = entry->ip;
		count++;
	}
	rcu_read_unlock();
	return count;
}

static int assign_slots(struct ib_at_publisher *publisher, struct partition *partition)
{
	unsigned int room = collect(publisher, partition, NULL, 0), count;
	struct in6_addr *addrs = kvmalloc_array(room, sizeof(*addrs), GFP_KERNEL);

	if (!addrs)
		return -ENOMEM;
	/* If the table has changed in between, another round is queued. */
	count = min(room, collect(publisher, partition, addrs, room));
	spin_lock_bh(&publisher->lock);
	ib_at_ats_assign(partition->wanted, addrs, count);
	bitmap_zero(partition->refused, IB_AT_ATS_SLOTS);
	spin_unlock_bh(&publisher->lock);
	kvfree(addrs);
	return 0;
}

static int write_slot(struct ib_at_publisher *publisher, struct partition *partition,
		      unsigned int slot)
{
	struct ib_at_ats_record record = {
		.gid = partition->gid,
		.ip = partition->wanted[slot],
		.pkey = partition->pkey,
		.slot = slot,
	};
	u64 lease_ends = get_jiffies_64() + (u64)READ_ONCE(ib_at_params.ats_lease_s) * HZ;
	bool empty = ipv6_addr_any(&record.ip);
	int ret;

	if (ipv6_addr_equal(&record.ip, &partition->stored[slot]) &&
	    (empty || !test_bit(slot, partition->due)))
		return 0;

	ret = empty ? ib_at_ats_delete(&publisher->writer, &record) :
		      ib_at_ats_set(&publisher->writer, &record);
	/* A record that we may no longer delete is left to its lease. */
	if (empty && ret == -EREMOTEIO)
		ret = 0;

	spin_lock_bh(&publisher->lock);
	__assign_bit(slot, partition->refused, ret == -EREMOTEIO);
	if (!ret) {
		partition->stored[slot] = record.ip;
		partition->lease_ends[slot] = lease_ends;
		__clear_bit(slot, partition->due);
	}
	spin_unlock_bh(&publisher->lock);
	return ret;
}

/* Slot 0 goes first, so an address that becomes the main one is never missing. */
static int write_partition(struct ib_at_publisher *publisher, struct partition *partition)
{
	bool was_publishing = publishing(publisher);
	int ret, refused = 0;
	unsigned int slot;

	ret = assign_slots(publisher, partition);
	for (slot = 0; !ret && slot < IB_AT_ATS_SLOTS; slot++) {
		/* The round that withdraws is queued already. */
		if (was_publishing && !publishing(publisher))
			return 0;
		ret = write_slot(publisher, partition, slot);
		if (ret == -EREMOTEIO) {
			refused = ret;
			ret = 0;
		}
	}
	if (!ret && !refused && ipv6_addr_any(&partition->wanted[0]))
		partition_free(publisher, partition);
	return ret ?: refused;
}

/* At a third to a half of the lease, so that hosts spread out and one may be missed. */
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

/* Find every partition that has addresses or records. */
static int survey(struct ib_at_publisher *publisher, const union ib_gid *port_gid)
{
	struct partition *partition;
	struct ib_at_endpoint local;
	int ret = 0;

	if (test_and_clear_bit(RESYNC, &publisher->flags))
		ret = resync(publisher, port_gid);
	while (!ret && find_newcomer(publisher, &local))
		if (!partition_get(publisher, &local.gid, local.pkey))
			ret = -ENOMEM;
	list_for_each_entry(partition, &publisher->partitions, node)
		if (!ret && !partition->listed)
			ret = list_records(publisher, &partition->gid);

	if (test_and_clear_bit(RENEW, &publisher->flags) ||
	    time_after_eq(jiffies, publisher->renew_at))
		renew_leases(publisher);
	return ret;
}

/* A table from before the port lacks its addresses, whose records would pass for leftovers. */
static bool table_knows_port(struct ib_at_publisher *publisher)
{
	bool knows;

	if (!publisher->first_round)
		publisher->first_round = ktime_get();
	rcu_read_lock();
	knows = ktime_after(ib_at_local_table()->read_at, publisher->first_round);
	rcu_read_unlock();
	return knows;
}

static void publish_work(struct work_struct *work)
{
	struct ib_at_publisher *publisher = container_of(to_delayed_work(work),
							 struct ib_at_publisher, work);
	const struct ib_at_port_state *state;
	struct partition *partition, *next;
	union ib_gid port_gid = {};
	bool retry = false;
	long delay;
	int ret = 0;

	rcu_read_lock();
	state = rcu_dereference(publisher->port->state);
	if (state->active && state->gid_count)
		port_gid = state->gids[0].gid;
	rcu_read_unlock();
	/* The port's return starts another round. */
	if (!port_gid.global.interface_id || publisher->writer.gave_up)
		return;

	if (publishing(publisher)) {
		if (!table_knows_port(publisher)) {
			/* Each scan starts another round. */
			ib_at_local_rescan(false);
			return;
		}
		ret = survey(publisher, &port_gid);
	}
	list_for_each_entry_safe(partition, next, &publisher->partitions, node) {
		if (ret && ret != -EREMOTEIO)
			break;
		ret = write_partition(publisher, partition);
		retry = retry || ret;
	}

	delay = max_t(long, publisher->renew_at - jiffies, 0);
	if (retry || ret)
		delay = delay ? min_t(long, delay, RETRY) : RETRY;
	spin_lock_bh(&publisher->lock);
	if (!test_bit(LEAVING, &publisher->flags) &&
	    (ret || (publishing(publisher) && !list_empty(&publisher->partitions))))
		queue_delayed_work(ib_at_upkeep_wq, &publisher->work, delay);
	spin_unlock_bh(&publisher->lock);
}

static const char *slot_trouble(struct ib_at_publisher *publisher,
				const struct ib_at_local_entry *entry)
{
	struct partition *partition = partition_find(publisher, &entry->local.gid,
						     entry->local.pkey);
	int slot;

	lockdep_assert_held(&publisher->lock);

	if (!partition || !partition->listed)
		return "pending";
	slot = ib_at_ats_slot_of(partition->wanted, &entry->ip);
	if (slot < 0)
		return ib_at_ats_slot_of(partition->wanted, &(struct in6_addr){}) < 0 ? "no-slot" :
											 "pending";
	if (test_bit(slot, partition->refused))
		return "refused";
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
	struct ib_at_port *port = ib_at_port_by_number(entry->local.ibdev_index, entry->local.port);
	const struct ib_at_port_state *state = port ? rcu_dereference(port->state) : NULL;
	const char *why;

	if (entry->kind != IB_AT_ADDR_PUBLIC)
		return kinds[entry->kind];
	if (!READ_ONCE(ib_at_params.ats_publish))
		return "disabled";
	if (!state || !state->active)
		return "port-down";
	if (!ib_at_port_find_pkey(state, entry->local.pkey))
		return "no-pkey";

	spin_lock_bh(&port->publisher->lock);
	why = slot_trouble(port->publisher, entry);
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

/* The port, the SM or a parameter has changed: check and write everything. */
void ib_at_publisher_resync(struct ib_at_publisher *publisher)
{
	set_bit(RESYNC, &publisher->flags);
	ib_at_publisher_update(publisher);
}

/* Start the last round, which withdraws all records. */
void ib_at_publisher_leave(struct ib_at_publisher *publisher)
{
	spin_lock_bh(&publisher->lock);
	if (!test_and_set_bit(LEAVING, &publisher->flags))
		mod_delayed_work(ib_at_upkeep_wq, &publisher->work, 0);
	spin_unlock_bh(&publisher->lock);
	ib_at_ats_hurry(&publisher->writer);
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
	publisher->writer.sa = port->sa;
	init_waitqueue_head(&publisher->writer.wait);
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

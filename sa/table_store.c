// SPDX-License-Identifier: GPL-2.0
/* A port's tables of paths: their bounds, their members, and which of their paths may be used. */

#include <linux/slab.h>

#include "core/workqueues.h"
#include "sa/path_record.h"
#include "sa/table_store.h"

/* Bounds for one port: about 200 KB, and 5 MiB of paths. */
#define TABLES_MAX		256
#define PATHS_MAX		131072
#define REPORT_SLOT_BITS	12
#define SETTLE_BATCH		256

/* When a peer that hashes here was last reported or flushed. A collision costs one query. */
static unsigned long reported_at[1 << REPORT_SLOT_BITS];

static unsigned long *report_slot(const union ib_gid *peer)
{
	return &reported_at[hash_64(ib_at_peer_key(peer), REPORT_SLOT_BITS)];
}

bool ib_at_reported_since(const union ib_gid *peer, unsigned long time)
{
	unsigned long reported = READ_ONCE(*report_slot(peer));

	return reported && time_in_range(reported, time, jiffies);
}

/* The table that would have the path of @key. */
struct ib_at_path_table *ib_at_table_find(struct ib_at_port *port, const struct ib_at_key *key)
{
	struct ib_at_key bare = *key;
	struct ib_at_path_table *table;

	lockdep_assert_held(&port->query_lock);

	bare.peer = (union ib_gid){};
	hash_for_each_possible(port->tables->by_key, table, node,
			       ib_at_key_hash(&bare, sizeof(bare), 0))
		if (ib_at_key_equal(&table->key, &bare))
			return table;
	return NULL;
}

static void paths_clear(struct ib_at_path_table *table)
{
	table->port->tables->path_count -= table->paths.count;
	ib_at_stat_add(IB_AT_STAT_TABLE_ENTRIES, -(long)table->paths.count);
	ib_at_path_set_clear(&table->paths);
	table->used = 0;
}

static void settle_soon(struct ib_at_path_table *table)
{
	mod_delayed_work(ib_at_wq, &table->port->tables->settler, 0);
}

/* A member waits for no table longer than for a lost query. */
void ib_at_member_park(struct ib_at_shared_query *shared)
{
	unsigned long limit = jiffies + msecs_to_jiffies(shared->max_gap_ms);

	shared->parked = true;
	if (shared->urgent && time_before(limit, shared->table->park_until)) {
		shared->table->park_until = limit;
		settle_soon(shared->table);
	}
}

void ib_at_member_unpark(struct ib_at_shared_query *shared)
{
	if (shared->parked)
		ib_at_sa_submit(&shared->query);
	shared->parked = false;
}

void ib_at_member_remove(struct ib_at_shared_query *shared)
{
	shared->table->member_count--;
	shared->table = NULL;
	list_del(&shared->table_node);
}

/* Have a batch of members follow the table. Returns true if others have yet to. */
static bool settle(struct ib_at_path_table *table)
{
	unsigned int left;

	table->unsettled = min(table->unsettled, table->member_count);
	for (left = min_t(unsigned int, table->unsettled, SETTLE_BATCH); left; left--) {
		struct ib_at_shared_query *shared;

		shared = list_first_entry(&table->members, struct ib_at_shared_query, table_node);
		list_move_tail(&shared->table_node, &table->members);
		table->unsettled--;
		if (!table->parking)
			ib_at_member_unpark(shared);
		else if (shared->parked || ib_at_sa_unqueue(&shared->query))
			ib_at_member_park(shared);
		if (table->dropped)
			ib_at_member_remove(shared);
	}
	return table->unsettled;
}

static void set_parking(struct ib_at_path_table *table, bool parking)
{
	table->parking = parking;
	table->unsettled = table->member_count;
	if (settle(table) || parking)
		settle_soon(table);
}

/* Hold back the members that are still queued. */
void ib_at_table_park(struct ib_at_path_table *table, unsigned long until)
{
	table->park_until = until;
	set_parking(table, true);
}

void ib_at_table_unpark(struct ib_at_path_table *table)
{
	if (table->parking)
		set_parking(table, false);
}

static void table_put(struct ib_at_path_table *table)
{
	list_del(&table->lru);
	ib_at_sa_query_put(&table->query);
}

/* One batch of one table in each run, and then it runs again when the next is due. */
static void settler_work(struct work_struct *work)
{
	struct ib_at_tables *tables = container_of(to_delayed_work(work), struct ib_at_tables,
						   settler);
	struct ib_at_path_table *table;
	long next = LONG_MAX;

	spin_lock_bh(&tables->port->query_lock);
	table = list_first_entry_or_null(&tables->dropped, struct ib_at_path_table, lru);
	if (table) {
		if (!settle(table))
			table_put(table);
		next = 0;
	}
	list_for_each_entry(table, &tables->lru, lru) {
		long left = table->park_until - jiffies;

		if (!next)
			break;
		if (table->parking && left <= 0) {
			ib_at_table_unpark(table);
			next = 0;
		} else if (table->unsettled) {
			settle(table);
			next = 0;
		} else if (table->parking) {
			next = min(next, left);
		}
	}
	if (next != LONG_MAX)
		queue_delayed_work(ib_at_wq, &tables->settler, next);
	spin_unlock_bh(&tables->port->query_lock);
}

static void table_drop(struct ib_at_path_table *table)
{
	struct ib_at_tables *tables = table->port->tables;

	paths_clear(table);
	hash_del(&table->node);
	list_move_tail(&table->lru, &tables->dropped);
	tables->count--;
	table->dropped = true;
	ib_at_sa_cancel(&table->query);
	if (table->member_count) {
		table->parking = false;
		table->unsettled = table->member_count;
		settle_soon(table);
	} else {
		table_put(table);
	}
}

/* A path of a table that is due for its refresh saves no query. */
bool ib_at_table_is_young(const struct ib_at_path_table *table)
{
	unsigned long refresh_age = (unsigned long)ib_at_path_lifetimes().refresh * HZ;
	bool same_sm;

	if (!table->paths.count)
		return false;
	rcu_read_lock();
	same_sm = rcu_dereference(table->port->state)->gens.latest == table->generation;
	rcu_read_unlock();
	return same_sm && jiffies - table->time < refresh_age;
}

static struct ib_at_path_slot *find_slot(struct ib_at_path_table *table, const union ib_gid *peer)
{
	struct ib_at_path_slot *slot;

	slot = ib_at_path_set_find(&table->paths, peer->global.interface_id);
	return slot && !slot->superseded && !ib_at_reported_since(peer, table->time) ? slot : NULL;
}

/* The table's answer for @key, if it has one that is fit to use. */
struct ib_at_answer *ib_at_table_answer(struct ib_at_path_table *table,
					const struct ib_at_key *key, bool trusted)
{
	struct ib_at_path_slot *slot = find_slot(table, &key->peer);
	struct ib_at_answer *answer;
	struct sa_path_rec path;

	if (!slot || !ib_at_path_set_unpack(&table->paths, slot, &path) ||
	    !ib_at_path_answers(&path, key, &table->sgid))
		return NULL;
	answer = ib_at_answer_alloc(1, sizeof(path));
	if (!answer)
		return NULL;
	answer->key = *key;
	answer->time = table->time;
	answer->generation = table->generation;
	answer->count = 1;
	memcpy(answer->items, &path, sizeof(path));
	if (trusted && !slot->used && ib_at_table_is_young(table)) {
		slot->used = true;
		table->used++;
	}
	return answer;
}

void ib_at_table_keep(struct ib_at_path_table *table, struct ib_at_path_set *paths, u32 generation)
{
	struct ib_at_tables *tables = table->port->tables;
	struct ib_at_path_table *other;

	paths_clear(table);
	list_for_each_entry(other, &tables->lru, lru)
		if (tables->path_count + paths->count > PATHS_MAX)
			paths_clear(other);
	swap(table->paths, *paths);
	tables->path_count += table->paths.count;
	ib_at_stat_add(IB_AT_STAT_TABLE_ENTRIES, table->paths.count);
	ib_at_survey_counted(&table->survey, table->paths.count);
	table->time = table->asked_at;
	table->generation = generation;
	table->failures = 0;
	table->rent = 0;
}

/* A stream of new keys, each asked once, must not push out the tables that save something. */
static void drop_least_useful(struct ib_at_tables *tables)
{
	struct ib_at_path_table *table;

	list_for_each_entry(table, &tables->lru, lru)
		if (!table->paths.count && !table->step && !table->failures)
			return table_drop(table);
	table_drop(list_first_entry(&tables->lru, struct ib_at_path_table, lru));
}

struct ib_at_path_table *ib_at_table_create(struct ib_at_port *port, const struct ib_at_key *key,
					    const union ib_gid *sgid,
					    const struct ib_at_sa_query_ops *ops)
{
	struct ib_at_path_table *table = kzalloc(sizeof(*table), GFP_ATOMIC | __GFP_NOWARN);
	struct ib_at_tables *tables = port->tables;
	const struct ib_at_pkey_entry *member;
	const struct ib_at_port_state *state;

	if (!table)
		return NULL;
	if (tables->count == TABLES_MAX)
		drop_least_useful(tables);
	ib_at_sa_query_init(&table->query, port->sa, ops);
	table->query.effort.class = IB_AT_SA_OPTIONAL;
	table->port = port;
	table->key = *key;
	table->key.peer = (union ib_gid){};
	table->sgid = *sgid;
	INIT_LIST_HEAD(&table->members);

	rcu_read_lock();
	state = rcu_dereference(port->state);
	member = ib_at_port_find_pkey(state, key->pkey);
	table->survey.everyone = member && member->pkey == IB_DEFAULT_PKEY_FULL;
	table->survey.lmc = state->lmc;
	table->survey.low = max(state->lid, state->sm_lid);
	rcu_read_unlock();

	hash_add(tables->by_key, &table->node, ib_at_key_hash(&table->key, sizeof(table->key), 0));
	list_add_tail(&table->lru, &tables->lru);
	tables->count++;
	return table;
}

static struct ib_at_path_table *find_with_paths(const struct ib_at_question *question)
{
	struct ib_at_port *port = question->state->port;

	return port->tables->path_count ? ib_at_table_find(port, &question->key) : NULL;
}

/* Make a cache entry of the table's path, if that is the newest. Returns whether it did. */
bool ib_at_path_table_recall(const struct ib_at_question *question, bool trusted)
{
	const struct ib_at_key *key = &question->key;
	struct ib_at_path_table *table = find_with_paths(question);
	struct ib_at_answer *entry, *answer;

	if (!table || !READ_ONCE(*question->type->cache_max) ||
	    !ib_at_fits_a_table(key, question->sgid) ||
	    ib_at_generation_invalid(&question->state->gens, table->generation))
		return false;
	entry = ib_at_cache_peek(question->type->cache, key);
	if (entry && time_after_eq(entry->time, table->time))
		return false;
	answer = ib_at_table_answer(table, key, trusted);
	if (!answer)
		return false;
	ib_at_stat_inc(IB_AT_STAT_TABLE_HITS);
	list_move_tail(&table->lru, &table->port->tables->lru);
	ib_at_answer_store(question->type, table->port, answer, trusted);
	kfree(answer);
	return true;
}

/* Would a table answer the question, with no query? */
bool ib_at_path_table_has(const struct ib_at_question *question)
{
	struct ib_at_path_table *table = find_with_paths(question);

	return table && ib_at_table_is_young(table) && find_slot(table, &question->key.peer);
}

static struct ib_at_path_table *first_invalidated(struct ib_at_tables *tables)
{
	struct ib_at_path_table *table;

	list_for_each_entry(table, &tables->lru, lru)
		if (table->invalidated)
			return table;
	return NULL;
}

/* No path that the SA was asked for before now is used for these. */
void ib_at_tables_invalidate(struct ib_at_port *port, const struct ib_at_cache_filter *filter)
{
	struct ib_at_path_table *table;

	spin_lock_bh(&port->query_lock);
	if (filter->peer) {
		WRITE_ONCE(*report_slot(filter->peer), jiffies ?: -1UL);
		goto unlock;
	}
	list_for_each_entry(table, &port->tables->lru, lru)
		table->invalidated |= ib_at_filter_matches(filter, &table->key);
	/* Freeing many takes milliseconds. */
	while ((table = first_invalidated(port->tables))) {
		table_drop(table);
		spin_unlock_bh(&port->query_lock);
		spin_lock_bh(&port->query_lock);
	}
unlock:
	spin_unlock_bh(&port->query_lock);
}

struct ib_at_tables *ib_at_tables_create(struct ib_at_port *port)
{
	struct ib_at_tables *tables = kzalloc(sizeof(*tables), GFP_KERNEL);

	if (!tables)
		return NULL;
	tables->port = port;
	INIT_LIST_HEAD(&tables->lru);
	INIT_LIST_HEAD(&tables->dropped);
	INIT_DELAYED_WORK(&tables->settler, settler_work);
	return tables;
}

/* All are invalidated, and the port's queries have ended. */
void ib_at_tables_destroy(struct ib_at_tables *tables)
{
	struct ib_at_path_table *table, *next;

	cancel_delayed_work_sync(&tables->settler);
	list_for_each_entry_safe(table, next, &tables->dropped, lru)
		table_put(table);
	kfree(tables);
}

// SPDX-License-Identifier: GPL-2.0
/* The host's tables of paths: finding them, their bounds, and which of their paths may be used. */

#include <linux/slab.h>

#include "sa/path_record.h"
#include "sa/table_store.h"

/* Bounds for the whole host: about 200 KB, and 10 MiB of paths. */
#define TABLES_MAX		256
#define PATHS_MAX		262144
#define REPORT_SLOT_BITS	12

LIST_HEAD(ib_at_tables);
static DEFINE_HASHTABLE(tables, 8);
static unsigned int table_count, path_count;
/* When a peer that hashes here was last reported or flushed. A collision costs one query. */
static unsigned long reported_at[1 << REPORT_SLOT_BITS];

static unsigned long *report_slot(const union ib_gid *peer)
{
	return &reported_at[hash_64(ib_at_peer_key(peer), REPORT_SLOT_BITS)];
}

bool ib_at_reported_since(const union ib_gid *peer, unsigned long time)
{
	return *report_slot(peer) && time_in_range(*report_slot(peer), time, jiffies);
}

struct ib_at_path_table *ib_at_table_find(const struct ib_at_key *path_key)
{
	struct ib_at_key key = *path_key;
	struct ib_at_path_table *table;

	lockdep_assert_held(&ib_at_query_lock);

	key.peer = (union ib_gid){};
	hash_for_each_possible(tables, table, node, ib_at_key_hash(&key, sizeof(key), 0))
		if (ib_at_key_equal(&table->key, &key))
			return table;
	return NULL;
}

static void paths_clear(struct ib_at_path_table *table)
{
	path_count -= table->paths.count;
	ib_at_stat_add(IB_AT_STAT_TABLE_ENTRIES, -(long)table->paths.count);
	ib_at_path_set_clear(&table->paths);
	table->used = 0;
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

void ib_at_table_unpark(struct ib_at_path_table *table)
{
	struct ib_at_shared_query *shared;

	if (!table->parking)
		return;
	table->parking = false;
	list_for_each_entry(shared, &table->members, table_node)
		ib_at_member_unpark(shared);
}

static void table_drop(struct ib_at_path_table *table)
{
	struct ib_at_shared_query *shared, *next;

	ib_at_table_unpark(table);
	list_for_each_entry_safe(shared, next, &table->members, table_node)
		ib_at_member_remove(shared);
	paths_clear(table);
	hash_del(&table->node);
	list_del(&table->lru);
	table_count--;
	table->dropped = true;
	ib_at_sa_cancel(&table->query);
	ib_at_sa_query_put(&table->query);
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
	struct ib_at_path_table *other;

	paths_clear(table);
	list_for_each_entry(other, &ib_at_tables, lru)
		if (path_count + paths->count > PATHS_MAX)
			paths_clear(other);
	swap(table->paths, *paths);
	path_count += table->paths.count;
	ib_at_stat_add(IB_AT_STAT_TABLE_ENTRIES, table->paths.count);
	ib_at_survey_counted(&table->survey, table->paths.count);
	table->time = table->asked_at;
	table->generation = generation;
	table->failures = 0;
	table->rent = 0;
}

/* A stream of new keys, each asked once, must not push out the tables that save something. */
static void drop_least_useful(void)
{
	struct ib_at_path_table *table;

	list_for_each_entry(table, &ib_at_tables, lru)
		if (!table->paths.count && !table->step && !table->failures)
			return table_drop(table);
	table_drop(list_first_entry(&ib_at_tables, struct ib_at_path_table, lru));
}

struct ib_at_path_table *ib_at_table_create(struct ib_at_port *port, const struct ib_at_key *key,
					    const union ib_gid *sgid,
					    const struct ib_at_sa_query_ops *ops)
{
	struct ib_at_path_table *table = kzalloc(sizeof(*table), GFP_ATOMIC | __GFP_NOWARN);
	const struct ib_at_pkey_entry *member;
	const struct ib_at_port_state *state;

	if (!table)
		return NULL;
	if (table_count == TABLES_MAX)
		drop_least_useful();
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

	hash_add(tables, &table->node, ib_at_key_hash(&table->key, sizeof(table->key), 0));
	list_add_tail(&table->lru, &ib_at_tables);
	table_count++;
	return table;
}

/* Make a cache entry of the table's path, if that is the newest. Returns whether it did. */
bool ib_at_path_table_recall(const struct ib_at_question *question, bool trusted)
{
	const struct ib_at_key *key = &question->key;
	struct ib_at_path_table *table = path_count ? ib_at_table_find(key) : NULL;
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
	list_move_tail(&table->lru, &ib_at_tables);
	ib_at_answer_store(question->type, table->port, answer, trusted);
	kfree(answer);
	return true;
}

/* Would a table answer the question, with no query? */
bool ib_at_path_table_has(const struct ib_at_question *question)
{
	struct ib_at_path_table *table = path_count ? ib_at_table_find(&question->key) : NULL;

	return table && ib_at_table_is_young(table) && find_slot(table, &question->key.peer);
}

/* No path that the SA was asked for before now is used for these. */
void ib_at_path_tables_invalidate(const struct ib_at_cache_filter *filter)
{
	struct ib_at_path_table *table, *next;

	spin_lock_bh(&ib_at_query_lock);
	if (filter->peer)
		*report_slot(filter->peer) = jiffies ?: -1UL;
	else
		list_for_each_entry_safe(table, next, &ib_at_tables, lru)
			if (ib_at_filter_matches(filter, &table->key))
				table_drop(table);
	spin_unlock_bh(&ib_at_query_lock);
}

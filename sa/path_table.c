// SPDX-License-Identifier: GPL-2.0
/*
 * One table query in place of a long queue of path queries.
 *
 * Queued queries that differ only in their peer are gathered. When there are
 * enough they are parked, and the SA is asked for its paths to
 * every port. Whoever the table leaves unanswered goes back to the queue.
 */

#include <linux/slab.h>

#include "core/params.h"
#include "sa/path_record.h"
#include "sa/path_table.h"

/* One lost segment stalls a table for two seconds. */
#define TABLE_WAIT_MS	4000
/* More records than a subnet has LIDs. */
#define TABLE_MAX	0xc000

/**
 * struct ib_at_path_table - shared queries that one table can answer; under the query lock
 * @query: the table query; referenced while there are members
 * @port: their port
 * @key: their key, with no peer
 * @sgid: their local GID
 * @node: in tables, while it takes new members
 * @asked_node: in asked_tables, while it does so and is @asked
 * @members: the shared queries
 * @size: their number
 * @asked: the table query is submitted
 */
struct ib_at_path_table {
	struct ib_at_sa_query query;
	struct ib_at_port *port;
	struct ib_at_key key;
	union ib_gid sgid;
	struct hlist_node node;
	struct hlist_node asked_node;
	struct list_head members;
	unsigned int size;
	bool asked;
};

static DEFINE_HASHTABLE(tables, 10);
static HLIST_HEAD(asked_tables);

static struct ib_at_path_table *table_of(struct ib_at_sa_query *query)
{
	return container_of(query, struct ib_at_path_table, query);
}

static void table_close(struct ib_at_path_table *table)
{
	hash_del(&table->node);
	hlist_del_init(&table->asked_node);
}

void ib_at_path_table_leave(struct ib_at_shared_query *shared)
{
	struct ib_at_path_table *table = shared->table;

	lockdep_assert_held(&ib_at_query_lock);

	if (!table)
		return;
	shared->table = NULL;
	list_del(&shared->table_node);
	if (--table->size)
		return;
	table_close(table);
	ib_at_sa_cancel(&table->query);
	ib_at_sa_query_put(&table->query);
}

static void answer_member(struct ib_at_path_table *table, const struct sa_path_rec *path,
			  u32 generation)
{
	struct ib_at_key key = table->key;
	struct ib_at_shared_query *shared;
	struct ib_at_answer *answer;

	key.peer = path->dgid;
	if (!ib_at_path_answers(path, &key, &table->sgid))
		return;

	spin_lock_bh(&ib_at_query_lock);
	shared = ib_at_shared_query_find(&key);
	answer = shared && shared->table == table ? ib_at_answer_alloc(1, sizeof(*path)) : NULL;
	if (answer) {
		answer->count = 1;
		memcpy(answer->items, path, sizeof(*path));
		ib_at_shared_query_answer(shared, answer, generation);
	}
	spin_unlock_bh(&ib_at_query_lock);
}

static void table_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_path_table *table = table_of(query);
	struct ib_at_shared_query *shared, *next;
	struct sa_path_rec path;

	if (reply->reason || reply->left > TABLE_MAX ||
	    !ib_at_port_confirm_gid(table->port, table->key.gid_index, &table->sgid)) {
		ib_at_stat_inc(IB_AT_STAT_TABLE_FALLBACKS);
		reply->left = 0;
	}
	while (reply->left) {
		if (ib_at_sa_reply_read_path(reply, &path))
			answer_member(table, &path, reply->generation);
		cond_resched();
	}

	spin_lock_bh(&ib_at_query_lock);
	list_for_each_entry_safe(shared, next, &table->members, table_node) {
		ib_at_path_table_leave(shared);
		if (shared->parked)
			ib_at_sa_submit(&shared->query);
		shared->parked = false;
	}
	spin_unlock_bh(&ib_at_query_lock);
}

static void table_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_path_query_fill(mad, &table_of(query)->key, &table_of(query)->sgid);
}

static void table_free(struct kref *ref)
{
	kfree(container_of(ref, struct ib_at_path_table, query.ref));
}

static const struct ib_at_sa_query_ops table_ops = {
	.fill = table_fill,
	.done = table_done,
	.release = table_free,
	.record_size = IB_AT_PATH_REC_SIZE,
	.optional = true,
};

static struct ib_at_path_table *table_for(const struct ib_at_shared_query *shared)
{
	struct ib_at_key key = shared->key;
	struct ib_at_path_table *table;
	u32 hash;

	key.peer = (union ib_gid){};
	hash = ib_at_key_hash(&key, sizeof(key), 0);
	hash_for_each_possible(tables, table, node, hash)
		if (ib_at_key_equal(&table->key, &key))
			return table;

	table = kzalloc(sizeof(*table), GFP_ATOMIC | __GFP_NOWARN);
	if (!table)
		return NULL;
	ib_at_sa_query_init(&table->query, shared->port->sa, &table_ops);
	table->port = shared->port;
	table->key = key;
	table->sgid = shared->sgid;
	INIT_LIST_HEAD(&table->members);
	hash_add(tables, &table->node, hash);
	return table;
}

/*
 * OpenSM logs an error for each port that a table cannot reach, so only a full
 * member of the default partition asks for one. A table holds only this subnet.
 * Background requests may be any user's, and must not be able to cause one.
 */
static bool may_use_table(const struct ib_at_shared_query *shared)
{
	return shared->key.pkey == IB_DEFAULT_PKEY_FULL && shared->key.num_paths == 1 &&
	       shared->key.peer.global.subnet_prefix == shared->sgid.global.subnet_prefix &&
	       (shared->urgent || list_empty(&shared->waiters));
}

void ib_at_path_table_join(struct ib_at_shared_query *shared)
{
	unsigned int threshold = READ_ONCE(ib_at_params.path_batch);
	struct ib_at_path_table *table;

	lockdep_assert_held(&ib_at_query_lock);

	table = threshold && may_use_table(shared) ? table_for(shared) : NULL;
	if (!table)
		return;
	shared->table = table;
	list_add_tail(&shared->table_node, &table->members);
	table->size++;

	if (table->asked) {
		shared->parked = ib_at_sa_unqueue(&shared->query);
	} else if (table->size >= threshold) {
		list_for_each_entry(shared, &table->members, table_node)
			shared->parked = ib_at_sa_unqueue(&shared->query);
		table->asked = true;
		hlist_add_head(&table->asked_node, &asked_tables);
		ib_at_stat_inc(IB_AT_STAT_TABLES);
		table->query.effort.max_gap_ms = TABLE_WAIT_MS;
		ib_at_sa_submit(&table->query);
	}
}

/* A table that is on its way predates a report or a flush, so it takes no new members. */
void ib_at_path_tables_close(const struct ib_at_cache_filter *filter)
{
	struct ib_at_cache_filter any_peer = { .net = filter->net, .port = filter->port };
	struct ib_at_path_table *table;
	struct hlist_node *next;

	spin_lock_bh(&ib_at_query_lock);
	hlist_for_each_entry_safe(table, next, &asked_tables, asked_node)
		if (ib_at_filter_matches(&any_peer, &table->key))
			table_close(table);
	spin_unlock_bh(&ib_at_query_lock);
}

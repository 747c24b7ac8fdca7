// SPDX-License-Identifier: GPL-2.0
/*
 * One table query in place of a long queue of path queries.
 *
 * Queued look-ups that differ only in their peer form a batch. When it is large
 * enough their own queries are parked, and the SA is asked for its paths to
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
 * struct ib_at_batch - look-ups that one table can answer; under the look-up lock
 * @query: the table query; referenced while there are members
 * @port: their port
 * @key: their key, with no peer
 * @sgid: their local GID
 * @node: in batches, while it takes new members
 * @asked_node: in asked_batches, while it does so and is @asked
 * @members: the look-ups
 * @size: their number
 * @asked: the table query is submitted
 */
struct ib_at_batch {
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

static DEFINE_HASHTABLE(batches, 10);
static HLIST_HEAD(asked_batches);

static struct ib_at_batch *batch_of(struct ib_at_sa_query *query)
{
	return container_of(query, struct ib_at_batch, query);
}

static void batch_close(struct ib_at_batch *batch)
{
	hash_del(&batch->node);
	hlist_del_init(&batch->asked_node);
}

void ib_at_batch_leave(struct ib_at_lookup *lookup)
{
	struct ib_at_batch *batch = lookup->batch;

	lockdep_assert_held(&ib_at_lookup_lock);

	if (!batch)
		return;
	lookup->batch = NULL;
	list_del(&lookup->batch_node);
	if (--batch->size)
		return;
	batch_close(batch);
	ib_at_sa_cancel(&batch->query);
	ib_at_sa_query_put(&batch->query);
}

static void answer_member(struct ib_at_batch *batch, const struct sa_path_rec *path, u32 epoch)
{
	struct ib_at_key key = batch->key;
	struct ib_at_lookup *lookup;
	struct ib_at_answer *answer;

	key.peer = path->dgid;
	if (!ib_at_path_answers(path, &key, &batch->sgid))
		return;

	spin_lock_bh(&ib_at_lookup_lock);
	lookup = ib_at_lookup_find(&key);
	answer = lookup && lookup->batch == batch ? ib_at_answer_alloc(1, sizeof(*path)) : NULL;
	if (answer) {
		answer->count = 1;
		memcpy(answer->items, path, sizeof(*path));
		ib_at_lookup_answer(lookup, answer, epoch);
	}
	spin_unlock_bh(&ib_at_lookup_lock);
}

static void batch_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_batch *batch = batch_of(query);
	struct ib_at_lookup *lookup, *next;
	struct sa_path_rec path;

	if (reply->reason || reply->left > TABLE_MAX ||
	    !ib_at_port_confirm_gid(batch->port, batch->key.gid_index, &batch->sgid)) {
		ib_at_stat_inc(IB_AT_STAT_BATCH_FALLBACKS);
		reply->left = 0;
	}
	while (reply->left) {
		if (ib_at_sa_reply_read_path(reply, &path))
			answer_member(batch, &path, reply->epoch);
		cond_resched();
	}

	spin_lock_bh(&ib_at_lookup_lock);
	list_for_each_entry_safe(lookup, next, &batch->members, batch_node) {
		ib_at_batch_leave(lookup);
		if (lookup->parked)
			ib_at_sa_submit(&lookup->query);
	}
	spin_unlock_bh(&ib_at_lookup_lock);
}

static void batch_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_path_query_fill(mad, &batch_of(query)->key, &batch_of(query)->sgid);
}

static void batch_free(struct kref *ref)
{
	kfree(container_of(ref, struct ib_at_batch, query.ref));
}

static const struct ib_at_sa_query_ops batch_ops = {
	.fill = batch_fill,
	.done = batch_done,
	.release = batch_free,
	.record_size = IB_AT_PATH_REC_SIZE,
	.first_gap_ms = TABLE_WAIT_MS,
};

static struct ib_at_batch *batch_for(const struct ib_at_lookup *lookup)
{
	struct ib_at_key key = lookup->key;
	struct ib_at_batch *batch;
	u32 hash;

	key.peer = (union ib_gid){};
	hash = ib_at_key_hash(&key, sizeof(key), 0);
	hash_for_each_possible(batches, batch, node, hash)
		if (ib_at_key_equal(&batch->key, &key))
			return batch;

	batch = kzalloc(sizeof(*batch), GFP_ATOMIC | __GFP_NOWARN);
	if (!batch)
		return NULL;
	ib_at_sa_query_init(&batch->query, lookup->port->sa, &batch_ops);
	batch->port = lookup->port;
	batch->key = key;
	batch->sgid = lookup->sgid;
	INIT_LIST_HEAD(&batch->members);
	hash_add(batches, &batch->node, hash);
	return batch;
}

/*
 * OpenSM logs an error for each port that a table cannot reach, so only a full
 * member of the default partition asks for one. A table holds only this subnet.
 * Background requests may be any user's, and must not be able to cause one.
 */
static bool may_batch(const struct ib_at_lookup *lookup)
{
	return lookup->key.pkey == IB_DEFAULT_PKEY_FULL && lookup->key.num_paths == 1 &&
	       lookup->key.peer.global.subnet_prefix == lookup->sgid.global.subnet_prefix &&
	       (lookup->urgent || list_empty(&lookup->waiters));
}

void ib_at_batch_join(struct ib_at_lookup *lookup)
{
	unsigned int threshold = READ_ONCE(ib_at_params.path_batch);
	struct ib_at_batch *batch;

	lockdep_assert_held(&ib_at_lookup_lock);

	batch = threshold && may_batch(lookup) ? batch_for(lookup) : NULL;
	if (!batch)
		return;
	lookup->batch = batch;
	list_add_tail(&lookup->batch_node, &batch->members);
	batch->size++;

	if (batch->asked) {
		lookup->parked = ib_at_sa_unqueue(&lookup->query);
	} else if (batch->size >= threshold) {
		list_for_each_entry(lookup, &batch->members, batch_node)
			lookup->parked = ib_at_sa_unqueue(&lookup->query);
		batch->asked = true;
		hlist_add_head(&batch->asked_node, &asked_batches);
		ib_at_stat_inc(IB_AT_STAT_BATCHES);
		ib_at_sa_set_effort(&batch->query, true, 1);
		ib_at_sa_submit(&batch->query);
	}
}

/* A table that is on its way predates a report or a flush, so it takes no new members. */
void ib_at_batches_close(const struct ib_at_cache_filter *filter)
{
	struct ib_at_cache_filter any_peer = { .net = filter->net, .port = filter->port };
	struct ib_at_batch *batch;
	struct hlist_node *next;

	spin_lock_bh(&ib_at_lookup_lock);
	hlist_for_each_entry_safe(batch, next, &asked_batches, asked_node)
		if (ib_at_filter_matches(&any_peer, &batch->key))
			batch_close(batch);
	spin_unlock_bh(&ib_at_lookup_lock);
}

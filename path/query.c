// SPDX-License-Identifier: GPL-2.0
/* Asking the SA for one of a peer's paths. */

#include <linux/slab.h>

#include "path/query.h"
#include "path/table.h"
#include "sa/info.h"

/*
 * After "no path", one try of the kernel's in about ten gets a query of ours too. That adds a
 * tenth to a dead peer's cost, and a job of many ranks soon finds a peer that is back.
 */
#define TRIES_PER_QUERY 9

static struct ib_at_path_query *path_query_of(struct ib_at_shared_query *shared)
{
	return container_of(shared, struct ib_at_path_query, shared);
}

static void query_fill(struct ib_at_sa_query *sa_query, struct ib_sa_mad *mad)
{
	struct ib_at_path_query *query = path_query_of(ib_at_shared_query_of(sa_query));

	ib_at_path_query_fill(mad, &query->key, &query->shared.sgid);
}

static struct ib_at_entry *query_parse(struct ib_at_shared_query *shared,
				       struct ib_at_sa_reply *reply)
{
	struct ib_at_path_query *query = path_query_of(shared);
	unsigned int i, count = min_t(unsigned int, reply->left, query->key.options.num_paths);
	struct sa_path_rec rec;

	query->path = ib_at_path_alloc(&query->key.options, count);
	if (!query->path)
		return NULL;
	for (i = 0; i < count; i++) {
		if (!ib_at_sa_reply_read_path(reply, &rec) ||
		    !ib_at_path_answers(&rec, &query->key, &shared->sgid)) {
			reply->reason = IB_AT_BAD_REPLY;
			return NULL;
		}
		ib_at_path_set_record(query->path, i, &rec);
	}
	return &query->path->entry;
}

/* Some SAs repeat the service ID or class in the record, and nobody may get another caller's. */
static bool repeats_question(const struct ib_at_path_query *query)
{
	struct sa_path_rec rec;

	if (!query->path->entry.count)
		return false;
	ib_at_record_expand(&rec, query->path->records, &query->shared.sgid, &query->key.peer.gid);
	return rec.service_id || rec.qos_class;
}

static void query_store(struct ib_at_path_query *query)
{
	struct ib_at_shared_query *shared = &query->shared;
	const struct ib_at_port_state *state;

	rcu_read_lock();
	state = rcu_dereference(shared->port->state);
	/* A port's first questions are asked in full, before it knows that they can share. */
	if (ib_at_has_no_qos(state) && !repeats_question(query))
		ib_at_options_make_plain(&query->path->options);
	else if (query->key.options.has)
		ib_at_info_recheck_qos(state, shared->for_service);
	ib_at_peer_learn(state, query->peer, query->path, &shared->sgid, shared->trusted,
			 query->from_table);
	rcu_read_unlock();
}

static void query_ended(struct ib_at_shared_query *shared)
{
	struct ib_at_path_query *query = path_query_of(shared);
	struct ib_at_port *port = shared->port;
	struct ib_at_path *cached;

	if (shared->answer && query->peer)
		query_store(query);
	if (shared->answer && !shared->answer->count && query->repairs)
		port->peers->gone(port, &query->key.peer.gid, query->key.peer.pkey);
	ib_at_table_query_ended(query);
	if (!query->peer)
		return;

	cached = shared->refresh ? ib_at_peer_path(query->peer, &query->key.options) : NULL;
	if (cached)
		ib_at_refresh_ended(&cached->entry, shared->reason);
	ib_at_peer_unlink_query(query);
}

static void query_free(struct kref *ref)
{
	struct ib_at_path_query *query = container_of(ref, typeof(*query), shared.query.ref);

	kfree(query->path);
	kfree(query);
}

static const struct ib_at_shared_query_ops path_query_ops = {
	.sa = {
		.fill = query_fill,
		.done = ib_at_shared_query_done,
		.release = query_free,
		.record_size = IB_AT_PATH_REC_SIZE,
		.kind = IB_AT_SA_PATH,
	},
	.parse = query_parse,
	.ended = query_ended,
	.key_size = sizeof(struct ib_at_path_key),
};

static struct ib_at_path_query *query_find(const struct ib_at_peer *peer,
					   const struct ib_at_path_options *options)
{
	return ib_at_tree_entry(ib_at_tree_find(&peer->queries, options, sizeof(*options)),
				struct ib_at_path_query, node);
}

/* With no @peer, nobody else can find it, and its answer is not cached. */
static struct ib_at_path_query *query_create(const struct ib_at_path_question *question,
					     struct ib_at_peer *peer)
{
	struct ib_at_path_query *query = kzalloc(sizeof(*query), GFP_ATOMIC | __GFP_NOWARN);

	if (!query)
		return NULL;
	query->key = question->key;
	query->patience = IB_AT_NO_HURRY;
	INIT_LIST_HEAD(&query->parked);
	ib_at_shared_query_init(&query->shared, &path_query_ops, question->state->port, &query->key,
				question->local);
	query->shared.for_service = question->for_service;
	query->peer = peer;
	if (peer) {
		peer->users++;
		ib_at_tree_add(&peer->queries, &query->node, sizeof(query->key.options));
	}
	return query;
}

static void query_send(struct ib_at_path_query *query, const struct ib_at_path_question *question)
{
	if (question->fresh || !ib_at_table_park(query, question->state))
		ib_at_sa_submit(&query->shared.query);
}

/* If the query was postponed, send it now. */
static void query_hasten(struct ib_at_path_query *query)
{
	if (query->postponed && ib_at_sa_unqueue(&query->shared.query))
		ib_at_sa_submit(&query->shared.query);
	query->postponed = false;
}

/*
 * Ask for a cached path again, with nobody waiting. A "no path" is asked about only when it
 * would have expired. Without memory, the next hit tries again.
 */
void ib_at_path_refresh(const struct ib_at_path_question *question, struct ib_at_path *path)
{
	unsigned long ttl = (unsigned long)READ_ONCE(ib_at_params.path_ttl_s) * HZ;
	struct ib_at_path_query *query;

	query = query_find(path->peer, &path->options);
	if (query && path->entry.count)
		query_hasten(query);
	else if (query)
		query->tries++;
	if (query || path->entry.refreshing)
		return;
	query = query_create(question, path->peer);
	if (!query)
		return;
	ib_at_cache_stat_inc(IB_AT_PATH_CACHE, IB_AT_CACHE_REFRESHES);
	WRITE_ONCE(path->entry.refreshing, true);
	ib_at_shared_query_make_refresh(&query->shared);
	query->repairs = question->repairs;
	query->postponed = !path->entry.count;
	if (query->postponed)
		ib_at_sa_submit_later(&query->shared.query, path->entry.time + ttl - jiffies);
	else
		query_send(query, question);
}

/* For a "no path": has the kernel tried so often that the next try should ask us again? */
bool ib_at_path_refresh_is_due(const struct ib_at_path *path)
{
	const struct ib_at_path_query *query = query_find(path->peer, &path->options);

	return query && (!query->postponed || query->tries >= TRIES_PER_QUERY);
}

/* Wait for the question's query, which is started if need be. NULL without memory. */
struct ib_at_path_query *ib_at_path_query_join(struct ib_at_attempt *attempt,
					       const struct ib_at_path_question *question)
{
	unsigned long patience = msecs_to_jiffies(ib_at_timeout_ms(attempt->desc));
	struct ib_at_port *port = question->state->port;
	struct ib_at_path_query *open, *query;
	struct ib_at_peer *peer;

	if (attempt->req->flags & IB_AT_REQ_OBSERVED)
		patience = IB_AT_NO_HURRY;
	peer = ib_at_peer_get(port, &question->key.peer);
	if (!peer)
		return NULL;
	open = query_find(peer, &question->key.options);
	if (open && question->alone && !open->postponed)
		query = query_create(question, NULL);
	else
		query = open ?: query_create(question, peer);
	ib_at_peer_put(port, peer);
	if (!query || !ib_at_shared_query_join(attempt, &query->shared))
		return NULL;

	ib_at_cache_stat_inc(IB_AT_PATH_CACHE, query == open ? IB_AT_CACHE_MERGED :
							       IB_AT_CACHE_MISSES);
	query->repairs |= question->repairs;
	/* A table could be too old or too late for this request, though not for the first. */
	if (!list_empty(&query->parked) && (question->fresh || patience < query->patience)) {
		list_del_init(&query->parked);
		ib_at_sa_submit(&query->shared.query);
	}
	query_hasten(query);
	query->patience = min(query->patience, patience);
	if (query != open)
		query_send(query, question);
	return query;
}

/* As ib_at_shared_query_joined(). */
struct ib_at_path_query *ib_at_path_query_joined(struct ib_at_attempt *attempt,
						 const struct ib_at_path_question *question)
{
	struct ib_at_shared_query *shared;

	shared = ib_at_shared_query_joined(attempt, question->state, &path_query_ops,
					   &question->key);
	return shared ? path_query_of(shared) : NULL;
}

bool ib_at_path_query_has_joined(struct ib_at_attempt *attempt,
				 const struct ib_at_path_question *question)
{
	return ib_at_shared_query_has_joined(attempt, question->state->port, &path_query_ops,
					     &question->key);
}

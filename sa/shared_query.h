/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_SHARED_QUERY_H
#define IB_AT_SA_SHARED_QUERY_H

#include "core/request.h"
#include "core/stats.h"
#include "sa/cache.h"
#include "sa/client.h"

struct ib_at_shared_query;

/**
 * struct ib_at_query_type - one kind of question to the SA
 * @query: its done and release are ib_at_shared_query_done() and ib_at_shared_query_free()
 * @parse: makes an answer's items of a reply, or sets the reply's reason
 * @answered: optional; sees each answer before it is cached, and may set its peer.
 *	Under the query lock. Returns false to keep it out of the cache.
 * @queued: optional; the query found the window full. Under the query lock.
 * @ended: optional; the shared query needs no answer any more. Likewise.
 * @cache: where its answers are kept
 * @cache_max: and how many
 * @item_size: the size of one item of an answer
 */
struct ib_at_query_type {
	struct ib_at_sa_query_ops query;
	struct ib_at_answer *(*parse)(const struct ib_at_shared_query *shared,
				      struct ib_at_sa_reply *reply);
	bool (*answered)(const struct ib_at_shared_query *shared, struct ib_at_answer *answer);
	void (*queued)(struct ib_at_shared_query *shared);
	void (*ended)(struct ib_at_shared_query *shared);
	struct ib_at_cache *cache;
	const unsigned int *cache_max;
	size_t item_size;
};

/**
 * struct ib_at_question - what an attempt wants to know
 * @key: what to ask
 * @type: of which kind
 * @state: through which port
 * @sgid: the GID at the key's index
 * @lifetimes: how old an answer may be
 * @flags: as in &struct ib_at_path_opts
 * @origin: set with the answer, to its &enum ib_at_origin
 */
struct ib_at_question {
	struct ib_at_key key;
	const struct ib_at_query_type *type;
	const struct ib_at_port_state *state;
	const union ib_gid *sgid;
	struct ib_at_lifetimes lifetimes;
	u32 flags;
	u8 origin;
};

/**
 * struct ib_at_shared_query - one query that any number of requests wait for
 * @query: referenced until the shared query ends, and by each waiter
 * @type: its kind
 * @port: its port, which is there until the shared query ends
 * @key: the question
 * @sgid: the local GID
 * @node: in the table of shared queries, until it ends
 * @by_peer: in their index, likewise
 * @waiters: the requests' waiters
 * @urgent: how many of them are not in the background
 * @max_gap_ms: the longest wait between sends that suits them all
 * @table: the table that it belongs to, if any
 * @table_node: in that table
 * @parked: its own query is held back for the table's
 * @refresh: a cache entry wants it, even with no waiter
 * @trusted: it is, or was, wanted by more than background requests
 * @invalidated: its peer was reported or flushed meanwhile. The answer goes to
 *	those who wait already, and to nobody else.
 * @ended: it is over. With no answer and no reason, ask again.
 * @reason: why it failed
 * @sa_status: the MAD's status
 * @answer: its own copy
 *
 * ib_at_query_lock guards all from @node on. None of it changes after @ended.
 */
struct ib_at_shared_query {
	struct ib_at_sa_query query;
	const struct ib_at_query_type *type;
	struct ib_at_port *port;
	struct ib_at_key key;
	union ib_gid sgid;
	struct hlist_node node;
	struct hlist_node by_peer;
	struct list_head waiters;
	unsigned int urgent;
	unsigned int max_gap_ms;
	struct ib_at_path_table *table;
	struct list_head table_node;
	bool parked;
	bool refresh;
	bool trusted;
	bool invalidated;
	bool ended;
	u8 reason;
	u16 sa_status;
	struct ib_at_answer *answer;
};

extern spinlock_t ib_at_query_lock;

static inline struct ib_at_shared_query *ib_at_shared_query_of(struct ib_at_sa_query *query)
{
	return container_of(query, struct ib_at_shared_query, query);
}

void ib_at_shared_query_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply);
void ib_at_shared_query_free(struct kref *ref);
struct ib_at_shared_query *ib_at_shared_query_find(const struct ib_at_key *key);
void ib_at_shared_query_answer(struct ib_at_shared_query *shared, struct ib_at_answer *answer,
			       u32 generation);
struct ib_at_shared_query *ib_at_shared_query_joined(struct ib_at_attempt *attempt,
						     const struct ib_at_question *question);
struct ib_at_shared_query *ib_at_shared_query_join(struct ib_at_attempt *attempt,
						   const struct ib_at_question *question);
void ib_at_refresh(const struct ib_at_question *question, struct ib_at_answer *entry);
void ib_at_queries_invalidate(const struct ib_at_cache_filter *filter);
void ib_at_queries_restart(const struct ib_at_port *port);

#endif

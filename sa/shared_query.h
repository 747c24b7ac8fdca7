/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_LOOKUP_H
#define IB_AT_SA_LOOKUP_H

#include "core/request.h"
#include "core/stats.h"
#include "sa/cache.h"
#include "sa/client.h"

struct ib_at_lookup;

/**
 * struct ib_at_lookup_type - one kind of question to the SA
 * @query: its done and release are ib_at_lookup_done() and ib_at_lookup_free()
 * @parse: makes an answer's items of a reply, or sets the reply's reason
 * @queued: optional; the query found the window full. Under the look-up lock.
 * @ended: optional; the look-up needs no answer any more. Likewise.
 * @cache: where its answers are kept
 * @cache_max: and how many
 * @item_size: the size of one item of an answer
 */
struct ib_at_lookup_type {
	struct ib_at_sa_query_ops query;
	struct ib_at_answer *(*parse)(const struct ib_at_lookup *lookup,
				      struct ib_at_sa_reply *reply);
	void (*queued)(struct ib_at_lookup *lookup);
	void (*ended)(struct ib_at_lookup *lookup);
	struct ib_at_cache *cache;
	const unsigned int *cache_max;
	size_t item_size;
};

/**
 * struct ib_at_question - what a step wants to know
 * @key: what to ask
 * @type: of which kind
 * @state: through which port
 * @sgid: the GID at the key's index
 * @lifetimes: how old an answer may be
 * @flags: %IB_AT_FRESH and %IB_AT_NO_STALE
 * @origin: set with the answer, to its &enum ib_at_origin
 */
struct ib_at_question {
	struct ib_at_key key;
	const struct ib_at_lookup_type *type;
	const struct ib_at_port_state *state;
	const union ib_gid *sgid;
	struct ib_at_lifetimes lifetimes;
	u32 flags;
	u8 origin;
};

/**
 * struct ib_at_lookup - one query that any number of requests wait for
 * @query: referenced until the look-up ends, and by each waiter
 * @type: its kind
 * @port: its port, which is there until the look-up ends
 * @key: the question
 * @sgid: the local GID
 * @started: when it began
 * @node: in the table of look-ups, until it ends
 * @by_peer: in their index, likewise
 * @waiters: the requests' holds
 * @urgent: how many of them are not in the background
 * @batch: the batch that it belongs to, if any
 * @batch_node: in that batch
 * @parked: its own query is held back for the batch's
 * @refresh: a cache entry wants it, even with no waiter
 * @suspect: its peer was reported or flushed meanwhile. The answer goes to
 *	those who wait already, and to nobody else.
 * @ended: it is over. With no answer and no reason, ask again.
 * @reason: why it failed
 * @sa_status: the MAD's status
 * @answer: its own copy
 *
 * ib_at_lookup_lock guards all from @node on. None of it changes after @ended.
 */
struct ib_at_lookup {
	struct ib_at_sa_query query;
	const struct ib_at_lookup_type *type;
	struct ib_at_port *port;
	struct ib_at_key key;
	union ib_gid sgid;
	unsigned long started;
	struct hlist_node node;
	struct hlist_node by_peer;
	struct list_head waiters;
	unsigned int urgent;
	struct ib_at_batch *batch;
	struct list_head batch_node;
	bool parked;
	bool refresh;
	bool suspect;
	bool ended;
	u8 reason;
	u16 sa_status;
	struct ib_at_answer *answer;
};

extern spinlock_t ib_at_lookup_lock;

static inline struct ib_at_lookup *ib_at_lookup_of(struct ib_at_sa_query *query)
{
	return container_of(query, struct ib_at_lookup, query);
}

const struct ib_at_answer *ib_at_ask_slowly(struct ib_at_step *step,
					    struct ib_at_question *question);

/* Returns an answer that lasts for this step, or an ERR_PTR of what the step should return. */
static __always_inline const struct ib_at_answer *ib_at_ask(struct ib_at_step *step,
							    struct ib_at_question *question)
{
	struct ib_at_cache *cache = question->type->cache;
	const struct ib_at_answer *entry;

	if (unlikely(step->op || question->flags & IB_AT_FRESH))
		return ib_at_ask_slowly(step, question);
	entry = ib_at_cache_find(cache, &question->key);
	if (unlikely(!entry || ib_at_judge(entry, &question->lifetimes, &question->state->epochs,
					   0, jiffies) != IB_AT_GOOD))
		return ib_at_ask_slowly(step, question);

	ib_at_stat_inc(cache->stats + IB_AT_CACHE_HITS);
	question->origin = IB_AT_FROM_CACHE;
	return entry;
}

void ib_at_lookup_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply);
void ib_at_lookup_free(struct kref *ref);
struct ib_at_lookup *ib_at_lookup_find(const struct ib_at_key *key);
void ib_at_lookup_answer(struct ib_at_lookup *lookup, struct ib_at_answer *answer, u32 epoch);
void ib_at_lookups_doubt(const struct ib_at_cache_filter *filter);
void ib_at_lookups_restart(const struct ib_at_port *port);

#endif

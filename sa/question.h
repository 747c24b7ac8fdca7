/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_QUESTION_H
#define IB_AT_SA_QUESTION_H

#include <linux/bitfield.h>

#include "sa/shared_query.h"

/* For how long a request that has a fallback waits for the SA: 4 s, with time to spare. */
#define IB_AT_FALLBACK_MS 3900

/* The plain question of @kind about @peer, a GID or an IP address, asked from @local. */
static inline void ib_at_question_init(struct ib_at_question *question,
				       const struct ib_at_attempt *attempt,
				       const struct ib_at_query_type *type,
				       const struct ib_at_port_state *state,
				       const struct ib_at_endpoint *local, enum ib_at_key_kind kind,
				       const void *peer)
{
	question->key = (struct ib_at_key){
		.net = ib_at_net_key(attempt->desc->net),
		.port = state->port->id,
		.pkey = local->pkey,
		.gid_index = local->gid_index,
		.flags = FIELD_PREP(IB_AT_KEY_KIND, kind),
	};
	memcpy(&question->key.peer, peer, sizeof(question->key.peer));
	question->type = type;
	question->state = state;
	question->sgid = &local->gid;
	question->flags = 0;
}

struct ib_at_answer *ib_at_ask_slowly(struct ib_at_attempt *attempt,
				      struct ib_at_question *question);

/* Returns an answer that lasts for this attempt, or an ERR_PTR of what that should return. */
static inline struct ib_at_answer *ib_at_ask(struct ib_at_attempt *attempt,
					     struct ib_at_question *question)
{
	struct ib_at_answer *entry;

	if (unlikely(attempt->pending || question->flags & IB_AT_FRESH))
		return ib_at_ask_slowly(attempt, question);
	entry = ib_at_cache_find(question->type->cache, &question->key);
	if (unlikely(!entry || ib_at_freshness(entry, &question->lifetimes, &question->state->gens,
					       0, jiffies) != IB_AT_YOUNG))
		return ib_at_ask_slowly(attempt, question);
	question->origin = IB_AT_FROM_CACHE;
	return entry;
}

/* The answer is taken. @stats is its cache's first counter. */
static inline void ib_at_count_answer(unsigned int stats, enum ib_at_origin origin)
{
	if (likely(origin == IB_AT_FROM_CACHE))
		ib_at_stat_inc(stats + IB_AT_CACHE_HITS);
	else if (origin == IB_AT_FROM_STALE)
		ib_at_stat_inc(stats + IB_AT_CACHE_STALE);
}

bool ib_at_sa_silent_for(struct ib_at_attempt *attempt, const struct ib_at_sa *sa);

#endif

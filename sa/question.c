// SPDX-License-Identifier: GPL-2.0
/* How a question is answered: from the cache, by the SA, stale, or by the asker's fallback. */

#include "sa/question.h"

#define DECLINED_BITS	12
/* The round trip that let a query into our queue may since have grown. */
#define QUEUE_WAIT_MS	4

/* The hashes of keys that were declined, mixed with the second. A race declines one more. */
static u32 declined[1 << DECLINED_BITS];

/* Has the SA been silent for @span? If not, the request tries again when it could be. */
static bool silence_reached(struct ib_at_attempt *attempt, const struct ib_at_sa *sa,
			    unsigned long span)
{
	unsigned long silence = ib_at_sa_silence(sa);

	return silence >= span || ib_at_reached(attempt, jiffies + span - silence);
}

/*
 * Is there an outage? At its deadline, a request counts one that took half of its
 * time. With no memory to ask it, the SA is as good as silent.
 */
bool ib_at_sa_silent_for(struct ib_at_attempt *attempt, const struct ib_at_sa *sa)
{
	if (attempt->no_memory)
		return true;
	if (attempt->expired && ib_at_sa_silence(sa) > (jiffies - ib_at_started(attempt)) / 2)
		return true;
	return silence_reached(attempt, sa, ib_at_sa_silent_after(sa));
}

/* The entry, if the question may have it now. Sets the origin. */
static struct ib_at_answer *consult_cache(struct ib_at_attempt *attempt,
					  struct ib_at_question *question, bool *refresh_due)
{
	struct ib_at_sa *sa = question->state->port->sa;
	enum ib_at_freshness freshness;
	struct ib_at_answer *entry;

	if (question->flags & IB_AT_FRESH)
		return NULL;
	entry = ib_at_cache_find(question->type->cache, &question->key);
	if (!entry)
		return NULL;
	freshness = ib_at_freshness(entry, &question->lifetimes, &question->state->gens,
				    ib_at_sa_silence(sa), jiffies);
	if (freshness <= IB_AT_REFRESH_DUE) {
		*refresh_due = freshness == IB_AT_REFRESH_DUE;
		question->origin = IB_AT_FROM_CACHE;
		return entry;
	}
	if (freshness == IB_AT_INVALID || question->flags & IB_AT_NO_STALE ||
	    !ib_at_sa_silent_for(attempt, sa))
		return NULL;
	if (!ib_at_in_background(attempt->req))
		ib_at_sa_poll(sa);
	question->origin = IB_AT_FROM_STALE;
	return entry;
}

/* Returns false, and does nothing, for a key that was declined within a second or two. */
static bool decline_once(const struct ib_at_key *key)
{
	u32 hash = ib_at_key_hash(key, sizeof(*key), 0), second = jiffies / HZ;
	u32 *slot = &declined[hash_32(hash, DECLINED_BITS)];

	if (hash + second - READ_ONCE(*slot) <= 1)
		return false;
	WRITE_ONCE(*slot, hash + second);
	return true;
}

static unsigned long queue_deadline(const struct ib_at_attempt *attempt)
{
	return ib_at_started(attempt) + 1 + msecs_to_jiffies(QUEUE_WAIT_MS);
}

/* Has a query that serves this request alone been queued too long? */
static bool is_held_up(struct ib_at_attempt *attempt, const struct ib_at_shared_query *shared)
{
	return shared->urgent == 1 && !shared->parked && !READ_ONCE(shared->query.sends) &&
	       time_after_eq(jiffies, queue_deadline(attempt));
}

/* Why a request is better served by its fallback. Our window must not slow what we cannot save. */
static enum ib_at_reason why_decline(struct ib_at_attempt *attempt,
				     const struct ib_at_question *question,
				     const struct ib_at_shared_query *joined)
{
	const struct ib_at_query_type *type = question->type;
	struct ib_at_sa *sa = question->state->port->sa;

	if (silence_reached(attempt, sa, IB_AT_FALLBACK_MS * HZ / MSEC_PER_SEC)) {
		ib_at_sa_poll(sa);
		return IB_AT_SA_SILENT;
	}
	if (joined ? !is_held_up(attempt, joined) :
		     ib_at_shared_query_find(question) || ib_at_sa_keeps_up(sa, IB_AT_FALLBACK_MS))
		return IB_AT_OK;
	if ((type->is_coming && type->is_coming(question)) || !decline_once(&question->key))
		return IB_AT_OK;
	if (type->declined)
		type->declined(question);
	return IB_AT_SA_BUSY;
}

/* To have waited in our own queue, beside an SA that answers, is not to have met silence. */
static enum ib_at_reason why_unanswered(struct ib_at_attempt *attempt,
					const struct ib_at_shared_query *shared)
{
	if (!attempt->expired || READ_ONCE(shared->query.busy))
		return IB_AT_SA_BUSY;
	return READ_ONCE(shared->query.sends) > 1 ||
			       ib_at_sa_silent_for(attempt, shared->query.sa) ?
		       IB_AT_SA_SILENT :
		       IB_AT_SA_BUSY;
}

static struct ib_at_answer *ask_locked(struct ib_at_attempt *attempt,
				       struct ib_at_question *question, bool *refresh_due)
{
	struct ib_at_shared_query *shared = NULL;
	enum ib_at_reason reason = IB_AT_OK;
	struct ib_at_answer *entry;
	int ret;

	if (attempt->pending) {
		ib_at_uses_port(attempt, &question->state->port->requests);
		shared = ib_at_shared_query_joined(attempt, question);
	}
	if (shared && shared->answer)
		return shared->answer;
	/* Answers are stored under the lock, so none slips between this and joining. */
	entry = consult_cache(attempt, question, refresh_due);
	if (!entry && ib_at_recall(question, !ib_at_in_background(attempt->req)))
		entry = consult_cache(attempt, question, refresh_due);
	if (entry)
		return entry;
	if (shared && shared->ended) {
		ret = ib_at_fail(attempt, shared->reason);
		attempt->req->error.sa_status = shared->sa_status;
		return ERR_PTR(ret);
	}

	if (ib_at_has_fallback(attempt->req))
		reason = why_decline(attempt, question, shared);
	if (reason)
		return ERR_PTR(ib_at_fail(attempt, reason));
	if (!attempt->pending)
		return ERR_PTR(-EINPROGRESS);
	if (!shared)
		shared = ib_at_shared_query_join(attempt, question);
	if (!shared)
		return ERR_PTR(ib_at_fail(attempt, IB_AT_NO_MEMORY));
	if (ib_at_has_fallback(attempt->req) && !READ_ONCE(shared->query.sends))
		ib_at_reached(attempt, queue_deadline(attempt));
	return ERR_PTR(ib_at_defer(attempt, why_unanswered(attempt, shared)));
}

/* Returns an answer that lasts for this attempt, or an ERR_PTR of what that should return. */
struct ib_at_answer *ib_at_ask(struct ib_at_attempt *attempt, struct ib_at_question *question)
{
	struct ib_at_answer *answer = NULL;
	bool refresh_due = false;

	question->origin = IB_AT_FROM_SA;
	if (!attempt->pending)
		answer = consult_cache(attempt, question, &refresh_due);
	if (!answer && !attempt->pending && !ib_at_has_fallback(attempt->req))
		return ERR_PTR(-EINPROGRESS);
	if (!answer) {
		spin_lock_bh(&question->state->port->query_lock);
		answer = ask_locked(attempt, question, &refresh_due);
		spin_unlock_bh(&question->state->port->query_lock);
	}
	if (refresh_due && !ib_at_in_background(attempt->req))
		ib_at_refresh(question, answer);
	return answer;
}

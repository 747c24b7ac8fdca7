// SPDX-License-Identifier: GPL-2.0
/* One query to the SA for all requests that have the same question. */

#include <linux/slab.h>

#include "sa/shared_query.h"

/* A stale path is taken so long before a deadline, which leaves a slow peer time to confirm it. */
#define PROBE_MARGIN	(HZ / 20)
#define NO_WAITER	IB_AT_SA_OPTIONAL

struct query_waiter {
	struct ib_at_waiter waiter;
	struct ib_at_shared_query *shared;
	u8 class;
};

/* @shared comes zeroed. Join it or make it a refresh, and then submit its query. */
void ib_at_shared_query_init(struct ib_at_shared_query *shared,
			     const struct ib_at_shared_query_ops *ops, struct ib_at_port *port,
			     const void *key, const struct ib_at_endpoint *local)
{
	lockdep_assert_held(&port->lock);

	shared->ops = ops;
	shared->port = port;
	shared->key = key;
	shared->sgid = local->gid;
	shared->gid_index = local->gid_index;
	ib_at_wait_queue_init(&shared->waiters);
	ib_at_sa_query_init(&shared->query, port->sa, &ops->sa);
	list_add_tail(&shared->node, &port->queries);
}

/* The caller wakes the waiters. */
static void shared_query_end(struct ib_at_shared_query *shared)
{
	lockdep_assert_held(&shared->port->lock);

	shared->ended = true;
	list_del(&shared->node);
	ib_at_sa_cancel(&shared->query);
	shared->ops->ended(shared);
	ib_at_sa_query_put(&shared->query);
}

/* End a query that has not been sent. Its waiters need the port's lock to see the answer. */
void ib_at_shared_query_answer(struct ib_at_shared_query *shared, const struct ib_at_entry *answer)
{
	shared->answer = answer;
	ib_at_wake_up(&shared->waiters);
	shared_query_end(shared);
}

void ib_at_shared_query_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_shared_query *shared = ib_at_shared_query_of(query);
	struct ib_at_entry *answer = NULL;

	/* When the sends have run out or the local GID has changed, each waiter asks again. */
	if (reply->reason == IB_AT_SA_SILENT ||
	    !ib_at_port_confirm_gid(shared->port, shared->gid_index, &shared->sgid)) {
		reply->reason = IB_AT_OK;
	} else if (!reply->reason) {
		answer = shared->ops->parse(shared, reply);
		if (answer) {
			answer->time = jiffies;
			answer->generation = reply->generation;
		} else if (!reply->reason) {
			reply->reason = IB_AT_NO_MEMORY;
		}
	}

	spin_lock_bh(&shared->port->lock);
	if (!shared->ended) {
		shared->answer = answer;
		shared->reason = reply->reason;
		shared->sa_status = reply->status;
		shared_query_end(shared);
	}
	spin_unlock_bh(&shared->port->lock);
	ib_at_wake_up_here(&shared->waiters);
}

/* In place of ib_at_shared_query_done(), if the answer takes another query. */
void ib_at_shared_query_resubmit(struct ib_at_shared_query *shared)
{
	spin_lock_bh(&shared->port->lock);
	if (!shared->ended)
		ib_at_sa_submit(&shared->query);
	spin_unlock_bh(&shared->port->lock);
}

static enum ib_at_sa_class least_patient_waiter(const struct ib_at_shared_query *shared)
{
	enum ib_at_sa_class class = IB_AT_SA_URGENT;

	while (class < NO_WAITER && !shared->waiter_counts[class])
		class++;
	return class;
}

/* With no waiter it is not resent, but the reply to what was sent is heard and cached. */
static void update_effort(struct ib_at_shared_query *shared)
{
	enum ib_at_sa_class class = least_patient_waiter(shared);
	struct ib_at_sa_effort effort = {
		.class = min_t(u8, class, shared->refresh ? IB_AT_SA_REFRESH : IB_AT_SA_BACKGROUND),
		.once = class == NO_WAITER,
		.for_service = shared->for_service,
		.resend_until = shared->resend_until,
	};

	ib_at_sa_set_effort(&shared->query, effort);
}

void ib_at_shared_query_make_refresh(struct ib_at_shared_query *shared)
{
	shared->refresh = true;
	shared->trusted = true;
	update_effort(shared);
}

/* A query that nobody wants any more is not sent. */
void ib_at_shared_query_end_if_unwanted(struct ib_at_shared_query *shared)
{
	if (least_patient_waiter(shared) == NO_WAITER && !shared->refresh &&
	    ib_at_sa_unqueue(&shared->query))
		shared_query_end(shared);
	else
		update_effort(shared);
}

static void query_waiter_release(struct ib_at_waiter *waiter)
{
	struct query_waiter *ours = container_of(waiter, struct query_waiter, waiter);
	struct ib_at_shared_query *shared = ours->shared;

	spin_lock_bh(&shared->port->lock);
	if (!shared->ended) {
		shared->waiter_counts[ours->class]--;
		ib_at_shared_query_end_if_unwanted(shared);
	}
	spin_unlock_bh(&shared->port->lock);

	ib_at_sa_query_put(&shared->query);
	kfree(ours);
}

/* Returns false without memory. A query that was made for this request has then ended. */
bool ib_at_shared_query_join(struct ib_at_attempt *attempt, struct ib_at_shared_query *shared)
{
	struct query_waiter *ours = kmalloc(sizeof(*ours), GFP_ATOMIC | __GFP_NOWARN);

	if (!ours) {
		ib_at_shared_query_end_if_unwanted(shared);
		return false;
	}
	ib_at_waiter_add(attempt, &ours->waiter, &shared->waiters, query_waiter_release);
	ours->shared = shared;
	ours->class = ib_at_sa_class_of(attempt->req);
	if (ours->class == IB_AT_SA_URGENT && shared->ops->sa.kind != IB_AT_SA_PATH)
		ours->class = IB_AT_SA_CALLER;
	kref_get(&shared->query.ref);
	shared->waiter_counts[ours->class]++;
	shared->trusted |= ours->class != IB_AT_SA_BACKGROUND;
	shared->for_service |= ib_at_has_fallback(attempt->req);
	/* From then on the kernel's own send takes the place of our next resend. */
	if (ib_at_has_fallback(attempt->req) && !shared->resend_until)
		shared->resend_until = (ib_at_started(attempt) + IB_AT_HAND_BACK_AFTER) ?: 1;
	update_effort(shared);
	return true;
}

static struct query_waiter *query_waiter_find(struct ib_at_attempt *attempt,
					      const struct ib_at_port *port,
					      const struct ib_at_shared_query_ops *ops,
					      const void *key)
{
	struct ib_at_waiter *waiter = NULL;

	if (!attempt->pending)
		return NULL;
	while ((waiter = ib_at_waiter_next(attempt, waiter, query_waiter_release))) {
		struct query_waiter *ours = container_of(waiter, struct query_waiter, waiter);

		if (ours->shared->port == port && ours->shared->ops == ops &&
		    !memcmp(ours->shared->key, key, ops->key_size))
			return ours;
	}
	return NULL;
}

/* Did an earlier attempt join a query for @key? */
bool ib_at_shared_query_has_joined(struct ib_at_attempt *attempt, const struct ib_at_port *port,
				   const struct ib_at_shared_query_ops *ops, const void *key)
{
	return query_waiter_find(attempt, port, ops, key);
}

/* Go on waiting for that query. NULL if there is none, or it came to nothing. */
struct ib_at_shared_query *ib_at_shared_query_joined(struct ib_at_attempt *attempt,
						     const struct ib_at_port_state *state,
						     const struct ib_at_shared_query_ops *ops,
						     const void *key)
{
	struct query_waiter *ours = query_waiter_find(attempt, state->port, ops, key);
	struct ib_at_shared_query *shared = ours ? ours->shared : NULL;

	if (!shared)
		return NULL;
	if (shared->ended && !shared->reason &&
	    (!shared->answer || ib_at_generation_invalid(&state->gens, shared->answer->generation)))
		return NULL;
	ours->waiter.wanted = true;
	return shared;
}

/*
 * Is there an outage, or for this request as good as one? That is so if its deadline comes
 * after the SA was silent for half of its time, or if it has no memory to ask with.
 * Otherwise the request runs again when that could change.
 */
bool ib_at_sa_silent_for(struct ib_at_attempt *attempt, const struct ib_at_sa *sa)
{
	unsigned long timeout = msecs_to_jiffies(ib_at_timeout_ms(attempt->desc));
	unsigned long started = ib_at_started(attempt), silence = ib_at_sa_silence(sa);

	if (attempt->no_memory || silence >= IB_AT_OUTAGE_AFTER)
		return true;
	if (!attempt->pending)
		return false;
	ib_at_reached(attempt, jiffies + IB_AT_OUTAGE_AFTER - silence);
	return ib_at_reached(attempt, started + timeout - min_t(long, timeout / 4, PROBE_MARGIN)) &&
	       silence > ib_at_waited(attempt) / 2;
}

/* Report sa-busy if the query waited in our queue or the SA's, while others were answered. */
static enum ib_at_reason why_unanswered(struct ib_at_attempt *attempt,
					const struct ib_at_sa_query *query)
{
	unsigned int sends = READ_ONCE(query->sends);

	if (READ_ONCE(query->busy))
		return IB_AT_SA_BUSY;
	/* The port's clock does not measure the silence after a query that some SAs drop. */
	if (sends > 1 || (sends && !ib_at_sa_always_answers(query)))
		return IB_AT_SA_SILENT;
	return ib_at_sa_silent_for(attempt, query->sa) ? IB_AT_SA_SILENT : IB_AT_SA_BUSY;
}

/* What an attempt returns whose query has no answer. With NULL, it had no memory for one. */
int ib_at_shared_query_status(struct ib_at_attempt *attempt,
			      const struct ib_at_shared_query *shared)
{
	int ret;

	if (!shared)
		return ib_at_fail(attempt, IB_AT_NO_MEMORY);
	if (!shared->ended)
		return attempt->expired ?
		       ib_at_fail(attempt, why_unanswered(attempt, &shared->query)) : -EINPROGRESS;
	ret = ib_at_fail(attempt, shared->reason);
	attempt->req->error.sa_status = shared->sa_status;
	return ret;
}

/* End a port's shared queries with no answer, so that their requests start over. Sleeps. */
void ib_at_shared_queries_restart(struct ib_at_port *port)
{
	struct ib_at_shared_query *shared;
	LIST_HEAD(open);

	spin_lock_bh(&port->lock);
	list_splice_init(&port->queries, &open);
	while ((shared = list_first_entry_or_null(&open, struct ib_at_shared_query, node))) {
		ib_at_wake_up(&shared->waiters);
		shared_query_end(shared);
		spin_unlock_bh(&port->lock);
		cond_resched();
		spin_lock_bh(&port->lock);
	}
	spin_unlock_bh(&port->lock);
}

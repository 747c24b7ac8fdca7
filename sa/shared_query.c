// SPDX-License-Identifier: GPL-2.0
/* Between a request and the SA: try the cache, else join or start one query. */

#include <linux/slab.h>

#include "sa/shared_query.h"

/* How long an expired entry is held back in the hope of a fresh one. */
#define STALE_AFTER	HZ
/* A refresh that nobody waits for gives up after some eight seconds. */
#define REFRESH_SENDS	5

struct query_waiter {
	struct ib_at_waiter waiter;
	struct list_head node;
	struct ib_at_shared_query *shared;
	bool urgent;
};

DEFINE_SPINLOCK(ib_at_query_lock);
static DEFINE_HASHTABLE(queries, 12);
static DEFINE_HASHTABLE(queries_by_peer, 10);

static u32 shared_query_hash(const struct ib_at_key *key)
{
	return ib_at_key_hash(key, sizeof(*key), 0);
}

struct ib_at_shared_query *ib_at_shared_query_find(const struct ib_at_key *key)
{
	struct ib_at_shared_query *shared;

	lockdep_assert_held(&ib_at_query_lock);

	hash_for_each_possible(queries, shared, node, shared_query_hash(key))
		if (!shared->invalidated && ib_at_key_equal(&shared->key, key))
			return shared;
	return NULL;
}

void ib_at_shared_query_free(struct kref *ref)
{
	struct ib_at_shared_query *shared = container_of(ref, struct ib_at_shared_query, query.ref);

	kfree(shared->answer);
	kfree(shared);
}

static void shared_query_end(struct ib_at_shared_query *shared)
{
	struct ib_at_answer *entry;
	struct query_waiter *member;

	lockdep_assert_held(&ib_at_query_lock);

	shared->ended = true;
	hash_del(&shared->node);
	hash_del(&shared->by_peer);
	ib_at_sa_cancel(&shared->query);
	if (shared->type->ended)
		shared->type->ended(shared);
	list_for_each_entry(member, &shared->waiters, node)
		ib_at_waiter_wake(&member->waiter);

	/* After a refusal no hit tries again, or each would. The entry expires instead. */
	if (shared->refresh && !shared->reason) {
		rcu_read_lock();
		entry = ib_at_cache_find(shared->type->cache, &shared->key);
		if (entry)
			WRITE_ONCE(entry->refreshing, false);
		rcu_read_unlock();
	}
	ib_at_sa_query_put(&shared->query);
}

/* End a shared query with an answer, which it takes over. */
void ib_at_shared_query_answer(struct ib_at_shared_query *shared, struct ib_at_answer *answer,
			       u32 generation)
{
	const struct ib_at_query_type *type = shared->type;
	unsigned int max = READ_ONCE(*type->cache_max);

	answer->key = shared->key;
	answer->time = jiffies;
	answer->generation = generation;
	shared->answer = answer;
	if (!shared->invalidated &&
	    (shared->urgent || ib_at_cache_has_spare_room(type->cache, &shared->key, max)))
		ib_at_cache_store(type->cache, answer, type->item_size, max);
	shared_query_end(shared);
}

void ib_at_shared_query_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_shared_query *shared = ib_at_shared_query_of(query);
	struct ib_at_answer *answer = NULL;

	/* Sends run out only with no waiter, so any that came since should ask again. */
	if (reply->reason == IB_AT_SA_SILENT ||
	    !ib_at_port_confirm_gid(shared->port, shared->key.gid_index, &shared->sgid)) {
		reply->reason = IB_AT_OK;
	} else if (!reply->reason) {
		answer = shared->type->parse(shared, reply);
		if (!answer && !reply->reason)
			reply->reason = IB_AT_NO_MEMORY;
	}

	spin_lock_bh(&ib_at_query_lock);
	if (shared->ended) {
		kfree(answer);
	} else if (answer) {
		ib_at_shared_query_answer(shared, answer, reply->generation);
	} else {
		shared->reason = reply->reason;
		shared->sa_status = reply->status;
		shared_query_end(shared);
	}
	spin_unlock_bh(&ib_at_query_lock);
}

static void shared_query_set_effort(struct ib_at_shared_query *shared)
{
	ib_at_sa_set_effort(&shared->query, shared->urgent,
			    list_empty(&shared->waiters) ? REFRESH_SENDS : 0);
}

/* It is not sent before shared_query_send(). */
static struct ib_at_shared_query *shared_query_create(const struct ib_at_question *question)
{
	struct ib_at_shared_query *shared = kzalloc(sizeof(*shared), GFP_ATOMIC | __GFP_NOWARN);

	if (!shared)
		return NULL;
	shared->type = question->type;
	shared->port = question->state->port;
	shared->key = question->key;
	shared->sgid = *question->sgid;
	shared->started = jiffies;
	INIT_LIST_HEAD(&shared->waiters);
	ib_at_sa_query_init(&shared->query, shared->port->sa, &shared->type->query);
	hash_add(queries, &shared->node, shared_query_hash(&shared->key));
	hash_add(queries_by_peer, &shared->by_peer, ib_at_peer_key(&shared->key.peer));
	return shared;
}

static void shared_query_send(struct ib_at_shared_query *shared)
{
	shared_query_set_effort(shared);
	if (!ib_at_sa_submit(&shared->query) && shared->type->queued)
		shared->type->queued(shared);
}

static void shared_query_refreshes(struct ib_at_shared_query *shared, struct ib_at_answer *entry)
{
	shared->refresh = true;
	WRITE_ONCE(entry->refreshing, true);
	if (!entry->asked_at)
		WRITE_ONCE(entry->asked_at, shared->started ?: 1);
}

/* If there is no memory, the next hit tries again. */
static void start_refresh(const struct ib_at_question *question, struct ib_at_answer *entry)
{
	struct ib_at_cache *cache = question->type->cache;
	struct ib_at_shared_query *shared;

	spin_lock_bh(&ib_at_query_lock);
	if (ib_at_cache_find(cache, &question->key) != entry ||
	    ib_at_shared_query_find(&question->key))
		goto unlock;
	shared = shared_query_create(question);
	if (shared) {
		ib_at_stat_inc(cache->stats + IB_AT_CACHE_REFRESHES);
		shared_query_refreshes(shared, entry);
		shared_query_send(shared);
	}
unlock:
	spin_unlock_bh(&ib_at_query_lock);
}

static void member_release(struct ib_at_waiter *waiter)
{
	struct query_waiter *member = container_of(waiter, struct query_waiter, waiter);
	struct ib_at_shared_query *shared = member->shared;

	spin_lock_bh(&ib_at_query_lock);
	list_del(&member->node);
	if (!shared->ended) {
		shared->urgent -= member->urgent;
		if (list_empty(&shared->waiters) && !shared->refresh)
			shared_query_end(shared);
		else
			shared_query_set_effort(shared);
	}
	spin_unlock_bh(&ib_at_query_lock);

	ib_at_sa_query_put(&shared->query);
	kfree(member);
}

static struct ib_at_shared_query *join(struct ib_at_attempt *attempt,
				       const struct ib_at_question *question)
{
	struct query_waiter *member = kmalloc(sizeof(*member), GFP_ATOMIC | __GFP_NOWARN);
	struct ib_at_shared_query *existing = ib_at_shared_query_find(&question->key),
				  *shared = NULL;

	if (member)
		shared = existing ?: shared_query_create(question);
	if (!shared) {
		kfree(member);
		return NULL;
	}

	ib_at_waiter_add(attempt, &member->waiter, member_release);
	member->shared = shared;
	member->urgent = !ib_at_in_background(attempt->req);
	kref_get(&shared->query.ref);
	list_add_tail(&member->node, &shared->waiters);
	shared->urgent += member->urgent;

	ib_at_stat_inc(question->type->cache->stats +
		       (existing ? IB_AT_CACHE_MERGED : IB_AT_CACHE_MISSES));
	if (existing)
		shared_query_set_effort(shared);
	else
		shared_query_send(shared);
	return shared;
}

/* The shared query that an earlier attempt joined for this question, unless it came to nothing. */
static struct ib_at_shared_query *joined(struct ib_at_attempt *attempt,
					 const struct ib_at_question *question)
{
	struct ib_at_waiter *waiter = NULL;

	while ((waiter = ib_at_waiter_next(attempt, waiter, member_release))) {
		struct query_waiter *member = container_of(waiter, struct query_waiter, waiter);
		struct ib_at_shared_query *shared = member->shared;
		const struct ib_at_answer *answer = shared->answer;

		if (!ib_at_key_equal(&shared->key, &question->key))
			continue;
		if (shared->ended && !shared->reason &&
		    (!answer ||
		     ib_at_generation_invalid(&question->state->gens, answer->generation)))
			return NULL;
		waiter->wanted = true;
		return shared;
	}
	return NULL;
}

static enum ib_at_freshness consult_cache(const struct ib_at_question *question,
					  struct ib_at_answer **entry)
{
	const struct ib_at_port_state *state = question->state;

	*entry = NULL;
	if (!(question->flags & IB_AT_FRESH))
		*entry = ib_at_cache_find(question->type->cache, &question->key);
	if (!*entry)
		return IB_AT_INVALID;
	return ib_at_freshness(*entry, &question->lifetimes, &state->gens,
			   ib_at_sa_silence(state->port->sa), jiffies);
}

static const struct ib_at_answer *outcome(struct ib_at_attempt *attempt,
					  struct ib_at_question *question,
					  const struct ib_at_shared_query *shared)
{
	int ret;

	if (shared->answer)
		return shared->answer;
	ret = ib_at_fail(attempt, shared->reason);
	attempt->req->error.sa_status = shared->sa_status;
	return ERR_PTR(ret);
}

/* Returns NULL if the cache has a good entry after all. */
static const struct ib_at_answer *wait_for_sa(struct ib_at_attempt *attempt,
					      struct ib_at_question *question,
					      struct ib_at_answer **entry,
					      enum ib_at_freshness *freshness)
{
	struct ib_at_shared_query *shared = joined(attempt, question);

	lockdep_assert_held(&ib_at_query_lock);

	if (shared && shared->ended)
		return outcome(attempt, question, shared);

	/* Answers are stored under the lock, so none slips between this and joining. */
	*freshness = consult_cache(question, entry);
	if (*freshness <= IB_AT_REFRESH_DUE)
		return NULL;
	if (!shared)
		shared = join(attempt, question);
	if (!shared)
		return ERR_PTR(ib_at_fail(attempt, IB_AT_NO_MEMORY));

	if (*freshness == IB_AT_EXPIRED && !(question->flags & IB_AT_NO_STALE)) {
		shared_query_refreshes(shared, *entry);
		if (attempt->expired || ib_at_reached(attempt, shared->started + STALE_AFTER)) {
			ib_at_stat_inc(question->type->cache->stats + IB_AT_CACHE_STALE);
			question->origin = IB_AT_FROM_STALE;
			return *entry;
		}
	}
	return ERR_PTR(ib_at_defer(attempt, READ_ONCE(shared->query.busy) ? IB_AT_SA_BUSY :
									  IB_AT_SA_SILENT));
}

const struct ib_at_answer *ib_at_ask_slowly(struct ib_at_attempt *attempt,
					    struct ib_at_question *question)
{
	const struct ib_at_answer *answer;
	enum ib_at_freshness freshness;
	struct ib_at_answer *entry;

	question->origin = IB_AT_FROM_SA;
	if (attempt->pending) {
		spin_lock_bh(&ib_at_query_lock);
		answer = wait_for_sa(attempt, question, &entry, &freshness);
		spin_unlock_bh(&ib_at_query_lock);
		if (answer)
			return answer;
	} else {
		freshness = consult_cache(question, &entry);
		if (freshness > IB_AT_REFRESH_DUE)
			return ERR_PTR(-EINPROGRESS);
	}

	if (freshness == IB_AT_REFRESH_DUE && !READ_ONCE(entry->refreshing) &&
	    !ib_at_in_background(attempt->req))
		start_refresh(question, entry);
	ib_at_stat_inc(question->type->cache->stats + IB_AT_CACHE_HITS);
	question->origin = IB_AT_FROM_CACHE;
	return entry;
}

/* Keep replies that are now in flight out of the cache. Drop its entries after this. */
void ib_at_queries_invalidate(const struct ib_at_cache_filter *filter)
{
	struct ib_at_shared_query *shared;
	unsigned int bucket;

	spin_lock_bh(&ib_at_query_lock);
	if (filter->peer)
		hash_for_each_possible(queries_by_peer, shared, by_peer,
				       ib_at_peer_key(filter->peer))
			shared->invalidated |= ib_at_filter_matches(filter, &shared->key);
	else
		hash_for_each(queries, bucket, shared, node)
			shared->invalidated |= ib_at_filter_matches(filter, &shared->key);
	spin_unlock_bh(&ib_at_query_lock);
}

/* End a port's shared queries with no answer, so that their requests start over. */
void ib_at_queries_restart(const struct ib_at_port *port)
{
	struct ib_at_shared_query *shared;
	struct hlist_node *next;
	unsigned int bucket;

	spin_lock_bh(&ib_at_query_lock);
	hash_for_each_safe(queries, bucket, next, shared, node)
		if (shared->port == port)
			shared_query_end(shared);
	spin_unlock_bh(&ib_at_query_lock);
}

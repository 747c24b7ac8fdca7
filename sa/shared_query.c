// SPDX-License-Identifier: GPL-2.0
/* Between a request and the SA: try the cache, else join or start one query. */

#include <linux/slab.h>

#include "sa/shared_query.h"

/* How long an expired entry is held back in the hope of a fresh one. */
#define STALE_AFTER	HZ
/* A refresh that nobody waits for gives up after some eight seconds. */
#define REFRESH_SENDS	5

struct waiter {
	struct ib_at_hold hold;
	struct list_head node;
	struct ib_at_lookup *lookup;
	bool urgent;
};

DEFINE_SPINLOCK(ib_at_lookup_lock);
static DEFINE_HASHTABLE(lookups, 12);
static DEFINE_HASHTABLE(lookups_by_peer, 10);

static u32 lookup_hash(const struct ib_at_key *key)
{
	return ib_at_key_hash(key, sizeof(*key), 0);
}

struct ib_at_lookup *ib_at_lookup_find(const struct ib_at_key *key)
{
	struct ib_at_lookup *lookup;

	lockdep_assert_held(&ib_at_lookup_lock);

	hash_for_each_possible(lookups, lookup, node, lookup_hash(key))
		if (!lookup->suspect && ib_at_key_equal(&lookup->key, key))
			return lookup;
	return NULL;
}

void ib_at_lookup_free(struct kref *ref)
{
	struct ib_at_lookup *lookup = container_of(ref, struct ib_at_lookup, query.ref);

	kfree(lookup->answer);
	kfree(lookup);
}

static void lookup_end(struct ib_at_lookup *lookup)
{
	struct ib_at_answer *entry;
	struct waiter *waiter;

	lockdep_assert_held(&ib_at_lookup_lock);

	lookup->ended = true;
	hash_del(&lookup->node);
	hash_del(&lookup->by_peer);
	ib_at_sa_cancel(&lookup->query);
	if (lookup->type->ended)
		lookup->type->ended(lookup);
	list_for_each_entry(waiter, &lookup->waiters, node)
		ib_at_hold_wake(&waiter->hold);

	/* After a refusal no hit tries again, or each would. The entry expires instead. */
	if (lookup->refresh && !lookup->reason) {
		rcu_read_lock();
		entry = ib_at_cache_find(lookup->type->cache, &lookup->key);
		if (entry)
			WRITE_ONCE(entry->refreshing, false);
		rcu_read_unlock();
	}
	ib_at_sa_query_put(&lookup->query);
}

/* End a look-up with an answer, which it takes over. */
void ib_at_lookup_answer(struct ib_at_lookup *lookup, struct ib_at_answer *answer, u32 epoch)
{
	const struct ib_at_lookup_type *type = lookup->type;
	unsigned int max = READ_ONCE(*type->cache_max);

	answer->key = lookup->key;
	answer->time = jiffies;
	answer->epoch = epoch;
	lookup->answer = answer;
	if (!lookup->suspect &&
	    (lookup->urgent || ib_at_cache_has_spare_room(type->cache, &lookup->key, max)))
		ib_at_cache_store(type->cache, answer, type->item_size, max);
	lookup_end(lookup);
}

void ib_at_lookup_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_lookup *lookup = ib_at_lookup_of(query);
	struct ib_at_answer *answer = NULL;

	/* Sends run out only with no waiter, so any that came since should ask again. */
	if (reply->reason == IB_AT_SA_SILENT ||
	    !ib_at_port_confirm_gid(lookup->port, lookup->key.gid_index, &lookup->sgid)) {
		reply->reason = IB_AT_OK;
	} else if (!reply->reason) {
		answer = lookup->type->parse(lookup, reply);
		if (!answer && !reply->reason)
			reply->reason = IB_AT_NO_MEMORY;
	}

	spin_lock_bh(&ib_at_lookup_lock);
	if (lookup->ended) {
		kfree(answer);
	} else if (answer) {
		ib_at_lookup_answer(lookup, answer, reply->epoch);
	} else {
		lookup->reason = reply->reason;
		lookup->sa_status = reply->status;
		lookup_end(lookup);
	}
	spin_unlock_bh(&ib_at_lookup_lock);
}

static void lookup_set_effort(struct ib_at_lookup *lookup)
{
	ib_at_sa_set_effort(&lookup->query, lookup->urgent,
			    list_empty(&lookup->waiters) ? REFRESH_SENDS : 0);
}

/* It is not sent before lookup_send(). */
static struct ib_at_lookup *lookup_create(const struct ib_at_question *question)
{
	struct ib_at_lookup *lookup = kzalloc(sizeof(*lookup), GFP_ATOMIC | __GFP_NOWARN);

	if (!lookup)
		return NULL;
	lookup->type = question->type;
	lookup->port = question->state->port;
	lookup->key = question->key;
	lookup->sgid = *question->sgid;
	lookup->started = jiffies;
	INIT_LIST_HEAD(&lookup->waiters);
	ib_at_sa_query_init(&lookup->query, lookup->port->sa, &lookup->type->query);
	hash_add(lookups, &lookup->node, lookup_hash(&lookup->key));
	hash_add(lookups_by_peer, &lookup->by_peer, ib_at_peer_key(&lookup->key.peer));
	return lookup;
}

static void lookup_send(struct ib_at_lookup *lookup)
{
	lookup_set_effort(lookup);
	if (!ib_at_sa_submit(&lookup->query) && lookup->type->queued)
		lookup->type->queued(lookup);
}

static void lookup_refreshes(struct ib_at_lookup *lookup, struct ib_at_answer *entry)
{
	lookup->refresh = true;
	WRITE_ONCE(entry->refreshing, true);
	if (!entry->asked_at)
		WRITE_ONCE(entry->asked_at, lookup->started ?: 1);
}

/* If there is no memory, the next hit tries again. */
static void start_refresh(const struct ib_at_question *question, struct ib_at_answer *entry)
{
	struct ib_at_cache *cache = question->type->cache;
	struct ib_at_lookup *lookup;

	spin_lock_bh(&ib_at_lookup_lock);
	if (ib_at_cache_find(cache, &question->key) != entry || ib_at_lookup_find(&question->key))
		goto unlock;
	lookup = lookup_create(question);
	if (lookup) {
		ib_at_stat_inc(cache->stats + IB_AT_CACHE_REFRESHES);
		lookup_refreshes(lookup, entry);
		lookup_send(lookup);
	}
unlock:
	spin_unlock_bh(&ib_at_lookup_lock);
}

static void waiter_release(struct ib_at_hold *hold)
{
	struct waiter *waiter = container_of(hold, struct waiter, hold);
	struct ib_at_lookup *lookup = waiter->lookup;

	spin_lock_bh(&ib_at_lookup_lock);
	list_del(&waiter->node);
	if (!lookup->ended) {
		lookup->urgent -= waiter->urgent;
		if (list_empty(&lookup->waiters) && !lookup->refresh)
			lookup_end(lookup);
		else
			lookup_set_effort(lookup);
	}
	spin_unlock_bh(&ib_at_lookup_lock);

	ib_at_sa_query_put(&lookup->query);
	kfree(waiter);
}

static struct ib_at_lookup *join(struct ib_at_step *step, const struct ib_at_question *question)
{
	struct waiter *waiter = kmalloc(sizeof(*waiter), GFP_ATOMIC | __GFP_NOWARN);
	struct ib_at_lookup *existing = ib_at_lookup_find(&question->key), *lookup = NULL;

	if (waiter)
		lookup = existing ?: lookup_create(question);
	if (!lookup) {
		kfree(waiter);
		return NULL;
	}

	ib_at_hold_add(step, &waiter->hold, waiter_release);
	waiter->lookup = lookup;
	waiter->urgent = !ib_at_in_background(step->req);
	kref_get(&lookup->query.ref);
	list_add_tail(&waiter->node, &lookup->waiters);
	lookup->urgent += waiter->urgent;

	ib_at_stat_inc(question->type->cache->stats +
		       (existing ? IB_AT_CACHE_MERGED : IB_AT_CACHE_MISSES));
	if (existing)
		lookup_set_effort(lookup);
	else
		lookup_send(lookup);
	return lookup;
}

/* The look-up that an earlier step joined for this question, unless it came to nothing. */
static struct ib_at_lookup *joined(struct ib_at_step *step, const struct ib_at_question *question)
{
	struct ib_at_hold *hold = NULL;

	while ((hold = ib_at_hold_next(step, hold, waiter_release))) {
		struct ib_at_lookup *lookup = container_of(hold, struct waiter, hold)->lookup;
		const struct ib_at_answer *answer = lookup->answer;

		if (!ib_at_key_equal(&lookup->key, &question->key))
			continue;
		if (lookup->ended && !lookup->reason &&
		    (!answer || ib_at_epoch_void(&question->state->epochs, answer->epoch)))
			return NULL;
		hold->wanted = true;
		return lookup;
	}
	return NULL;
}

static enum ib_at_verdict consult_cache(const struct ib_at_question *question,
					struct ib_at_answer **entry)
{
	const struct ib_at_port_state *state = question->state;

	*entry = NULL;
	if (!(question->flags & IB_AT_FRESH))
		*entry = ib_at_cache_find(question->type->cache, &question->key);
	if (!*entry)
		return IB_AT_UNUSABLE;
	return ib_at_judge(*entry, &question->lifetimes, &state->epochs,
			   ib_at_sa_silence(state->port->sa), jiffies);
}

static const struct ib_at_answer *outcome(struct ib_at_step *step, struct ib_at_question *question,
					  const struct ib_at_lookup *lookup)
{
	int ret;

	question->origin = IB_AT_FROM_SA;
	if (lookup->answer)
		return lookup->answer;
	ret = ib_at_fail(step, lookup->reason);
	step->req->error.sa_status = lookup->sa_status;
	return ERR_PTR(ret);
}

/* Returns NULL if the cache has a good entry after all. */
static const struct ib_at_answer *wait_for_sa(struct ib_at_step *step,
					      struct ib_at_question *question,
					      struct ib_at_answer **entry,
					      enum ib_at_verdict *verdict)
{
	struct ib_at_lookup *lookup = joined(step, question);

	lockdep_assert_held(&ib_at_lookup_lock);

	if (lookup && lookup->ended)
		return outcome(step, question, lookup);

	/* Answers are stored under the lock, so none slips between this and joining. */
	*verdict = consult_cache(question, entry);
	if (*verdict <= IB_AT_GOOD_REFRESH)
		return NULL;
	if (!lookup)
		lookup = join(step, question);
	if (!lookup)
		return ERR_PTR(ib_at_fail(step, IB_AT_NO_MEMORY));

	if (*verdict == IB_AT_LAST_RESORT && !(question->flags & IB_AT_NO_STALE)) {
		lookup_refreshes(lookup, *entry);
		if (step->expired || ib_at_reached(step, lookup->started + STALE_AFTER)) {
			ib_at_stat_inc(question->type->cache->stats + IB_AT_CACHE_STALE);
			question->origin = IB_AT_FROM_STALE;
			return *entry;
		}
	}
	return ERR_PTR(ib_at_block(step, READ_ONCE(lookup->query.busy) ? IB_AT_SA_BUSY :
									  IB_AT_SA_SILENT));
}

const struct ib_at_answer *ib_at_ask_slowly(struct ib_at_step *step,
					    struct ib_at_question *question)
{
	const struct ib_at_answer *answer;
	enum ib_at_verdict verdict;
	struct ib_at_answer *entry;

	if (step->op) {
		spin_lock_bh(&ib_at_lookup_lock);
		answer = wait_for_sa(step, question, &entry, &verdict);
		spin_unlock_bh(&ib_at_lookup_lock);
		if (answer)
			return answer;
	} else {
		verdict = consult_cache(question, &entry);
		if (verdict > IB_AT_GOOD_REFRESH)
			return ERR_PTR(-EINPROGRESS);
	}

	if (verdict == IB_AT_GOOD_REFRESH && !READ_ONCE(entry->refreshing) &&
	    !ib_at_in_background(step->req))
		start_refresh(question, entry);
	ib_at_stat_inc(question->type->cache->stats + IB_AT_CACHE_HITS);
	question->origin = IB_AT_FROM_CACHE;
	return entry;
}

/* Keep replies that are now in flight out of the cache. Drop its entries after this. */
void ib_at_lookups_doubt(const struct ib_at_cache_filter *filter)
{
	struct ib_at_lookup *lookup;
	unsigned int bucket;

	spin_lock_bh(&ib_at_lookup_lock);
	if (filter->peer)
		hash_for_each_possible(lookups_by_peer, lookup, by_peer,
				       ib_at_peer_key(filter->peer))
			lookup->suspect |= ib_at_filter_matches(filter, &lookup->key);
	else
		hash_for_each(lookups, bucket, lookup, node)
			lookup->suspect |= ib_at_filter_matches(filter, &lookup->key);
	spin_unlock_bh(&ib_at_lookup_lock);
}

/* End a port's look-ups with no answer, so that their requests start over. */
void ib_at_lookups_restart(const struct ib_at_port *port)
{
	struct ib_at_lookup *lookup;
	struct hlist_node *next;
	unsigned int bucket;

	spin_lock_bh(&ib_at_lookup_lock);
	hash_for_each_safe(lookups, bucket, next, lookup, node)
		if (lookup->port == port)
			lookup_end(lookup);
	spin_unlock_bh(&ib_at_lookup_lock);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * One table query in place of many path queries that differ only in their peer.
 *
 * Rent, then buy: the table is fetched once single queries have cost the SA as
 * much as it would, which is never worse than twice the best choice. All of it is
 * kept, and cache entries are made from it on use.
 *
 * Nobody depends on a table. Queued queries are parked for it only for as long
 * as a sound SA takes, and then go singly beside it.
 */

#include <linux/slab.h>

#include "core/params.h"
#include "sa/path_record.h"
#include "sa/path_table.h"

/* More records than a subnet has LIDs. */
#define TABLE_SIZE_MAX		0xc000
/* OpenSM sheds a request that has queued for 10 s. */
#define GIVE_UP_MS		12000
/* What a table may take, beyond two round trips: this, and so much for each unit of its price. */
#define PARK_MS			50
#define PARK_US_PER_QUERY	50
/* After a failure none is asked for in a minute, doubling up to an hour. */
#define BACKOFF			(60UL * HZ)
#define BACKOFF_DOUBLINGS	6
/* The miss at which a table that has repaid its price is fetched again. */
#define REFETCH_DEMAND		2
/* From so many misses on, it is likely that a table will be wanted. */
#define BUSY_DEMAND		4

static struct ib_at_path_table *table_of(struct ib_at_sa_query *query)
{
	return container_of(query, struct ib_at_path_table, query);
}

/*
 * Hold queued members back for as long as a sound SA takes over the present step.
 * A short queue would be through before a slow SA has ended the survey.
 */
static void table_park(struct ib_at_path_table *table)
{
	unsigned int us = 0;

	if (table->step == IB_AT_SURVEY_FETCH)
		us = ib_at_survey_price(&table->survey) * PARK_US_PER_QUERY;
	if (us || table->member_count >= IB_AT_PATH_BATCH_DEFAULT)
		us += 2 * ib_at_sa_round_trip_us(table->query.sa);
	ib_at_table_park(table, jiffies + msecs_to_jiffies(PARK_MS) + usecs_to_jiffies(us));
}

static bool has_repaid(const struct ib_at_path_table *table)
{
	return table->used >= ib_at_survey_price(&table->survey);
}

static unsigned int rent_of_late(struct ib_at_path_table *table)
{
	if (jiffies - table->rent_since >= (unsigned long)READ_ONCE(ib_at_params.path_ttl_s) * HZ)
		table->rent = 0;
	return table->rent;
}

static void add_rent(struct ib_at_path_table *table)
{
	if (ib_at_table_is_young(table))
		return;
	if (!rent_of_late(table))
		table->rent_since = jiffies;
	table->rent++;
}

/* Single queries that the table is to be weighed against. */
static unsigned int demand(struct ib_at_path_table *table)
{
	unsigned int batch = READ_ONCE(ib_at_params.path_batch);
	unsigned int queries = rent_of_late(table) + table->member_count;

	if (batch != IB_AT_PATH_BATCH_DEFAULT)
		return batch && table->member_count >= batch ? UINT_MAX : 0;
	if (queries >= REFETCH_DEMAND && has_repaid(table) && !ib_at_table_is_young(table))
		return UINT_MAX;
	return queries;
}

static bool is_backing_off(const struct ib_at_path_table *table)
{
	return table->failures && jiffies - table->failed_at < BACKOFF << (table->failures - 1);
}

/* Take the next step, if demand calls for one. */
static void table_advance(struct ib_at_path_table *table)
{
	if (table->step)
		return;
	if (!is_backing_off(table))
		table->step = ib_at_survey_next(&table->survey, demand(table), &table->lid);
	if (!table->step) {
		ib_at_table_unpark(table);
		return;
	}

	table_park(table);
	ib_at_stat_inc(table->lid ? IB_AT_STAT_TABLE_SURVEYS : IB_AT_STAT_TABLES);
	table->asked_at = jiffies;
	table->query.effort.max_gap_ms = GIVE_UP_MS;
	ib_at_sa_submit(&table->query);
}

static void table_failed(struct ib_at_path_table *table)
{
	ib_at_stat_inc(IB_AT_STAT_TABLE_FALLBACKS);
	table->failures = min(table->failures + 1, BACKOFF_DOUBLINGS + 1U);
	table->failed_at = jiffies;
	table->used = 0;
}

/* Answer the members, and have the lock dropped between them. */
static void answer_members(struct ib_at_path_table *table)
{
	unsigned int left = table->member_count;

	for (; left && !list_empty(&table->members); left--) {
		struct ib_at_shared_query *shared;
		struct ib_at_answer *answer;

		shared = list_first_entry(&table->members, struct ib_at_shared_query, table_node);
		ib_at_member_remove(shared);
		answer = ib_at_table_answer(table, &shared->key, true);
		shared->answered_by_table = answer;
		if (answer)
			ib_at_shared_query_answer(shared, answer, table->generation);
		else
			ib_at_member_unpark(shared);
		spin_unlock_bh(&table->port->query_lock);
		cond_resched();
		spin_lock_bh(&table->port->query_lock);
	}
}

static void fetch_done(struct ib_at_path_table *table, struct ib_at_sa_reply *reply)
{
	struct ib_at_path_set paths = {};

	if (!reply->reason && reply->left <= TABLE_SIZE_MAX &&
	    ib_at_port_confirm_gid(table->port, table->key.gid_index, &table->sgid))
		ib_at_path_set_read(&paths, reply, &table->sgid);

	spin_lock_bh(&table->port->query_lock);
	if (!table->dropped && paths.count) {
		ib_at_table_keep(table, &paths, reply->generation);
		answer_members(table);
	} else if (!table->dropped) {
		table_failed(table);
	}
	table->step = IB_AT_SURVEY_WAIT;
	ib_at_table_unpark(table);
	spin_unlock_bh(&table->port->query_lock);
	ib_at_path_set_clear(&paths);
}

static void survey_done(struct ib_at_path_table *table, struct ib_at_sa_reply *reply)
{
	enum ib_at_survey_reply found = IB_AT_SURVEY_NO_PATH;
	enum ib_at_survey_step step = table->step;
	struct sa_path_rec path;
	u16 sm_lid;

	if (!reply->reason && reply->left && ib_at_sa_reply_read_path(reply, &path))
		found = ib_at_same_partition(be16_to_cpu(path.pkey), table->key.pkey) ?
			IB_AT_SURVEY_OUR_PARTITION : IB_AT_SURVEY_OTHER_PARTITION;

	spin_lock_bh(&table->port->query_lock);
	table->step = IB_AT_SURVEY_WAIT;
	if (table->dropped)
		goto unlock;
	/* The SM's own port shares the default partition with all, and is worth one line. */
	rcu_read_lock();
	sm_lid = rcu_dereference(table->port->state)->sm_lid;
	rcu_read_unlock();
	if (step == IB_AT_SURVEY_SAMPLE && table->lid == sm_lid)
		found = IB_AT_SURVEY_OUR_PARTITION;

	if (reply->reason != IB_AT_SA_SILENT &&
	    (reply->reason || !ib_at_survey_learn(&table->survey, step, table->lid, found))) {
		table->survey.samples = 0;
		table_failed(table);
	}
	table_advance(table);
unlock:
	spin_unlock_bh(&table->port->query_lock);
}

/* The step stays as it is while the query is submitted. */
static void table_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	if (table_of(query)->step == IB_AT_SURVEY_FETCH)
		fetch_done(table_of(query), reply);
	else
		survey_done(table_of(query), reply);
}

static void table_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	const struct ib_at_path_table *table = table_of(query);

	if (table->step == IB_AT_SURVEY_FETCH)
		ib_at_path_query_fill(mad, &table->key, &table->sgid);
	else
		ib_at_path_query_fill_lid(mad, &table->sgid, table->lid,
					  table->step == IB_AT_SURVEY_MEMBER ? table->key.pkey : 0);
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
};

/* The table that could save a query for @key. None could for a peer that was just reported. */
static struct ib_at_path_table *table_get(struct ib_at_port *port, const struct ib_at_key *key,
					  const union ib_gid *sgid)
{
	struct ib_at_path_table *table;

	if (!READ_ONCE(ib_at_params.path_batch) || !ib_at_fits_a_table(key, sgid) ||
	    ib_at_reported_since(&key->peer, jiffies - HZ))
		return NULL;
	table = ib_at_table_find(port, key);
	if (!table)
		return ib_at_table_create(port, key, sgid, &table_ops);
	list_move_tail(&table->lru, &port->tables->lru);
	return table;
}

/* Can a query count before it is sent, or only for as long as it is queued? */
static bool pays_rent(u32 flags)
{
	return !(flags & IB_AT_FRESH) &&
	       READ_ONCE(ib_at_params.path_batch) == IB_AT_PATH_BATCH_DEFAULT;
}

/*
 * Send a new query, or park it for its table. Background requests may be any
 * user's, and must not be able to cause one.
 */
void ib_at_path_table_submit(struct ib_at_shared_query *shared)
{
	struct ib_at_path_table *table = NULL;
	bool submitted = false;

	if (shared->trusted)
		table = table_get(shared->port, &shared->key, &shared->sgid);
	/* What a young table lacks, the next would lack too. */
	if (table && !(shared->flags & IB_AT_FRESH) && ib_at_table_is_young(table))
		table = NULL;
	shared->pays_rent = table && pays_rent(shared->flags);
	if (!shared->pays_rent) {
		if (ib_at_sa_submit(&shared->query) || !table)
			return;
		submitted = true;
	}

	shared->table = table;
	list_add_tail(&shared->table_node, &table->members);
	table->member_count++;
	table_advance(table);
	if (table->step && table->lid && table->member_count == IB_AT_PATH_BATCH_DEFAULT)
		table_park(table);

	if (table->parking && (!submitted || ib_at_sa_unqueue(&shared->query)))
		ib_at_member_park(shared);
	else if (!submitted)
		ib_at_sa_submit(&shared->query);
}

/* A query has ended, by whatever means. */
void ib_at_path_table_leave(struct ib_at_shared_query *shared)
{
	struct ib_at_path_table *table = shared->table;
	const struct ib_at_answer *answer = shared->answer;
	struct ib_at_path_slot *slot;

	if (table) {
		ib_at_member_remove(shared);
		if (table->dropped)
			return;
		if (shared->pays_rent && READ_ONCE(shared->query.sends))
			add_rent(table);
		if (table->step && demand(table) <= ib_at_survey_price(&table->survey) &&
		    ib_at_sa_unqueue(&table->query)) {
			table->step = IB_AT_SURVEY_WAIT;
			ib_at_table_unpark(table);
		}
	}
	if (!answer || shared->answered_by_table ||
	    !ib_at_fits_a_table(&shared->key, &shared->sgid))
		return;
	table = table ?: ib_at_table_find(shared->port, &shared->key);
	if (!table)
		return;
	if (answer->count)
		ib_at_survey_saw(&table->survey, be16_to_cpu(ib_at_answer_paths(answer)->ib.dlid));
	slot = ib_at_path_set_find(&table->paths, shared->key.peer.global.interface_id);
	if (slot)
		slot->superseded = true;
}

/* Is one on its way, in good time? */
bool ib_at_path_table_is_coming(const struct ib_at_question *question)
{
	struct ib_at_path_table *table = ib_at_table_find(question->state->port, &question->key);

	return table && table->step == IB_AT_SURVEY_FETCH && table->parking &&
	       ib_at_fits_a_table(&question->key, question->sgid) &&
	       !ib_at_reported_since(&question->key.peer, table->asked_at - HZ);
}

static struct ib_at_path_table *charge(const struct ib_at_question *question)
{
	struct ib_at_path_table *table = NULL;

	if (pays_rent(question->flags))
		table = table_get(question->state->port, &question->key, question->sgid);
	if (table)
		add_rent(table);
	return table;
}

/* The kernel asks the SA by itself, which is rent all the same. */
void ib_at_path_table_declined(const struct ib_at_question *question)
{
	struct ib_at_path_table *table = charge(question);

	if (table)
		table_advance(table);
}

/* Book a query that the table might have saved. Would it be worth knowing whether it can? */
bool ib_at_path_table_is_wanted(const struct ib_at_question *question)
{
	struct ib_at_path_table *table = charge(question);

	return table && (table->rent >= BUSY_DEMAND || has_repaid(table));
}

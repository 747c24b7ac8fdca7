// SPDX-License-Identifier: GPL-2.0
/*
 * One table query in place of many path queries that differ only in their peer.
 *
 * A table is fetched once single queries have cost the SA a good part of what it would, so
 * a job that ends just then costs under three times its single queries. All of it is kept,
 * and cache entries are made from it on use.
 *
 * Nobody depends on a table. One miss, the scout, is sent right behind it, and the others are
 * parked. When a whole cluster starts a job the SA's queue is long, and until the scout is answered
 * they would only be waiting in that. After that they wait for as long as a sound SA takes to build
 * a table, and then go singly beside it.
 */

#include <linux/random.h>
#include <linux/slab.h>

#include "core/workqueues.h"
#include "path/budget.h"
#include "path/path_set.h"
#include "path/table.h"
#include "sa/info.h"

/* With QoS, IPoIB and each busy service need a table of their own. */
#define TABLES_PER_PORT		4
/* As many records as a subnet has unicast LIDs. */
#define TABLE_SIZE_MAX		0xc000
/* After a failure none is asked for in one path's default life, doubling up to an hour. */
#define BACKOFF			(60UL * HZ)
#define BACKOFF_DOUBLINGS	6
/* One slot for each host of a large cluster. */
#define REPORT_SLOT_BITS	12

enum step {
	IDLE,
	/* It is paid for, unless the subnet has grown since its size was last asked for. */
	CHECKING_SIZE,
	FETCHING,
};

/**
 * struct table - the paths that differ only in their peer; under the port's lock
 * @query: asks for them
 * @tables: its port's
 * @key: their key, with no peer; zero if this table is not in use
 * @sgid: their local GID
 * @paid: the single queries that it could have saved since @paid_since
 * @paid_since: less than path_ttl_s before the latest of them
 * @step: an &enum step
 * @discarded: it was flushed while %FETCHING, so the reply is not to be kept
 * @asked_at: when @query was last submitted
 * @parked: the path queries that wait for it
 * @park_until: but no longer than this
 * @park_limit: the latest that @park_until may be, for the least patient of them
 * @needs_scout: the next miss is to be the scout
 * @scout: the query that followed @query or the question for the size, until it has ended
 * @unhurried: those that nobody waits for, and that join @parked when @step is %IDLE again
 * @paths: what the SA gave
 * @time: when it was asked for those
 * @generation: the port's generation then
 */
struct table {
	struct ib_at_sa_query query;
	struct ib_at_tables *tables;
	struct ib_at_path_key key;
	union ib_gid sgid;
	unsigned int paid;
	unsigned long paid_since;
	u8 step;
	bool discarded;
	unsigned long asked_at;
	struct list_head parked;
	unsigned long park_until;
	unsigned long park_limit;
	bool needs_scout;
	const struct ib_at_path_query *scout;
	struct list_head unhurried;
	struct ib_at_path_set paths;
	unsigned long time;
	u32 generation;
};

/**
 * struct ib_at_tables - one port's tables; under its lock
 * @port: the port
 * @discount: drawn at random, so that hosts do not buy together
 * @failures: since the latest success
 * @failed_at: the time of the latest
 * @releaser: answers or sends parked queries
 * @tables: the tables
 */
struct ib_at_tables {
	struct ib_at_port *port;
	u8 discount;
	unsigned int failures;
	unsigned long failed_at;
	struct delayed_work releaser;
	struct table tables[TABLES_PER_PORT];
};

#define for_each_table(table, all) \
	for (table = (all)->tables; table < (all)->tables + TABLES_PER_PORT; table++)

/*
 * When a peer that hashes here was last reported or flushed. A peer that is only in a table
 * has no object to hold that. A collision costs one query.
 */
static unsigned long reported_at[1 << REPORT_SLOT_BITS];

static unsigned long *report_slot(const union ib_gid *peer)
{
	return &reported_at[hash_64(be64_to_cpu(peer->global.interface_id),
				    REPORT_SLOT_BITS)];
}

static bool reported_since(const union ib_gid *peer, unsigned long time)
{
	unsigned long reported = READ_ONCE(*report_slot(peer));

	return reported && time_in_range(reported, time, jiffies);
}

/* A table holds one path to each port of this subnet, in the default partition. */
static bool fits_a_table(const struct ib_at_path_key *key, const union ib_gid *sgid)
{
	return key->options.num_paths == 1 &&
	       ib_at_same_partition(key->peer.pkey, IB_DEFAULT_PKEY_FULL) &&
	       key->peer.gid.global.subnet_prefix == sgid->global.subnet_prefix;
}

/* The table that differs from @key only in having no peer. */
static struct table *table_find(struct ib_at_port *port, const struct ib_at_path_key *key)
{
	struct ib_at_path_key bare = *key;
	struct table *table;

	lockdep_assert_held(&port->lock);

	bare.peer.gid = (union ib_gid){};
	for_each_table(table, port->tables)
		if (ib_at_key_equal(&table->key.peer, &bare.peer) && !table->discarded &&
		    ib_at_options_equal(&table->key.options, &bare.options))
			return table;
	return NULL;
}

static void paths_clear(struct table *table)
{
	ib_at_stat_add(IB_AT_STAT_TABLE_ENTRIES, -(long)table->paths.count);
	ib_at_path_set_clear(&table->paths);
}

/* A table that is due for its refresh saves no query. */
static bool is_young(const struct table *table, const struct ib_at_port_state *state)
{
	return table->paths.count && table->generation == state->gens.latest &&
	       jiffies - table->time < (unsigned long)ib_at_path_lifetimes().refresh * HZ;
}

static unsigned int paid_of_late(struct table *table)
{
	if (jiffies - table->paid_since >= (unsigned long)READ_ONCE(ib_at_params.path_ttl_s) * HZ)
		table->paid = 0;
	return table->paid;
}

/* Give @query's key the idle table that would be missed least. NULL if all are of use. */
static struct table *table_claim(const struct ib_at_path_query *query,
				 const struct ib_at_port_state *state)
{
	unsigned int worth, least = UINT_MAX;
	struct table *table, *chosen = NULL;

	for_each_table(table, state->port->tables) {
		if (table->step != IDLE || !list_empty(&table->parked) || is_young(table, state))
			continue;
		/* Expired paths still serve in an outage. */
		worth = paid_of_late(table) + table->paths.count;
		if (worth < least) {
			least = worth;
			chosen = table;
		}
	}
	if (!chosen)
		return NULL;
	paths_clear(chosen);
	chosen->key = query->key;
	chosen->key.peer.gid = (union ib_gid){};
	chosen->sgid = query->shared.sgid;
	chosen->paid = 0;
	return chosen;
}

/* The table's answer for @key, if it has one that is fit to use. The caller frees it. */
static struct ib_at_path *table_answer(struct table *table, const struct ib_at_path_key *key)
{
	struct ib_at_path_slot *slot;
	struct ib_at_path *answer;
	struct sa_path_rec rec;

	slot = ib_at_path_set_find(&table->paths, key->peer.gid.global.interface_id);
	if (!slot || slot->superseded || reported_since(&key->peer.gid, table->time) ||
	    !ib_at_path_set_unpack(&table->paths, slot, &rec) ||
	    !ib_at_path_answers(&rec, key, &table->sgid))
		return NULL;
	answer = ib_at_path_alloc(&key->options, 1);
	if (!answer)
		return NULL;
	answer->entry.time = table->time;
	answer->entry.generation = table->generation;
	ib_at_path_set_record(answer, 0, &rec);
	return answer;
}

static unsigned int price(const struct ib_at_tables *tables)
{
	return ib_at_table_price(tables->port->info->size.value, tables->discount);
}

static bool is_paid_for(struct table *table)
{
	const struct ib_at_tables *tables = table->tables;

	if (tables->failures && jiffies - tables->failed_at < BACKOFF << (tables->failures - 1))
		return false;
	return paid_of_late(table) >= price(tables);
}

static void pay_towards(struct table *table)
{
	if (table->step == FETCHING)
		return;
	if (!paid_of_late(table))
		table->paid_since = jiffies;
	table->paid++;
}

/* The table or the size has just been asked for. */
static void park_anew(struct table *table)
{
	if (list_empty(&table->parked))
		table->park_limit = jiffies + msecs_to_jiffies(IB_AT_GIVE_UP_MS);
	table->park_until = table->park_limit;
	table->needs_scout = true;
	table->scout = NULL;
}

static void table_fetch(struct table *table)
{
	ib_at_stat_inc(IB_AT_STAT_TABLES);
	if (table->query.effort.for_service)
		ib_at_stat_inc(IB_AT_STAT_LS_TABLES);
	table->step = FETCHING;
	table->asked_at = jiffies;
	table->paid = 0;
	ib_at_sa_submit(&table->query);
}

static void take_as_scout(struct table *table, const struct ib_at_path_query *query)
{
	table->needs_scout = false;
	table->scout = query;
}

static unsigned long building_time(const struct table *table)
{
	return usecs_to_jiffies(ib_at_table_wait_us(table->tables->port->info->size.value));
}

/* The longest wait for the table that is to be expected. */
static unsigned long expected_wait(const struct table *table)
{
	return usecs_to_jiffies(ib_at_sa_round_trip_us(table->query.sa)) + building_time(table);
}

static bool is_parking(const struct table *table)
{
	return table->step != IDLE && time_before(jiffies, table->park_until);
}

static void release_soon(struct ib_at_tables *tables)
{
	mod_delayed_work(ib_at_wq, &tables->releaser, 0);
}

static void park_until_at_most(struct table *table, unsigned long time)
{
	if (!is_parking(table) || !time_before(time, table->park_until))
		return;
	table->park_until = time;
	release_soon(table->tables);
}

static void table_set_idle(struct table *table)
{
	table->step = IDLE;
	list_splice_tail_init(&table->unhurried, &table->parked);
	if (!list_empty(&table->parked))
		release_soon(table->tables);
}

/*
 * Answer the first parked query from the table if that has come, or else send it. If the
 * price has risen meanwhile, these sends make up the difference for the queries behind them.
 */
static void release_one(struct table *table)
{
	struct ib_at_port *port = table->tables->port;
	bool has_come = table->step == IDLE && is_young(table, rcu_dereference(port->state));
	struct ib_at_path_query *query;

	query = list_first_entry(&table->parked, struct ib_at_path_query, parked);
	list_del_init(&query->parked);
	query->path = has_come ? table_answer(table, &query->key) : NULL;
	query->from_table = query->path;
	if (query->from_table) {
		ib_at_shared_query_answer(&query->shared, &query->path->entry);
		return;
	}

	ib_at_sa_submit(&query->shared.query);
	if (table->needs_scout)
		take_as_scout(table, query);
	/* A table that was discarded has lost its key. */
	if (has_come || table_find(port, &query->key) != table)
		return;
	pay_towards(table);
	if (table->step != IDLE || !port->info->size.value || !is_paid_for(table))
		return;
	table_fetch(table);
	if (is_parking(table))
		park_anew(table);
}

static void releaser_work(struct work_struct *work)
{
	struct ib_at_tables *tables = container_of(to_delayed_work(work), struct ib_at_tables,
						   releaser);
	unsigned int left = IB_AT_BATCH;
	long next = LONG_MAX;
	struct table *table;

	rcu_read_lock();
	spin_lock_bh(&tables->port->lock);
	for_each_table(table, tables) {
		while (left && !list_empty(&table->parked) &&
		       (table->needs_scout || !is_parking(table))) {
			release_one(table);
			left--;
		}
		if (!list_empty(&table->parked))
			next = min_t(long, next,
				     left && is_parking(table) ? table->park_until - jiffies : 0);
	}
	if (next != LONG_MAX)
		queue_delayed_work(ib_at_wq, &tables->releaser, max(next, 0L));
	spin_unlock_bh(&tables->port->lock);
	rcu_read_unlock();
}

/* Fetch the table if it is paid for, first checking a price that may be out of date. */
static void table_consider(struct table *table, const struct ib_at_port_state *state,
			   bool for_service)
{
	const struct ib_at_sa_fact *size = &state->port->info->size;
	bool known = size->value && ib_at_fact_is_young(size, state, 4);

	if (!is_paid_for(table))
		return;
	table->query.effort.for_service = for_service;
	if (known)
		table_fetch(table);
	else if (ib_at_info_ask_size(state, for_service) && size->value)
		table->step = CHECKING_SIZE;
	park_anew(table);
}

void ib_at_tables_size_ended(struct ib_at_port *port)
{
	struct table *table;

	for_each_table(table, port->tables) {
		if (table->step != CHECKING_SIZE)
			continue;
		if (!port->info->size.value || !is_paid_for(table)) {
			table_set_idle(table);
			continue;
		}
		table_fetch(table);
		if (is_parking(table))
			park_anew(table);
		release_soon(port->tables);
	}
}

/*
 * The table that could save this query. Background requests may be any user's, and must not
 * be able to cause one. No table answers for a peer that was just reported.
 */
static struct table *table_for(const struct ib_at_path_query *query,
			       const struct ib_at_port_state *state)
{
	struct table *table;

	if (!query->shared.trusted || !ib_at_may_use_tables(state) ||
	    !fits_a_table(&query->key, &query->shared.sgid) ||
	    ib_at_sa_in_outage(state->port->sa) ||
	    reported_since(&query->key.peer.gid, jiffies - HZ))
		return NULL;
	table = table_find(state->port, &query->key) ?: table_claim(query, state);
	/* What a young table lacks, the next would lack too. */
	return table && !is_young(table, state) ? table : NULL;
}

/* Hold a new query back for its table. Returns false if the caller is to send it. */
bool ib_at_table_park(struct ib_at_path_query *query, const struct ib_at_port_state *state)
{
	struct table *table = table_for(query, state);

	if (!table)
		return false;
	if (table->step == IDLE)
		table_consider(table, state, query->shared.for_service);
	/* The scout is sent even so, or an observing service would foresee too few queries. */
	if (table->step != IDLE && query->patience == IB_AT_NO_HURRY && !table->needs_scout) {
		list_add_tail(&query->parked, &table->unhurried);
		return true;
	}
	/* If the table does not come, the asker must have as long again for its own query. */
	if (!is_parking(table) || table->needs_scout ||
	    2 * expected_wait(table) >= query->patience) {
		if (table->needs_scout)
			take_as_scout(table, query);
		pay_towards(table);
		return false;
	}
	if (time_before(jiffies + query->patience / 2, table->park_limit))
		table->park_limit = jiffies + query->patience / 2;
	if (list_empty(&table->parked))
		release_soon(table->tables);
	park_until_at_most(table, table->park_limit);
	list_add_tail(&query->parked, &table->parked);
	return true;
}

/* A query has ended, by whatever means. An answer of its own is newer than the table's. */
void ib_at_table_query_ended(struct ib_at_path_query *query)
{
	struct ib_at_path_key key = query->key;
	struct ib_at_path_slot *slot;
	struct table *table;

	list_del_init(&query->parked);
	for_each_table(table, query->shared.port->tables) {
		if (table->scout != query)
			continue;
		table->scout = NULL;
		park_until_at_most(table, jiffies + building_time(table));
	}
	if (!query->shared.answer || query->from_table || !fits_a_table(&key, &query->shared.sgid))
		return;
	key.options = query->path->options;
	table = table_find(query->shared.port, &key);
	slot = table ? ib_at_path_set_find(&table->paths, key.peer.gid.global.interface_id) : NULL;
	if (slot)
		slot->superseded = true;
}

/* Cache the table's path for @key, if that is newer than @cached. Returns whether it did. */
bool ib_at_table_recall(const struct ib_at_port_state *state, const struct ib_at_path_key *key,
			const struct ib_at_path *cached, bool trusted)
{
	struct ib_at_port *port = state->port;
	struct table *table = table_find(port, key);
	struct ib_at_path *answer;
	struct ib_at_peer *peer;

	if (!table || !table->paths.count || !READ_ONCE(ib_at_params.path_cache_max) ||
	    ib_at_generation_invalid(&state->gens, table->generation) ||
	    (cached && time_after_eq(cached->entry.time, table->time)))
		return false;
	answer = table_answer(table, key);
	peer = answer ? ib_at_peer_get(port, &key->peer) : NULL;
	if (peer) {
		ib_at_stat_inc(IB_AT_STAT_TABLE_HITS);
		ib_at_peer_learn(state, peer, answer, &table->sgid, trusted, true);
		ib_at_peer_put(port, peer);
	}
	kfree(answer);
	return peer;
}

/* Was @path, which answers @key, taken from the table that the port has now? */
bool ib_at_table_gave(struct ib_at_port *port, const struct ib_at_path_key *key,
		      const struct ib_at_path *path)
{
	struct table *table = table_find(port, key);
	const struct ib_at_path_slot *slot;

	slot = table ? ib_at_path_set_find(&table->paths, key->peer.gid.global.interface_id) : NULL;
	return slot && !slot->superseded && path->entry.time == table->time;
}

/* The key and the GID stay as they are while the query is submitted. */
static void table_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	const struct table *table = container_of(query, struct table, query);

	ib_at_path_query_fill(mad, &table->key, &table->sgid);
}

static void table_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct table *table = container_of(query, struct table, query);
	struct ib_at_tables *tables = table->tables;
	struct ib_at_path_set paths = {};

	if (!reply->reason && reply->left <= TABLE_SIZE_MAX &&
	    ib_at_port_confirm_gid(tables->port, table->key.peer.gid_index, &table->sgid))
		ib_at_path_set_read(&paths, reply, &table->sgid);

	spin_lock_bh(&tables->port->lock);
	if (table->discarded) {
		table->discarded = false;
		table->key = (struct ib_at_path_key){};
	} else if (paths.count) {
		ib_at_stat_add(IB_AT_STAT_TABLE_ENTRIES, (long)paths.count - table->paths.count);
		swap(table->paths, paths);
		table->time = table->asked_at;
		table->generation = reply->generation;
		tables->failures = 0;
	} else {
		ib_at_stat_inc(IB_AT_STAT_TABLE_FALLBACKS);
		tables->failures = min(tables->failures + 1, BACKOFF_DOUBLINGS + 1U);
		tables->failed_at = jiffies;
	}
	table_set_idle(table);
	spin_unlock_bh(&tables->port->lock);
	ib_at_path_set_clear(&paths);
}

static const struct ib_at_sa_query_ops table_ops = {
	.fill = table_fill,
	.done = table_done,
	.record_size = IB_AT_PATH_REC_SIZE,
};

/* No path that the SA was asked for before now is used for these. */
void ib_at_tables_drop(struct ib_at_port *port, const struct ib_at_cache_filter *filter)
{
	struct table *table;

	if (filter->peer) {
		WRITE_ONCE(*report_slot(filter->peer), jiffies ?: -1UL);
		return;
	}
	for_each_table(table, port->tables) {
		spin_lock_bh(&port->lock);
		if (!filter->net || filter->net == table->key.peer.net) {
			paths_clear(table);
			table->paid = 0;
			table->discarded = table->step == FETCHING;
			if (!table->discarded)
				table->key = (struct ib_at_path_key){};
			table->park_until = jiffies;
			port->tables->failures = 0;
			if (!list_empty(&table->parked))
				release_soon(port->tables);
		}
		spin_unlock_bh(&port->lock);
	}
}

/* To be freed with kfree(), after ib_at_tables_stop() and the end of the port's SA client. */
struct ib_at_tables *ib_at_tables_create(struct ib_at_port *port)
{
	struct ib_at_tables *tables = kzalloc(sizeof(*tables), GFP_KERNEL);
	struct table *table;

	if (!tables)
		return NULL;
	tables->port = port;
	tables->discount = get_random_u32();
	INIT_DELAYED_WORK(&tables->releaser, releaser_work);
	for_each_table(table, tables) {
		table->tables = tables;
		INIT_LIST_HEAD(&table->parked);
		INIT_LIST_HEAD(&table->unhurried);
		ib_at_sa_query_init(&table->query, port->sa, &table_ops);
		table->query.effort.class = IB_AT_SA_OPTIONAL;
		table->query.effort.max_gap_ms = IB_AT_GIVE_UP_MS;
	}
	return tables;
}

/* Once the port's queries have ended, and its size is no longer asked for. Sleeps. */
void ib_at_tables_stop(struct ib_at_tables *tables)
{
	struct table *table;

	ib_at_tables_drop(tables->port, &(struct ib_at_cache_filter){});
	for_each_table(table, tables)
		ib_at_sa_cancel(&table->query);
	cancel_delayed_work_sync(&tables->releaser);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The cache and its policy against a plain model of the "Path freshness" table,
 * under random requests, replies, events, reports and clock steps. The model
 * has flags where the cache has gens, and a clock that cannot wrap.
 */

#include <linux/module.h>
#include <linux/prandom.h>

#include "core/stats.h"
#include "sa/cache.h"
#include "support.h"

#define PORTS	2
#define PEERS	3
/* A plain question, and one that differs from it in each other field of the key. */
#define KINDS	9
#define KEYS	(PORTS * PEERS * KINDS)
#define STEPS	15000

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of the cache's property test (1)");

enum row {
	YOUNG, REFRESH_DUE, EXPIRED, DOUBTED, GRACE_OVER, QUESTION_IGNORED, VOIDED,
	VOIDED_IN_FLIGHT, REPORTED, NO_PATH, NO_PATH_EXPIRED, EVICTED, ABSENT, ROWS
};

static const struct {
	const char *name;
	enum ib_at_freshness freshness;
} table[ROWS] = {
	[YOUNG] = { "young", IB_AT_YOUNG },
	[REFRESH_DUE] = { "due for a refresh", IB_AT_REFRESH_DUE },
	[EXPIRED] = { "expired", IB_AT_EXPIRED },
	[DOUBTED] = { "from before a new SM", IB_AT_EXPIRED },
	[GRACE_OVER] = { "the SA is silent for too long", IB_AT_INVALID },
	[QUESTION_IGNORED] = { "the SA ignores this question for too long", IB_AT_INVALID },
	[VOIDED] = { "from before a local change", IB_AT_INVALID },
	[VOIDED_IN_FLIGHT] = { "in flight across a local change", IB_AT_INVALID },
	[REPORTED] = { "reported or flushed", IB_AT_INVALID },
	[NO_PATH] = { "the SA has just said no path", IB_AT_YOUNG },
	[NO_PATH_EXPIRED] = { "the SA said no path earlier", IB_AT_INVALID },
	[EVICTED] = { "evicted", IB_AT_INVALID },
	[ABSENT] = { "never stored", IB_AT_INVALID },
};

/* What has happened to a port since a query left it. */
struct history {
	bool new_sm;
	bool local_change;
};

struct slot {
	struct ib_at_key key;
	/* The stored answer. A path is a serial number, and 0 is "no path". */
	bool stored, void_on_arrival;
	enum row why_missing;
	u64 path, stored_at, asked_at;
	struct history history;
	/* The query in flight. */
	bool in_flight;
	u32 generation;
	struct history flight;
};

struct world {
	struct kunit *test;
	struct rnd_state random;
	struct ib_at_cache cache;
	struct ib_at_lifetimes lifetimes;
	struct ib_at_generations gens[PORTS];
	u64 silent_since[PORTS];
	struct slot slots[KEYS];
	unsigned int max, step, reached[ROWS];
	unsigned long jiffies_at_zero;
	u64 now, serial;
};

static u32 below(struct world *world, u32 limit)
{
	return prandom_u32_state(&world->random) % limit;
}

static unsigned long world_jiffies(const struct world *world)
{
	return world->jiffies_at_zero + world->now;
}

static bool passed(const struct world *world, u64 since, unsigned int seconds)
{
	return world->now >= since + (u64)seconds * HZ;
}

static struct ib_at_key key_of(unsigned int index)
{
	unsigned int kind = index % KINDS;

	return (struct ib_at_key){
		.peer.global.interface_id = cpu_to_be64(1 + index / KINDS % PEERS),
		.port = 1 + index / KINDS / PEERS,
		.net = 1 + (kind == 1),
		.service_id = cpu_to_be64(kind == 2),
		.pkey = kind == 3,
		.qos_class = kind == 4,
		.gid_index = kind == 5,
		.traffic_class = kind == 6,
		.num_paths = kind == 7,
		.flags = kind == 8,
	};
}

/* Half the time one of a few, so that answers are used while they are young. */
static struct slot *any_slot(struct world *world)
{
	return &world->slots[below(world, below(world, 2) ? KEYS : 3)];
}

static enum row model_row(const struct world *world, const struct slot *slot)
{
	u64 silent_since = world->silent_since[slot->key.port - 1] ?: world->now;
	const struct ib_at_lifetimes *life = &world->lifetimes;
	bool expired = passed(world, slot->stored_at, life->ttl);

	if (!slot->stored)
		return slot->why_missing;
	if (slot->history.local_change)
		return slot->void_on_arrival ? VOIDED_IN_FLIGHT : VOIDED;
	if (!slot->path)
		return expired || slot->history.new_sm || passed(world, slot->stored_at, 1) ?
		       NO_PATH_EXPIRED : NO_PATH;
	if (!expired && !slot->history.new_sm)
		return passed(world, slot->stored_at, life->refresh) ? REFRESH_DUE : YOUNG;
	if (passed(world, silent_since, life->grace))
		return GRACE_OVER;
	if (slot->asked_at && passed(world, slot->asked_at, life->grace))
		return QUESTION_IGNORED;
	return expired ? EXPIRED : DOUBTED;
}

static void request(struct world *world)
{
	struct slot *slot = any_slot(world);
	unsigned int port = slot->key.port - 1;
	u64 *silent_since = &world->silent_since[port], path = 0;
	enum ib_at_freshness freshness = IB_AT_INVALID;
	enum row row = model_row(world, slot);
	struct ib_at_answer *entry;

	rcu_read_lock();
	entry = ib_at_cache_find(&world->cache, &slot->key);
	if (entry) {
		freshness = ib_at_freshness(entry, &world->lifetimes, &world->gens[port],
					    *silent_since ? world->now - *silent_since : 0,
					    world_jiffies(world));
		path = entry->count ? entry->items[0] : 0;
		/* As a look-up marks the entry that it is to replace. */
		if (freshness != IB_AT_YOUNG && !slot->asked_at && world_jiffies(world)) {
			entry->asked_at = world_jiffies(world);
			slot->asked_at = world->now;
		}
	}
	rcu_read_unlock();

	KUNIT_ASSERT_EQ_MSG(world->test, freshness, table[row].freshness, "seed %u, step %u: %s",
			    seed, world->step, table[row].name);
	if (freshness != IB_AT_INVALID)
		KUNIT_ASSERT_EQ(world->test, path, slot->path);
	world->reached[row]++;

	if (freshness == IB_AT_YOUNG || slot->in_flight)
		return;
	slot->in_flight = true;
	slot->generation = world->gens[port].latest;
	slot->flight = (struct history){};
	*silent_since = *silent_since ?: world->now;
}

static unsigned int model_count(const struct world *world)
{
	unsigned int i, count = 0;

	for (i = 0; i < KEYS; i++)
		count += world->slots[i].stored;
	return count;
}

/* Not by ib_at_cache_find(), which would change what is evicted next. */
static bool cache_holds(struct ib_at_cache *cache, const struct ib_at_key *key)
{
	struct ib_at_answer *entry;

	list_for_each_entry(entry, &cache->clock, clock)
		if (!memcmp(&entry->key, key, sizeof(*key)))
			return true;
	return false;
}

/* The cache chooses its victims, but not their number. */
static void learn_evictions(struct world *world)
{
	unsigned int room = min(model_count(world), world->max);
	struct slot *slot;

	KUNIT_ASSERT_EQ(world->test, world->cache.count, room);
	if (model_count(world) == room)
		return;
	for (slot = world->slots; slot < world->slots + KEYS; slot++) {
		if (slot->stored && !cache_holds(&world->cache, &slot->key)) {
			slot->stored = false;
			slot->why_missing = EVICTED;
		}
	}
	KUNIT_ASSERT_EQ(world->test, model_count(world), room);
}

static void reply(struct world *world)
{
	struct slot *slot = any_slot(world);
	struct ib_at_answer *answer;

	if (!slot->in_flight)
		return;
	slot->in_flight = false;
	slot->stored = true;
	slot->path = below(world, 6) ? ++world->serial : 0;
	slot->stored_at = world->now;
	slot->asked_at = 0;
	slot->history = slot->flight;
	slot->void_on_arrival = slot->flight.local_change;
	world->silent_since[slot->key.port - 1] = 0;

	answer = ib_at_answer_alloc(1, sizeof(u64));
	KUNIT_ASSERT_NOT_NULL(world->test, answer);
	answer->key = slot->key;
	answer->time = world_jiffies(world);
	answer->generation = slot->generation;
	answer->count = !!slot->path;
	answer->items[0] = slot->path;
	ib_at_cache_store(&world->cache, answer, sizeof(u64), world->max);
	kfree(answer);
	learn_evictions(world);
}

/* Nothing is dropped, so the gens alone must keep old answers from being served. */
static void port_event(struct world *world)
{
	unsigned int port = below(world, PORTS);
	struct ib_at_generations *gens = &world->gens[port];
	bool local = !below(world, 3);
	struct slot *slot;

	gens->latest++;
	if (local)
		gens->valid_from = gens->latest;
	for (slot = world->slots; slot < world->slots + KEYS; slot++) {
		if (slot->key.port != port + 1)
			continue;
		slot->history.local_change |= local;
		slot->flight.local_change |= local;
		slot->history.new_sm |= !local;
		slot->flight.new_sm |= !local;
	}
}

/* A failure report names a peer; a flush may not. */
static void report(struct world *world)
{
	const struct ib_at_key *key = &any_slot(world)->key;
	struct ib_at_cache_filter filter = {
		.net = below(world, 2) ? key->net : 0,
		.port = below(world, 2) ? key->port : 0,
		.peer = below(world, 8) ? &key->peer : NULL,
	};
	unsigned int dropped = 0;
	struct slot *slot;

	for (slot = world->slots; slot < world->slots + KEYS; slot++) {
		if ((filter.net && slot->key.net != key->net) ||
		    (filter.port && slot->key.port != key->port) ||
		    (filter.peer && memcmp(&slot->key.peer, &key->peer, sizeof(key->peer))))
			continue;
		/* Look-ups keep such a reply from the cache, which cannot tell by itself. */
		slot->in_flight = false;
		dropped += slot->stored;
		slot->stored = false;
		slot->why_missing = REPORTED;
	}
	KUNIT_ASSERT_EQ(world->test, ib_at_cache_drop(&world->cache, &filter), dropped);
}

static void resize(struct world *world)
{
	world->max = below(world, 4) ? KEYS : below(world, KEYS / 2);
	ib_at_cache_shrink(&world->cache, world->max);
	learn_evictions(world);
}

/* Often to the very jiffy at which some answer's row changes, or the one before. */
static void tick(struct world *world)
{
	const struct ib_at_lifetimes *life = &world->lifetimes;
	const struct slot *slot = any_slot(world);
	const u64 edges[] = {
		slot->stored_at + HZ,
		slot->stored_at + life->refresh * HZ,
		slot->stored_at + life->ttl * HZ,
		slot->asked_at + life->grace * HZ,
		world->silent_since[slot->key.port - 1] + life->grace * HZ,
	};
	u64 edge = edges[below(world, below(world, 4) ? 2 : ARRAY_SIZE(edges))];

	world->now = max(edge, world->now + 2) - below(world, 2);
}

static void run(struct kunit *test, struct ib_at_lifetimes lifetimes, u64 wrap_at)
{
	struct world *world = test->priv;
	unsigned int i;

	world->lifetimes = lifetimes;
	world->jiffies_at_zero = -wrap_at;
	for (world->step = 0; world->step < STEPS; world->step++) {
		u32 dice = below(world, 400);

		if (dice < 1)
			resize(world);
		else if (dice < 3)
			report(world);
		else if (dice < 8)
			port_event(world);
		else if (dice < 40)
			tick(world);
		else if (dice < 120)
			reply(world);
		else
			request(world);
		cond_resched();
	}
	KUNIT_EXPECT_GT_MSG(test, world->now, wrap_at, "jiffies never wrapped");
	for (i = 0; i < PORTS; i++)
		KUNIT_EXPECT_LT_MSG(test, world->gens[i].latest, STEPS, "gens never wrapped");
}

static void run_through_every_row(struct kunit *test, struct ib_at_lifetimes lifetimes)
{
	struct world *world = test->priv;
	int row;

	run(test, lifetimes, lifetimes.grace * HZ);
	for (row = 0; row < ROWS; row++)
		KUNIT_EXPECT_GT_MSG(test, world->reached[row], 0, "%s", table[row].name);
}

static void model_with_default_lifetimes(struct kunit *test)
{
	run_through_every_row(test, (struct ib_at_lifetimes){ 5, 60, 600 });
}

static void model_with_short_lifetimes(struct kunit *test)
{
	run_through_every_row(test, (struct ib_at_lifetimes){ 1, 3, 10 });
}

static void model_with_refresh_after_expiry(struct kunit *test)
{
	run(test, (struct ib_at_lifetimes){ 5, 2, 1 }, 20 * HZ);
}

static void model_with_no_lifetimes(struct kunit *test)
{
	run(test, (struct ib_at_lifetimes){}, 20 * HZ);
}

static void eviction_spares_what_is_used(struct kunit *test)
{
	struct ib_at_answer *answer = test_alloc(test, sizeof(*answer));
	struct world *world = test->priv;
	unsigned int i, found = 0;

	for (i = 0; i < KEYS; i++) {
		answer->key = world->slots[i].key;
		ib_at_cache_store(&world->cache, answer, 0, 4);
		rcu_read_lock();
		found += !!ib_at_cache_find(&world->cache, &world->slots[0].key);
		rcu_read_unlock();
	}
	KUNIT_EXPECT_EQ(test, found, KEYS);
	KUNIT_EXPECT_EQ(test, world->cache.count, 4);
}

/* Takes one entry in each call of the walk, as a nearly full netlink message would. */
static int visit_one(const struct ib_at_answer *answer, void *context)
{
	struct world *world = context;

	if (world->step++ % 2)
		return -EMSGSIZE;
	world->slots[answer->generation].path++;
	return 0;
}

static void a_walk_resumes_where_it_stopped(struct kunit *test)
{
	struct ib_at_answer *answer = test_alloc(test, sizeof(*answer));
	struct world *world = test->priv;
	unsigned long position[2] = {};
	unsigned int i;

	for (i = 0; i < KEYS; i++) {
		answer->key = world->slots[i].key;
		answer->generation = i;
		ib_at_cache_store(&world->cache, answer, 0, KEYS);
	}
	for (i = 0; i < 2 * KEYS; i++)
		ib_at_cache_walk(&world->cache, position, visit_one, world);
	for (i = 0; i < KEYS; i++)
		KUNIT_EXPECT_EQ(test, world->slots[i].path, 1);
}

static int case_init(struct kunit *test)
{
	struct world *world = kunit_kzalloc(test, sizeof(*world), GFP_KERNEL);
	unsigned int i;

	if (!world || ib_at_cache_init(&world->cache, IB_AT_STAT_PATH_CACHE))
		return -ENOMEM;
	world->test = test;
	world->max = KEYS;
	world->now = 1;
	prandom_seed_state(&world->random, seed);
	for (i = 0; i < PORTS; i++)
		world->gens[i] = (struct ib_at_generations){ U32_MAX - 20, U32_MAX - 20 };
	for (i = 0; i < KEYS; i++)
		world->slots[i] = (struct slot){ .key = key_of(i), .why_missing = ABSENT };
	test->priv = world;
	return 0;
}

static void case_exit(struct kunit *test)
{
	struct world *world = test->priv;

	if (world)
		ib_at_cache_destroy(&world->cache);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(model_with_default_lifetimes),
	KUNIT_CASE(model_with_short_lifetimes),
	KUNIT_CASE(model_with_refresh_after_expiry),
	KUNIT_CASE(model_with_no_lifetimes),
	KUNIT_CASE(eviction_spares_what_is_used),
	KUNIT_CASE(a_walk_resumes_where_it_stopped),
	{}
};

IB_AT_SUITE(cache, .init = case_init, .exit = case_exit);

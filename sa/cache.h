/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_CACHE_H
#define IB_AT_SA_CACHE_H

#include <linux/hashtable.h>
#include <linux/rhashtable-types.h>

#include "host/port.h"

/* How long "there is none" is believed. */
#define IB_AT_NEGATIVE_TTL HZ

/**
 * struct ib_at_key - everything that was asked of the SA; it has no padding
 * @peer: the DGID, or the IP address of an ATS look-up by address
 * @service_id: with %IB_AT_HAS_SERVICE_ID, else zero
 * @net: the namespace's cookie, so that none can see what another has asked
 * @port: the port's ID
 * @pkey: the partition
 * @qos_class: with %IB_AT_HAS_QOS_CLASS, else zero
 * @gid_index: the SGID. A new GID there invalidates the entry.
 * @traffic_class: with %IB_AT_HAS_TRAFFIC_CLASS, else zero
 * @num_paths: for a path
 * @flags: the %IB_AT_HAS_SERVICE_ID family, then the least MTU, then the kind
 */
struct ib_at_key {
	union ib_gid peer;
	__be64 service_id;
	u32 net;
	u32 port;
	u16 pkey;
	u16 qos_class;
	u8 gid_index;
	u8 traffic_class;
	u8 num_paths;
	u8 flags;
};

#define IB_AT_KEY_HAS	GENMASK(2, 0)
#define IB_AT_KEY_MTU	GENMASK(5, 3)
#define IB_AT_KEY_KIND	GENMASK(7, 6)

enum ib_at_key_kind {
	IB_AT_KEY_PATH,
	IB_AT_KEY_ATS_BY_IP,
	IB_AT_KEY_ATS_BY_GID,
};

/**
 * struct ib_at_answer - what the SA said; an entry with one path fits 192 bytes
 * @hash: in the cache's table
 * @key: the question
 * @by_peer: in the cache's index
 * @clock: in the cache's eviction order
 * @rcu: once out of the cache
 * @time: when the answer came
 * @asked_at: when a newer one was first asked for, or 0
 * @generation: the port's generation when the query left
 * @count: how many items; 0 if the SA had none
 * @used: it has served since eviction last passed
 * @refreshing: a newer answer is being asked for
 * @items: paths or ATS entries
 */
struct ib_at_answer {
	struct rhash_head hash;
	struct ib_at_key key;
	struct hlist_node by_peer;
	union {
		struct list_head clock;
		struct rcu_head rcu;
	};
	unsigned long time;
	unsigned long asked_at;
	u32 generation;
	u16 count;
	bool used;
	bool refreshing;
	u64 items[];
};

/**
 * struct ib_at_lifetimes - a cache's policy, in seconds
 * @refresh: from this age on, use starts a refresh
 * @ttl: from this age on, an entry serves only while the SA is silent
 * @grace: the longest such silence
 */
struct ib_at_lifetimes {
	unsigned int refresh;
	unsigned int ttl;
	unsigned int grace;
};

enum ib_at_freshness {
	IB_AT_YOUNG,
	IB_AT_REFRESH_DUE,
	IB_AT_EXPIRED,
	IB_AT_INVALID,
};

/**
 * struct ib_at_cache - answers of the SA, read under RCU
 * @table: by key
 * @stats: its first counter
 * @lock: guards changes to @table, and all below
 * @count: its entries
 * @clock: eviction's order, next victim first
 * @by_peer: by ib_at_peer_key()
 */
struct ib_at_cache {
	struct rhashtable table;
	unsigned int stats;
	spinlock_t lock;	/* taken with softirqs off */
	unsigned int count;
	struct list_head clock;
	DECLARE_HASHTABLE(by_peer, 12);
};

/* Which entries to drop. Zero or NULL matches any. */
struct ib_at_cache_filter {
	u32 net;
	u32 port;
	const union ib_gid *peer;
};

static inline u32 ib_at_net_key(const struct net *net)
{
	return lower_32_bits(net->net_cookie);
}

/* What an index by peer hashes. */
static inline u64 ib_at_peer_key(const union ib_gid *peer)
{
	return be64_to_cpu(peer->global.interface_id);
}

/* jhash would take a third of a warm hit's time. */
static inline u32 ib_at_key_hash(const void *key, u32 len, u32 seed)
{
	const u64 *word = key;
	u64 hash = seed;

#define MIX(i) ({ hash = (hash ^ word[i]) * GOLDEN_RATIO_64; hash ^= hash >> 32; })
	MIX(0);
	MIX(1);
	MIX(2);
	MIX(3);
	MIX(4);
#undef MIX
	return hash;
}

static inline bool ib_at_key_equal(const struct ib_at_key *a, const struct ib_at_key *b)
{
	const u64 *x = (const u64 *)a, *y = (const u64 *)b;

	return !((x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3]) | (x[4] ^ y[4]));
}

static_assert(sizeof(struct ib_at_key) == 5 * sizeof(u64));

/* The table of "Path freshness" in the manual. @silence is in jiffies. */
static inline enum ib_at_freshness ib_at_freshness(const struct ib_at_answer *answer,
						   const struct ib_at_lifetimes *lifetimes,
						   const struct ib_at_generations *gens,
						   unsigned long silence, unsigned long now)
{
	unsigned long age = now - answer->time, asked_at;

	if (answer->generation == gens->latest && age < (unsigned long)lifetimes->ttl * HZ) {
		if (!answer->count)
			return age < IB_AT_NEGATIVE_TTL ? IB_AT_YOUNG : IB_AT_INVALID;
		return age < (unsigned long)lifetimes->refresh * HZ ? IB_AT_YOUNG :
								      IB_AT_REFRESH_DUE;
	}
	if (!answer->count || ib_at_generation_invalid(gens, answer->generation))
		return IB_AT_INVALID;

	/* An SA that answers everything but this question is silent too. */
	asked_at = READ_ONCE(answer->asked_at);
	if (asked_at)
		silence = max_t(long, silence, now - asked_at);
	return silence < (unsigned long)lifetimes->grace * HZ ? IB_AT_EXPIRED : IB_AT_INVALID;
}

bool ib_at_filter_matches(const struct ib_at_cache_filter *filter, const struct ib_at_key *key);

struct ib_at_answer *ib_at_answer_alloc(unsigned int count, size_t item_size);
struct ib_at_answer *ib_at_cache_find(struct ib_at_cache *cache, const struct ib_at_key *key);
bool ib_at_cache_has_spare_room(struct ib_at_cache *cache, const struct ib_at_key *key,
				unsigned int max);
void ib_at_cache_store(struct ib_at_cache *cache, const struct ib_at_answer *answer,
		       size_t item_size, unsigned int max);
void ib_at_cache_shrink(struct ib_at_cache *cache, unsigned int max);
unsigned int ib_at_cache_drop(struct ib_at_cache *cache, const struct ib_at_cache_filter *filter);
int ib_at_cache_walk(struct ib_at_cache *cache, unsigned long position[2],
		     int (*visit)(const struct ib_at_answer *answer, void *context), void *context);
int ib_at_cache_init(struct ib_at_cache *cache, unsigned int stats);
void ib_at_cache_destroy(struct ib_at_cache *cache);

#endif

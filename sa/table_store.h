/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_TABLE_STORE_H
#define IB_AT_SA_TABLE_STORE_H

#include "sa/path_set.h"
#include "sa/shared_query.h"
#include "sa/survey.h"

/**
 * struct ib_at_path_table - the paths that differ only in their peer; under the query lock
 * @query: for the table or the survey; referenced until it is @dropped and has no members
 * @port: their port, which is there until then
 * @key: their key, with no peer
 * @sgid: their local GID
 * @node: in the index by key
 * @lru: in its port's list of living or of dropped tables
 * @members: the shared queries that it could answer
 * @member_count: their number
 * @unsettled: how many, from the first, are yet to follow @parking and @dropped
 * @rent: the single queries that it could have saved since @rent_since
 * @rent_since: less than path_ttl_s before the latest of them
 * @survey: what it costs
 * @step: what @query asks, an &enum ib_at_survey_step; %IB_AT_SURVEY_WAIT if idle
 * @lid: for which LID, in the survey
 * @asked_at: when
 * @parking: queued members are held back
 * @park_until: but no longer than this
 * @failures: since the latest success
 * @failed_at: the time of the latest
 * @paths: what the SA gave
 * @time: when it was asked for those
 * @generation: the port's generation then
 * @used: how many of them have saved a query
 * @invalidated: it is about to be dropped
 * @dropped: it can no longer be found
 */
struct ib_at_path_table {
	struct ib_at_sa_query query;
	struct ib_at_port *port;
	struct ib_at_key key;
	union ib_gid sgid;
	struct hlist_node node;
	struct list_head lru;
	struct list_head members;
	unsigned int member_count;
	unsigned int unsettled;
	unsigned int rent;
	unsigned long rent_since;
	struct ib_at_survey survey;
	u8 step;
	u16 lid;
	unsigned long asked_at;
	bool parking;
	unsigned long park_until;
	unsigned int failures;
	unsigned long failed_at;
	struct ib_at_path_set paths;
	unsigned long time;
	u32 generation;
	unsigned int used;
	bool invalidated;
	bool dropped;
};

/**
 * struct ib_at_tables - one port's tables; under its query lock
 * @port: the port
 * @lru: the least lately used first
 * @dropped: those that are still letting their members go
 * @count: the length of @lru
 * @path_count: their paths
 * @settler: ends parking when its time is up, and settles long lists of members
 * @by_key: the index
 */
struct ib_at_tables {
	struct ib_at_port *port;
	struct list_head lru;
	struct list_head dropped;
	unsigned int count;
	unsigned int path_count;
	struct delayed_work settler;
	DECLARE_HASHTABLE(by_key, 7);
};

/* A table holds one path to each port of this subnet. */
static inline bool ib_at_fits_a_table(const struct ib_at_key *key, const union ib_gid *sgid)
{
	return key->num_paths == 1 && key->peer.global.subnet_prefix == sgid->global.subnet_prefix;
}

/* These are under the query lock. */
bool ib_at_reported_since(const union ib_gid *peer, unsigned long time);
struct ib_at_path_table *ib_at_table_find(struct ib_at_port *port, const struct ib_at_key *key);
void ib_at_member_park(struct ib_at_shared_query *shared);
void ib_at_member_unpark(struct ib_at_shared_query *shared);
void ib_at_member_remove(struct ib_at_shared_query *shared);
void ib_at_table_park(struct ib_at_path_table *table, unsigned long until);
void ib_at_table_unpark(struct ib_at_path_table *table);
bool ib_at_table_is_young(const struct ib_at_path_table *table);
struct ib_at_answer *ib_at_table_answer(struct ib_at_path_table *table,
					const struct ib_at_key *key, bool trusted);
void ib_at_table_keep(struct ib_at_path_table *table, struct ib_at_path_set *paths, u32 generation);
struct ib_at_path_table *ib_at_table_create(struct ib_at_port *port, const struct ib_at_key *key,
					    const union ib_gid *sgid,
					    const struct ib_at_sa_query_ops *ops);
bool ib_at_path_table_recall(const struct ib_at_question *question, bool trusted);
bool ib_at_path_table_has(const struct ib_at_question *question);

void ib_at_tables_invalidate(struct ib_at_port *port, const struct ib_at_cache_filter *filter);
struct ib_at_tables *ib_at_tables_create(struct ib_at_port *port);
void ib_at_tables_destroy(struct ib_at_tables *tables);

#endif

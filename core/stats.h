/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_STATS_H
#define IB_AT_STATS_H

#include <linux/percpu.h>

#include "ib_addr.h"

enum ib_at_cache_id {
	IB_AT_PATH_CACHE,
	IB_AT_ATS_CACHE,
	IB_AT_NODE_CACHE,
	IB_AT_CACHES
};

enum ib_at_cache_stat {
	IB_AT_CACHE_ENTRIES,
	IB_AT_CACHE_HITS,
	IB_AT_CACHE_MISSES,
	IB_AT_CACHE_MERGED,
	IB_AT_CACHE_REFRESHES,
	IB_AT_CACHE_STALE,
	IB_AT_CACHE_EVICTIONS,
	IB_AT_CACHE_STAT_COUNT
};

enum ib_at_stat {
	/* Each port counts these for itself. The host's slots hold what departed ports had. */
	IB_AT_STAT_SA_SENDS,
	IB_AT_STAT_SA_RESENDS,
	IB_AT_STAT_PROBES_UNANSWERED,
	IB_AT_STAT_REQUESTS,
	IB_AT_STAT_PENDING,
	IB_AT_STAT_CANCELLED,
	IB_AT_STAT_REPORTS,
	IB_AT_STAT_SA_REPLIES,
	IB_AT_STAT_SA_BUSY,
	IB_AT_STAT_SA_FOREIGN,
	IB_AT_STAT_TABLES,
	IB_AT_STAT_TABLE_FALLBACKS,
	IB_AT_STAT_ATS_SETS,
	IB_AT_STAT_ATS_DELETES,
	IB_AT_STAT_LS_PATHS,
	IB_AT_STAT_LS_ADDRESSES,
	IB_AT_STAT_LS_BACK_ONE_WAY,
	IB_AT_STAT_LS_BACK_UNKNOWN,
	IB_AT_STAT_LS_BACK_PORT,
	IB_AT_STAT_LS_BACK_MEMORY,
	IB_AT_STAT_LS_BACK_TIMEOUT,
	IB_AT_STAT_LS_BACK_FAILED,
	IB_AT_STAT_LS_BACK_STOPPING,
	IB_AT_STAT_LS_BACK_BUSY,
	IB_AT_STAT_SA_POSTED,
	IB_AT_STAT_PROBES,
	IB_AT_STAT_PROBES_LATE,
	IB_AT_STAT_SOLICITS,
	IB_AT_STAT_INFO_QUERIES,
	IB_AT_STAT_TABLE_ENTRIES,
	IB_AT_STAT_TABLE_HITS,
	IB_AT_STAT_LS_ONE_WAY,
	IB_AT_STAT_NEIGHBOUR_FAILURES,
	IB_AT_STAT_LS_QUERIES,
	IB_AT_STAT_LS_WOULD_ANSWER,
	IB_AT_STAT_LS_SA_SENDS,
	IB_AT_STAT_LS_TABLES,
	IB_AT_STAT_AUDITS,
	IB_AT_STAT_AUDITS_DIFFERED,
	IB_AT_STAT_AUDIT_QUERIES,
	/* Each cache has one run of enum ib_at_cache_stat. */
	IB_AT_STAT_CACHES,
	/* One for each reason. */
	IB_AT_STAT_FAILED = IB_AT_STAT_CACHES + IB_AT_CACHES * IB_AT_CACHE_STAT_COUNT,
	IB_AT_STAT_COUNT = IB_AT_STAT_FAILED + IB_AT_REASON_COUNT
};

#define IB_AT_PORT_STAT_COUNT	(IB_AT_STAT_PROBES_UNANSWERED + 1)
#define IB_AT_STAT_NAME_SIZE	48

DECLARE_PER_CPU(unsigned long, ib_at_stats[IB_AT_STAT_COUNT]);

static inline unsigned int ib_at_cache_stat(enum ib_at_cache_id id, enum ib_at_cache_stat stat)
{
	return IB_AT_STAT_CACHES + id * IB_AT_CACHE_STAT_COUNT + stat;
}

static inline void ib_at_stat_inc(unsigned int stat)
{
	this_cpu_inc(ib_at_stats[stat]);
}

static inline void ib_at_stat_dec(unsigned int stat)
{
	this_cpu_dec(ib_at_stats[stat]);
}

static inline void ib_at_stat_add(unsigned int stat, long change)
{
	this_cpu_add(ib_at_stats[stat], change);
}

unsigned long ib_at_stat_read(unsigned int stat);
bool ib_at_stat_name(unsigned int stat, char name[IB_AT_STAT_NAME_SIZE]);

#endif

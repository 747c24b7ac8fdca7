// SPDX-License-Identifier: GPL-2.0
/* Counters. Scripts rely on their names. */

#include "core/error.h"
#include "core/stats.h"

DEFINE_PER_CPU(unsigned long, ib_at_stats[IB_AT_STAT_COUNT]);

static const char * const names[IB_AT_STAT_CACHES] = {
	[IB_AT_STAT_REQUESTS] = "requests",
	[IB_AT_STAT_PENDING] = "pending",
	[IB_AT_STAT_CANCELLED] = "cancelled",
	[IB_AT_STAT_REPORTS] = "failure_reports",
	[IB_AT_STAT_SA_SENDS] = "sa_sends",
	[IB_AT_STAT_SA_RESENDS] = "sa_resends",
	[IB_AT_STAT_SA_REPLIES] = "sa_replies",
	[IB_AT_STAT_SA_BUSY] = "sa_busy",
	[IB_AT_STAT_SA_FOREIGN] = "sa_foreign_replies",
	[IB_AT_STAT_TABLES] = "path_batches",
	[IB_AT_STAT_TABLE_FALLBACKS] = "path_batch_fallbacks",
	[IB_AT_STAT_ATS_SETS] = "ats_sets",
	[IB_AT_STAT_ATS_DELETES] = "ats_deletes",
	[IB_AT_STAT_LS_PATHS] = "service_paths",
	[IB_AT_STAT_LS_ADDRESSES] = "service_addresses",
	[IB_AT_STAT_LS_BACK_ONE_WAY] = "service_back_one_way",
	[IB_AT_STAT_LS_BACK_UNKNOWN] = "service_back_unknown",
	[IB_AT_STAT_LS_BACK_PORT] = "service_back_port",
	[IB_AT_STAT_LS_BACK_MEMORY] = "service_back_memory",
	[IB_AT_STAT_LS_BACK_TIMEOUT] = "service_back_timeout",
	[IB_AT_STAT_LS_BACK_FAILED] = "service_back_failed",
	[IB_AT_STAT_LS_BACK_STOPPING] = "service_back_stopping",
	[IB_AT_STAT_LS_BACK_BUSY] = "service_back_busy",
	[IB_AT_STAT_SA_POSTED] = "sa_posted",
	[IB_AT_STAT_PROBES] = "probes",
	[IB_AT_STAT_PROBES_LATE] = "probes_late",
	[IB_AT_STAT_PROBES_UNANSWERED] = "probes_unanswered",
	[IB_AT_STAT_SOLICITS] = "neighbour_repairs",
	[IB_AT_STAT_INFO_QUERIES] = "sa_info_queries",
	[IB_AT_STAT_TABLE_ENTRIES] = "table_entries",
	[IB_AT_STAT_TABLE_HITS] = "table_hits",
	[IB_AT_STAT_LS_ONE_WAY] = "service_one_way",
	[IB_AT_STAT_NEIGHBOUR_FAILURES] = "neighbour_failures",
	[IB_AT_STAT_LS_QUERIES] = "service_queries",
	[IB_AT_STAT_LS_WOULD_ANSWER] = "service_would_answer",
	[IB_AT_STAT_LS_SA_SENDS] = "service_sa_sends",
	[IB_AT_STAT_LS_TABLES] = "service_tables",
	[IB_AT_STAT_AUDITS] = "audits",
	[IB_AT_STAT_AUDITS_DIFFERED] = "audits_differed",
	[IB_AT_STAT_AUDIT_QUERIES] = "audit_queries",
};

static const char * const cache_prefixes[IB_AT_CACHES] = {
	[IB_AT_PATH_CACHE] = "path_",
	[IB_AT_ATS_CACHE] = "ats_",
	[IB_AT_NODE_CACHE] = "node_",
};

static const char * const cache_names[IB_AT_CACHE_STAT_COUNT] = {
	[IB_AT_CACHE_ENTRIES] = "entries",
	[IB_AT_CACHE_HITS] = "hits",
	[IB_AT_CACHE_MISSES] = "misses",
	[IB_AT_CACHE_MERGED] = "merged",
	[IB_AT_CACHE_REFRESHES] = "refreshes",
	[IB_AT_CACHE_STALE] = "stale",
	[IB_AT_CACHE_EVICTIONS] = "evictions",
};

unsigned long ib_at_stat_read(unsigned int stat)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += data_race(per_cpu(ib_at_stats[stat], cpu)); /* a snapshot will do */
	/* A gauge that moves between CPUs while we add can dip below zero. */
	return max_t(long, sum, 0);
}

/* Returns false for the one slot that counts nothing. */
bool ib_at_stat_name(unsigned int stat, char name[IB_AT_STAT_NAME_SIZE])
{
	const char *prefix = "", *rest;

	if (stat >= IB_AT_STAT_FAILED) {
		prefix = "failed_";
		rest = ib_at_reason_name(stat - IB_AT_STAT_FAILED);
	} else if (stat >= IB_AT_STAT_CACHES) {
		prefix = cache_prefixes[(stat - IB_AT_STAT_CACHES) / IB_AT_CACHE_STAT_COUNT];
		rest = cache_names[(stat - IB_AT_STAT_CACHES) % IB_AT_CACHE_STAT_COUNT];
	} else {
		rest = names[stat];
	}
	snprintf(name, IB_AT_STAT_NAME_SIZE, "%s%s", prefix, rest);
	strreplace(name, '-', '_');
	return stat != IB_AT_STAT_FAILED + IB_AT_OK;
}

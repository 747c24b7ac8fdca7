// SPDX-License-Identifier: GPL-2.0
/* Prometheus's text format. Dashboards rely on the names and labels. */

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "ib_at_netlink.h"
#include "metrics.h"
#include "netlink.h"
#include "output.h"
#include "record.h"
#include "service_tally.h"
#include "words.h"

/* The counters with these prefixes become one metric each, with the reason as a label. */
#define FAILURE_PREFIX	"failed_"
#define HANDBACK_PREFIX	"service_back_"

/* The first pattern that matches a counter's name gives its help. */
static const struct {
	const char *pattern;
	const char *help;
} counter_help[] = {
	{ "requests", "Requests submitted." },
	{ "pending", "Requests that wait now." },
	{ "cancelled", "Requests cancelled in time." },
	{ "failure_reports", "Reports of ULPs that an answer did not work." },
	{ "sa_sends", "MADs sent to the SA, with resends." },
	{ "sa_resends", "MADs sent to the SA again." },
	{ "sa_replies", "Replies of the SA." },
	{ "sa_busy", "Times that the SA said BUSY." },
	{ "sa_foreign_replies", "Replies ignored because they were not from the SM's LID." },
	{ "sa_posted", "MADs that wait for the SA now." },
	{ "path_batches", "Tables of paths asked for." },
	{ "path_batch_fallbacks", "Tables of paths that failed." },
	{ "sa_info_queries", "Queries for the SA's QoS claim and the subnet's size." },
	{ "table_entries", "Paths kept in tables now." },
	{ "table_hits", "Cache entries made from tables." },
	{ "ats_sets", "ATS records written." },
	{ "ats_deletes", "ATS records withdrawn." },
	{ "service_queries", "Path queries that the kernel offered to the local service." },
	{ "service_would_answer", "Those that it would have answered, but was only observing." },
	{ "service_sa_sends", "MADs that it sent to the SA for them." },
	{ "service_tables", "Tables of paths that it asked for." },
	{ "audits", "Cached paths that were compared with the SA's." },
	{ "audits_differed", "Audits that found a difference." },
	{ "audit_queries", "MADs that audits sent to the SA." },
	{ "neighbour_failures", "IPoIB neighbours that got no reply." },
	{ "service_*", "Queries of this kind that the local service answered." },
	{ "probes", "Probes sent to peers." },
	{ "probes_late", "Probes that were late." },
	{ "probes_unanswered", "Probes that got no answer." },
	{ "neighbour_repairs", "Neighbours solicited because their GID stopped working." },
	{ "*_entries", "Entries in this cache now." },
	{ "*_hits", "Answers from this cache." },
	{ "*_misses", "Queries started for want of an entry in this cache." },
	{ "*_merged", "Requests that joined such a query." },
	{ "*_refreshes", "Refreshes behind a hit in this cache." },
	{ "*_stale", "Expired answers that this cache gave while the SA was silent." },
	{ "*_evictions", "Entries pushed out of this cache." },
	{ "*", "A counter of a module that is newer than ibat." },
};

/* @sample is the module's name for it. Its @unit divides the value. */
static const struct port_metric {
	const char *sample;
	const char *name;
	const char *type;
	double unit;
	const char *help;
} port_metrics[] = {
	{ "active", "port_active", "gauge", 1, "Whether the port can carry traffic." },
	{ "sa_silence_us", "port_sa_silence_seconds", "gauge", 1e6,
	  "For how long the SA has owed the port a reply." },
	{ "sa_sends", "port_sa_sends_total", "counter", 1, "MADs sent to the SA, with resends." },
	{ "sa_resends", "port_sa_resends_total", "counter", 1, "MADs sent to the SA again." },
	{ "sa_outages", "port_sa_outages_total", "counter", 1, "Times that the SA fell silent." },
	{ "probes_unanswered", "port_probes_unanswered_total", "counter", 1,
	  "Probes that got no answer." },
	{ "audit_sharing", "port_audit_sharing", "gauge", 1,
	  "Whether audits have stopped services from sharing paths." },
	{ "audit_tables", "port_audit_tables", "gauge", 1,
	  "Whether audits have stopped the use of tables." },
	{ "audit_sl_varies", "port_audit_sl_varies", "gauge", 1,
	  "Whether the SA draws an SL for each query, so that the cache is not used." },
	{ "sa_round_trip", "port_sa_round_trip_seconds", "histogram", 1,
	  "From a query to the SA's reply." },
	{ "probe_round_trip", "port_probe_round_trip_seconds", "histogram", 1,
	  "From a probe to the peer's answer." },
};

static void print_heading(const char *name, const char *suffix, const char *type, const char *help)
{
	printf("# HELP ib_at_%s%s %s\n", name, suffix, help);
	printf("# TYPE ib_at_%s%s %s\n", name, suffix, type);
}

static void print_counter(const char *name, uint64_t value)
{
	bool gauge = is_word(name, "pending") || is_word(name, "sa_posted") ||
		     !fnmatch("*_entries", name, 0);
	const char *suffix = gauge ? "" : "_total";
	size_t i = 0;

	while (fnmatch(counter_help[i].pattern, name, 0))
		i++;
	print_heading(name, suffix, gauge ? "gauge" : "counter", counter_help[i].help);
	printf("ib_at_%s%s %ju\n", name, suffix, (uintmax_t)value);
}

/* The counters that begin with @prefix, as one metric with the rest of the name for a label. */
static void print_family(json_object *counters, const char *prefix, const char *name,
			 const char *label, const char *help)
{
	print_heading(name, "_total", "counter", help);
	json_object_object_foreach(counters, counter, value) {
		if (strncmp(counter, prefix, strlen(prefix)))
			continue;
		printf("ib_at_%s_total{%s=\"", name, label);
		for (const char *at = counter + strlen(prefix); *at; at++)
			putchar(*at == '_' ? '-' : *at);
		printf("\"} %s\n", json_object_get_string(value));
	}
}

/* To be freed. An administrator may give a device any name. */
static char *port_labels(json_object *record)
{
	char *device = printable(record_get(record, "ibdev") ?: "", false), *text = NULL;

	append_text(&text, "device=\"");
	for (const char *at = device; *at; at++)
		append_text(&text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	append_text(&text, "\",port=\"%s\"", record_get(record, "port"));
	free(device);
	return text;
}

/* The sum follows the last bucket, which has no limit. */
static void print_bucket(const char *name, const char *labels, json_object *sample,
			 json_object *next)
{
	const char *count = record_get(sample, "value");

	if (record_get(sample, "limit_us")) {
		printf("ib_at_%s_bucket{%s,le=\"%.15g\"} %s\n", name, labels,
		       record_number(sample, "limit_us") / 1e6, count);
		return;
	}
	printf("ib_at_%s_bucket{%s,le=\"+Inf\"} %s\n", name, labels, count);
	printf("ib_at_%s_sum{%s} %.15g\n", name, labels, record_number(next, "value") / 1e6);
	printf("ib_at_%s_count{%s} %s\n", name, labels, count);
}

static void print_port_metric(const struct port_metric *metric, json_object *samples)
{
	print_heading(metric->name, "", metric->type, metric->help);
	for (size_t i = 0; i < json_object_array_length(samples); i++) {
		json_object *sample = json_object_array_get_idx(samples, i);
		char *labels;

		if (!record_is(sample, "name", metric->sample))
			continue;
		labels = port_labels(sample);
		if (is_word(metric->type, "histogram"))
			print_bucket(metric->name, labels, sample,
				     json_object_array_get_idx(samples, i + 1));
		else
			printf("ib_at_%s{%s} %.15g\n", metric->name, labels,
			       record_number(sample, "value") / metric->unit);
		free(labels);
	}
}

static void count_address(const struct nlmsghdr *reply, void *counts)
{
	json_object *address = record_of(reply);
	char *labels = port_labels(address);

	append_text(&labels, ",state=\"%s\"", record_get(address, "unpublished") ?: "published");
	record_set_number(counts, labels, record_number(counts, labels) + 1);
	free(labels);
	json_object_put(address);
}

static void print_gauge(const char *name, uint64_t value, const char *help)
{
	print_heading(name, "", "gauge", help);
	printf("ib_at_%s %ju\n", name, (uintmax_t)value);
}

static void print_service(json_object *state)
{
	print_gauge("service_enabled", record_is(state, "running", "on"),
		    "Whether the local service answers queries.");
	print_gauge("service_observing", record_is(state, "running", "observe"),
		    "Whether it only observes them.");
	print_gauge("service_waiting", !record_is(state, "running", record_get(state, "asked")),
		    "Whether it was asked for, and has not started.");
	print_gauge("service_other_listeners", record_number(state, "other_listeners"),
		    "Other services for path queries, such as ibacm.");
}

/* All is read before anything is printed, so that a failure leaves no half. */
void print_metrics(json_object *counters)
{
	json_object *addresses = must(json_object_new_object());
	json_object *samples = must(json_object_new_array());
	json_object *tallies = service_read();

	request_dump(IB_AT_CMD_PORT_STATS_GET, record_collect, samples);
	request_dump(IB_AT_CMD_LOCAL_GET, count_address, addresses);

	json_object_object_foreach(counters, name, value)
		if (fnmatch(FAILURE_PREFIX "*", name, 0) && fnmatch(HANDBACK_PREFIX "*", name, 0))
			print_counter(name, json_object_get_int64(value));
	print_family(counters, FAILURE_PREFIX, "failures", "reason", "Requests that failed.");
	print_family(counters, HANDBACK_PREFIX, "service_handbacks", "reason",
		     "Queries that the local service handed back to the kernel.");
	print_service(json_object_array_get_idx(tallies, SINCE_LOADING));
	print_heading("addresses", "", "gauge", "Local addresses, published in ATS or why not.");
	json_object_object_foreach(addresses, labels, count)
		printf("ib_at_addresses{%s} %s\n", labels, json_object_get_string(count));
	for (size_t i = 0; i < ARRAY_SIZE(port_metrics); i++)
		print_port_metric(&port_metrics[i], samples);
}

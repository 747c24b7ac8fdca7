// SPDX-License-Identifier: GPL-2.0
/* ibat stats */

#include <fnmatch.h>
#include <stdio.h>

#include "ibat.h"

static const char *counter_name(const struct nlmsghdr *reply)
{
	return mnl_attr_get_str(reply_attr(reply, IB_AT_A_NAME));
}

static uint64_t counter_value(const struct nlmsghdr *reply)
{
	return mnl_attr_get_u64(reply_attr(reply, IB_AT_A_VALUE));
}

static void add_key(const struct nlmsghdr *reply, void *record)
{
	record_set_number(record, counter_name(reply), counter_value(reply));
}

static void print_metric(const struct nlmsghdr *reply, void *out)
{
	const char *name = counter_name(reply);
	bool gauge = is_word(name, "pending") || is_word(name, "sa_posted") ||
		     !fnmatch("*_entries", name, 0);
	const char *suffix = gauge ? "" : "_total";

	fprintf(out, "# TYPE ib_at_%s%s %s\n", name, suffix, gauge ? "gauge" : "counter");
	fprintf(out, "ib_at_%s%s %ju\n", name, suffix, (uintmax_t)counter_value(reply));
}

int do_stats(char **argv)
{
	bool prometheus = is_word(*argv, "prometheus");
	json_object *records;

	refuse_words(argv + (prometheus || is_word(*argv, "show")));
	if (prometheus && json_output)
		die(EXIT_USAGE, "give -j or prometheus, not both");
	if (prometheus) {
		request_dump(IB_AT_CMD_STATS_GET, print_metric, stdout);
		return EXIT_SUCCESS;
	}

	records = must(json_object_new_array());
	if (json_output) {
		json_object_array_add(records, must(json_object_new_object()));
		request_dump(IB_AT_CMD_STATS_GET, add_key, json_object_array_get_idx(records, 0));
	} else {
		request_dump(IB_AT_CMD_STATS_GET, record_collect, records);
	}
	print_records(records, "name value");
	return EXIT_SUCCESS;
}

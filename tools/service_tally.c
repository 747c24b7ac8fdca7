// SPDX-License-Identifier: GPL-2.0
/* ibat service: is the local service helping, or would it? */

#include <stdio.h>
#include <stdlib.h>

#include "host_files.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "record.h"
#include "service_tally.h"
#include "table.h"
#include "words.h"

static void read_tally(const struct nlmsghdr *reply, void *tallies)
{
	json_object *tally = must(json_object_new_object());
	unsigned int listeners = path_listeners();
	int64_t saved;

	record_set(tally, "period",
		   json_object_array_length(tallies) == LAST_MINUTES ? "recent" : "total");
	record_fill(tally, reply);
	/* A query that is handed back reaches the SA as it would without the service. */
	saved = record_number(tally, "answered") + record_number(tally, "would_answer") -
		record_number(tally, "sa_sends");
	json_object_object_add(tally, "saved", must(json_object_new_int64(saved)));
	record_set_number(tally, "other_listeners",
			  listeners - (listeners && !record_is(tally, "running", "off")));
	json_object_array_add(tallies, tally);
}

/* An array of two objects, to be freed. Both have the service's state. */
json_object *service_read(void)
{
	json_object *tallies = must(json_object_new_array());

	request_dump(IB_AT_CMD_SERVICE_GET, read_tally, tallies);
	return tallies;
}

/* The state and @tally in words. To be freed. */
char *service_summary(json_object *tally)
{
	int64_t saved = json_object_get_int64(json_object_object_get(tally, "saved"));
	bool observing = record_is(tally, "running", "observe");
	char *text;

	if (record_is(tally, "asked", "off"))
		return format_text("off; rdma_cm does not use the cache");
	if (record_is(tally, "running", "off"))
		return format_text("not running: %s", record_is(tally, "error", "EADDRINUSE") ?
				   "it waits for another listener, such as ibacm, to go" :
				   "it could not start, and tries again");
	text = format_text(observing ? "observing; it would have " : "on; it has ");
	if (saved < 0)
		append_text(&text, "added %jd to", (intmax_t)-saved);
	else
		append_text(&text, "saved the SA %jd of", (intmax_t)saved);
	append_text(&text, " the kernel's %s queries", record_get(tally, "queries"));
	return text;
}

int do_service(char **argv)
{
	json_object *tallies, *tally;
	char *text;

	refuse_words(argv + is_word(*argv, "show"));
	tallies = service_read();
	if (json_output) {
		print_records(tallies, "period");
		return EXIT_SUCCESS;
	}

	tally = json_object_array_get_idx(tallies, SINCE_LOADING);
	text = service_summary(tally);
	print_line("The local service is %s.", text);
	free(text);
	if (record_is(tally, "asked", "off"))
		puts("To see what it would save, set local_service=observe.");
	else if (record_number(tally, "other_listeners") && !record_is(tally, "running", "off"))
		puts("Another listener, such as ibacm, races with it. Stop that one.");

	for_each_item(tally, tallies) {
		text = duration_text(record_number(tally, "span_ms"));
		record_set(tally, "last", text);
		free(text);
		record_rename(tally, "audits_differed", "differed");
	}
	print_records(tallies,
		      "last queries answered would_answer sa_sends tables saved audits differed");
	return EXIT_SUCCESS;
}

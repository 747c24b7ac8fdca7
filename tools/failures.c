// SPDX-License-Identifier: GPL-2.0
/* ibat failures */

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "failures.h"
#include "fatal.h"
#include "host_links.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "record.h"
#include "stats.h"
#include "table.h"
#include "targets.h"
#include "terminal.h"
#include "words.h"

#define COUNTER_PREFIX "failed_"

/* @peers are the texts that "dst" may have, or NULL for any. */
struct filter {
	const struct options *options;
	char *reason;
	json_object *peers;
	json_object *records;
};

static char *respelt(const char *text, char from, char to)
{
	char *copy = must(strdup(text));

	for (char *at = copy; *at; at++)
		*at = *at == from ? to : tolower((unsigned char)*at);
	return copy;
}

/* The module has a counter for each reason that it knows. */
static char *parse_reason(const char *text)
{
	char *name = respelt(text, '-', '_');
	struct guess guess = { .word = name };

	json_object_object_foreach(counters_read(), counter, value) {
		(void)value;
		if (!strncmp(counter, COUNTER_PREFIX, strlen(COUNTER_PREFIX)))
			guess_try(&guess, counter + strlen(COUNTER_PREFIX));
	}
	if (!guess.best)
		misused("no reason is named \"%s\"", text);
	if (strcmp(guess.best, name))
		misused("no reason is named \"%s\"; the nearest is \"%s\"", text,
			respelt(guess.best, '_', '-'));
	return respelt(name, '_', '-');
}

static void add_peer(json_object *peers, const void *bytes, size_t size)
{
	char text[INET6_ADDRSTRLEN];

	json_object_array_add(peers, must(json_object_new_string(bytes_text(bytes, size, text))));
}

/* rdma_cm asks by GID, so an address stands for its neighbour entry's GID too. */
static json_object *parse_peer(const char *text)
{
	json_object *peers = must(json_object_new_array());
	struct targets targets = {};

	targets_add(&targets, &(struct options){ .given = BIT(OPT_ALL) }, text, BY_IP | BY_GID);
	for (size_t i = 0; i < targets.count; i++) {
		struct target *target = &targets.list[i];

		if (target->failure)
			die(ENOENT, "unknown-host", "%s: %s", text,
			    record_get(target->failure, "message"));
		if (target->by == BY_IP)
			add_peer(peers, &target->ip.bytes, ip_size(&target->ip));
		if (target->by == BY_GID || neighbour_gid(&target->ip, &target->gid))
			add_peer(peers, &target->gid, sizeof(target->gid));
		if (!target->needs_prefix)
			continue;
		/* A port GUID may be in the subnet of any port. */
		for (const struct link *link = host_links(); link; link = link->next)
			add_peer(peers, memcpy(&target->gid, &link->gid, GID_PREFIX_SIZE),
				 sizeof(target->gid));
	}
	return peers;
}

static bool is_wanted(const struct filter *filter, json_object *failure)
{
	const struct options *options = filter->options;
	json_object *peer;

	if ((options->given & BIT(OPT_SINCE) &&
	     record_number(failure, "age_ms") > options->value[OPT_SINCE]) ||
	    (filter->reason && !record_is(failure, "reason", filter->reason)))
		return false;
	if (!filter->peers)
		return true;
	for_each_item(peer, filter->peers)
		if (record_is(failure, "dst", json_object_get_string(peer)) ||
		    record_is(failure, "ip", json_object_get_string(peer)))
			return true;
	return false;
}

static void read_failure(const struct nlmsghdr *reply, void *context)
{
	const struct filter *filter = context;
	json_object *failure = record_of(reply);

	if (is_wanted(filter, failure))
		json_object_array_add(filter->records, failure);
	else
		json_object_put(failure);
}

static int oldest_first(const void *a, const void *b)
{
	uint64_t x = record_number(*(json_object **)a, "age_ms");
	uint64_t y = record_number(*(json_object **)b, "age_ms");

	return (x < y) - (x > y);
}

int do_failures(char **argv)
{
	struct options options;
	struct filter filter = { .options = &options, .records = must(json_object_new_array()) };
	bool grouped;

	options_parse(&options, argv + is_word(*argv, "show"), FAILURE_OPTIONS);
	if (options.word_count) {
		options_refuse_typo(&options, *options.words);
		refuse_words(options.words);
	}
	if (options.given & BIT(OPT_GROUP) && options.given & BIT(OPT_EACH))
		misused("give group or each, not both");
	if (options.text[OPT_REASON])
		filter.reason = parse_reason(options.text[OPT_REASON]);
	if (options.text[OPT_PEER])
		filter.peers = parse_peer(options.text[OPT_PEER]);

	grouped = !(options.given & BIT(OPT_EACH));
	request_dump(grouped ? IB_AT_CMD_FAILURE_GROUP_GET : IB_AT_CMD_FAILURE_GET, read_failure,
		     &filter);
	if (grouped)
		json_object_array_sort(filter.records, oldest_first);
	/* At a terminal, the age says as much as the time, and the reason as the stage. */
	print_records(filter.records, terminal_width() ?
		      "age_ms count asker dst ip tcp_port reason message" :
		      "time age_ms count asker dst ip tcp_port stage reason message");
	return EXIT_SUCCESS;
}

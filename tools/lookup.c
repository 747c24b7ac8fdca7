// SPDX-License-Identifier: GPL-2.0
/* The commands that ask about peers: resolve, path, reverse and verify. */

#include <stdlib.h>

#include "ask.h"
#include "defs.h"
#include "fatal.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "local_end.h"
#include "lookup.h"
#include "options.h"
#include "output.h"
#include "rails.h"
#include "record.h"
#include "table.h"

/* @partitions is worded once, for the first failure that needs it. */
struct lookup {
	uint8_t cmd;
	const struct options *options;
	json_object *records;
	const char *partitions;
	bool failed;
};

/* What the module cannot know of the way out. */
static void add_hint(struct lookup *lookup, const struct target *target, json_object *record)
{
	const char *message = record_get(record, "message");
	char *text;

	if (!(target->by & BY_IP) &&
	    (record_is(record, "reason", "no-path") || record_is(record, "reason", "no-record"))) {
		if (!lookup->partitions)
			lookup->partitions = local_end_partitions(lookup->options,
								  record_get(record, "dev"));
		text = format_text("%s %s", message, lookup->partitions);
		if (target->by == BY_GID && is_lid(target->text))
			append_text(&text, "; if it is a LID, write \"lid\" before it");
	} else if (record_is(record, "reason", "no-scope") && lookup->cmd == IB_AT_CMD_PATH) {
		text = format_text("%s; if it is a GID, write \"gid\" before it", message);
	} else if (record_is(record, "reason", "no-scope") && lookup->cmd == IB_AT_CMD_RESOLVE) {
		text = format_text("%s; if it is a GID, \"reverse\" or \"path gid\" takes it",
				   message);
	} else {
		return;
	}
	record_set(record, "message", text);
	free(text);
}

/* A failure goes to stderr, and stays out of a table unless it is a verdict. */
static void add_failure(struct lookup *lookup, const struct target *target, json_object *record)
{
	lookup->failed = true;
	add_hint(lookup, target, record);
	if (target->name && !target->failure && lookup->options->given & BIT(OPT_ALL))
		complain("%s (%s): %s", target->text, record_get(record, "dst"),
			 record_get(record, "message"));
	else
		complain("%s: %s", target->text, record_get(record, "message"));
	if (lookup->cmd == IB_AT_CMD_VERIFY)
		record_set(record, "verdict",
			   record_is(record, "error", "EACCES") ? "mismatch" : "unknown");
	if (json_output || lookup->cmd == IB_AT_CMD_VERIFY)
		json_object_array_add(lookup->records, record);
	else
		json_object_put(record);
}

/* A table has a row for each address. */
static void add_address_rows(json_object *rows, json_object *record)
{
	json_object *addr;

	for_each_item(addr, json_object_object_get(record, "addrs")) {
		json_object *row = must(json_object_new_object());

		record_merge(row, record);
		record_set(row, "addr", json_object_get_string(addr));
		json_object_array_add(rows, row);
	}
	json_object_put(record);
}

static void add_record(const struct target *target, json_object *record,
		       const struct nlmsghdr *reply, void *context)
{
	struct lookup *lookup = context;

	if (record_get(record, "reason")) {
		add_failure(lookup, target, record);
	} else if (lookup->cmd == IB_AT_CMD_REVERSE && !json_output) {
		add_address_rows(lookup->records, record);
	} else {
		if (lookup->cmd == IB_AT_CMD_VERIFY)
			record_set(record, "verdict", "match");
		record_add_paths(lookup->records, record, reply);
	}
}

static int report(uint8_t cmd, struct targets *targets, struct options *options, const char *keys)
{
	struct lookup lookup = {
		.cmd = cmd,
		.options = options,
		.records = must(json_object_new_array()),
	};
	struct rails rails = rails_find(options, targets, false);
	char *columns;
	bool by_port;

	local_end_choose(options, targets, false);
	rails_ask_lids(&rails, targets, options);
	rails_ask_each(&rails, cmd, targets, options, add_record, &lookup);
	/* A rail with no interface is known only by its port. */
	by_port = rails.count && !rails.list[rails.count - 1].link;
	columns = format_text("%s%s", keys, by_port ? " ibdev port" : "");
	print_records(lookup.records, columns);
	free(columns);
	return lookup.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int look_up(uint8_t cmd, unsigned int by, struct options *options, const char *keys)
{
	struct targets targets = targets_parse(options, by);

	if (!targets.count)
		misused("%s is needed", by & BY_IP ? "an IP address" : by == BY_GID ? "a GID" :
					by == BY_LID ? "a LID" : "a MAC address");
	return report(cmd, &targets, options, keys);
}

int do_resolve(char **argv)
{
	struct options options;

	options_parse(&options, argv, ADDR_OPTIONS | LIST_OPTIONS);
	return look_up(IB_AT_CMD_RESOLVE, BY_IP, &options,
		       "name dst src dev ibdev port pkey dgid qpn via");
}

int do_path(char **argv)
{
	unsigned int any = SERVICE_OPTIONS | BIT(OPT_NO_STALE) | BIT(OPT_NO_CONFIRM);
	unsigned int with_gid = any | GID_OPTIONS | BIT(OPT_FILE) | BIT(OPT_COUNT);
	unsigned int with_ip = any | ADDR_OPTIONS | LIST_OPTIONS, by;
	struct options options;

	options_parse(&options, argv, with_gid | with_ip);
	by = targets_take_kind(&options, BY_GID | BY_MAC | BY_LID);
	if (!by)
		by = options.word_count && is_plainly_gid(*options.words) ? BY_GID : BY_IP | BY_GID;
	options_narrow(&options, by & BY_IP ? with_ip : with_gid);
	return look_up(IB_AT_CMD_PATH, by, &options,
		       "name dst lid mac dev pkey dgid slid dlid sl mtu rate hop_limit cached stale confirmed");
}

int do_reverse(char **argv)
{
	struct options options;

	options_parse(&options, argv, GID_OPTIONS | BIT(OPT_FILE));
	return look_up(IB_AT_CMD_REVERSE, targets_take_kind(&options, BY_GID | BY_LID) ?: BY_GID,
		       &options, "lid gid addr dev");
}

int do_verify(char **argv)
{
	struct targets pair = {};
	struct options options;

	options_parse(&options, argv, ADDR_OPTIONS & ~BIT(OPT_TOS));
	if (options.word_count > 2)
		options_refuse_typo(&options, options.words[2]);
	if (options.word_count != 2)
		misused("verify takes one IP address and one GID");
	targets_add(&pair, &options, options.words[0], BY_IP);
	targets_add(&pair, &options, options.words[1], BY_GID);
	pair.list[0].by |= BY_GID;
	pair.list[0].gid = pair.list[1].gid;
	pair.list[0].needs_prefix = pair.list[1].needs_prefix;
	pair.count = 1;
	return report(IB_AT_CMD_VERIFY, &pair, &options, "verdict dst gid dgid dev via");
}

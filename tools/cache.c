// SPDX-License-Identifier: GPL-2.0
/* ibat cache */

#include <string.h>

#include "ibat.h"

struct listing {
	const struct in6_addr *peer;
	json_object *records;
};

static void read_entry(const struct nlmsghdr *reply, void *context)
{
	const void *dgid = mnl_attr_get_payload(reply_attr(reply, IB_AT_A_DGID));
	const struct listing *listing = context;
	json_object *record;

	if (listing->peer && memcmp(listing->peer, dgid, sizeof(*listing->peer)))
		return;
	record = record_of(reply);
	record_default_false(record, "stale");
	record_add_paths(listing->records, record, reply);
}

static void show(const struct in6_addr *peer)
{
	struct listing listing = { peer, must(json_object_new_array()) };

	print_dump(IB_AT_CMD_CACHE_GET, read_entry, &listing, listing.records,
		   "ibdev port pkey dgid service_id qos slid dlid sl mtu rate age_ms stale");
}

static void read_count(const struct nlmsghdr *reply, void *records)
{
	record_rename(record_append(records, reply), "value", "flushed");
}

static void flush(const struct in6_addr *peer)
{
	struct nlmsghdr *request = request_new(IB_AT_CMD_CACHE_FLUSH, NLM_F_ACK);
	json_object *records = must(json_object_new_array());

	if (peer)
		mnl_attr_put(request, IB_AT_A_DGID, sizeof(*peer), peer);
	request_run(request, read_count, records);
	print_records(records, "flushed");
}

/* Returns false if no peer is named. */
static bool parse_peer(char **argv, struct in6_addr *gid)
{
	bool by_gid = is_word(*argv, "gid");
	struct options options;

	if (!*argv)
		return false;
	options_parse(&options, argv + by_gid, ADDR_OPTIONS);
	if (options.word_count != 1)
		die(EXIT_USAGE, "cache takes one IP address or GID");
	if (by_gid || names_gid(options.words[0]))
		parse_gid(options.words[0], options.value[OPT_DEV], gid);
	else
		resolve_to_gid(&options, gid);
	return true;
}

int do_cache(char **argv)
{
	struct in6_addr gid;

	if (!*argv)
		show(NULL);
	else if (is_word(*argv, "show"))
		show(parse_peer(argv + 1, &gid) ? &gid : NULL);
	else if (is_word(*argv, "flush"))
		flush(parse_peer(argv + 1, &gid) ? &gid : NULL);
	else
		die(EXIT_USAGE, "cache takes show or flush, not \"%s\"", *argv);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0
/* The commands that list what the module knows: local, interfaces, failures and mac. */

#include "ibat.h"

static void read_local(const struct nlmsghdr *reply, void *records)
{
	json_object *record = record_append(records, reply);

	record_rename(record, "sgid", "gid");
	record_set_flag(record, "published", !reply_attr(reply, IB_AT_A_UNPUBLISHED));
}

static void read_interface(const struct nlmsghdr *reply, void *records)
{
	json_object *record = record_append(records, reply);

	record_rename(record, "sgid", "gid");
	record_rename(record, "slid", "lid");
	if (reply_attr(reply, IB_AT_A_SILENCE_MS))
		record_default_false(record, "sa_restricted");
}

static void read_mac(const struct nlmsghdr *reply, void *records)
{
	record_rename(record_append(records, reply), "dgid", "gid");
}

static int list(char **argv, uint8_t cmd, reply_fn each, const char *keys)
{
	json_object *records = must(json_object_new_array());

	refuse_words(argv + is_word(*argv, "show"));
	print_dump(cmd, each, records, records, keys);
	return EXIT_SUCCESS;
}

int do_local(char **argv)
{
	return list(argv, IB_AT_CMD_LOCAL_GET, read_local,
		    "addr dev ibdev port pkey gid published unpublished");
}

int do_interfaces(char **argv)
{
	return list(argv, IB_AT_CMD_INTERFACE_GET, read_interface,
		    "dev ibdev port pkey gid lid sm_lid sa_silence_ms message");
}

int do_failures(char **argv)
{
	return list(argv, IB_AT_CMD_FAILURE_GET, record_collect, "age_ms dst stage reason message");
}

int do_mac(char **argv)
{
	json_object *records = must(json_object_new_array());
	struct options options;

	options_parse(&options, argv, BIT(OPT_DEV));
	if (!options.word_count)
		die(EXIT_USAGE, "a GID is needed");
	for (unsigned int i = 0; i < options.word_count; i++) {
		struct nlmsghdr *request;
		struct in6_addr gid;

		parse_gid(options.words[i], options.value[OPT_DEV], &gid);
		request = request_new(IB_AT_CMD_MAC_GET, NLM_F_ACK);
		mnl_attr_put(request, IB_AT_A_DGID, sizeof(gid), &gid);
		request_run(request, read_mac, records);
	}
	print_records(records, "gid mac rule");
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0
/* The commands that ask about peers: resolve, path, reverse and verify. */

#include <errno.h>
#include <linux/genetlink.h>
#include <string.h>
#include <unistd.h>

#include "ibat.h"

enum { BY_IP = BIT(0), BY_GID = BIT(1), BY_MAC = BIT(2) };

/* @trouble says why the host name in @text has no address; the kernel is not asked then. */
struct target {
	const char *text;
	const char *trouble;
	bool is_name;
	struct ip ip;
	struct in6_addr gid;
	uint8_t mac[ETH_ALEN];
};

/*
 * Replies come in the order of the targets; @next is the first without one.
 * If @quiet, a failure is only a record. If @confirm, the kernel has cached paths confirmed.
 */
struct lookup {
	uint8_t cmd;
	unsigned int by;
	const struct options *options;
	struct target *targets;
	unsigned int count;
	unsigned int next;
	json_object *records;
	bool quiet;
	bool confirm;
	bool failed;
};

static void parse_target(const struct lookup *lookup, struct target *target, char **words)
{
	const struct options *options = lookup->options;

	target->text = words[0];
	if (lookup->by & BY_IP && !parse_numeric_ip(words[0], &target->ip)) {
		target->is_name = true;
		target->trouble = parse_host(words[0], options->from.family, &target->ip);
	}
	if (lookup->by & BY_GID)
		parse_gid(words[lookup->by & BY_IP ? 1 : 0], options->value[OPT_DEV], &target->gid);
	if (lookup->by & BY_MAC)
		parse_mac(words[0], target->mac);
}

static void put_target(struct nlmsghdr *request, unsigned int by, const struct target *target)
{
	struct nlattr *nest = mnl_attr_nest_start(request, IB_AT_A_TARGET);

	if (by & BY_IP)
		mnl_attr_put(request, IB_AT_A_DST, ip_size(&target->ip), &target->ip.bytes);
	if (target->ip.scope)
		mnl_attr_put_u32(request, IB_AT_A_SCOPE, target->ip.scope);
	if (by & BY_GID)
		mnl_attr_put(request, IB_AT_A_DGID, sizeof(target->gid), &target->gid);
	if (by & BY_MAC)
		mnl_attr_put(request, IB_AT_A_MAC, sizeof(target->mac), target->mac);
	mnl_attr_nest_end(request, nest);
}

/* What was asked, which the kernel does not repeat after a failure. */
static json_object *target_record(unsigned int by, const struct target *target)
{
	json_object *record = must(json_object_new_object());

	if (target->trouble)
		record_set(record, "dst", target->text);
	else if (by & BY_IP)
		record_set_bytes(record, "dst", &target->ip.bytes, ip_size(&target->ip));
	if (target->is_name)
		record_set(record, "name", target->text);
	if (by & BY_GID)
		record_set_bytes(record, "gid", &target->gid, sizeof(target->gid));
	if (by & BY_MAC)
		record_set_bytes(record, "mac", target->mac, sizeof(target->mac));
	return record;
}

/* A failure goes to stderr, and stays out of a table unless it is a verdict. */
static void add_failure(struct lookup *lookup, const struct target *target, json_object *record)
{
	bool mismatch = is_word(record_get(record, "error"), "EACCES");

	lookup->failed = true;
	if (!lookup->quiet)
		complain("%s: %s", target->text, record_get(record, "message"));
	if (lookup->cmd == IB_AT_CMD_VERIFY)
		record_set(record, "verdict", mismatch ? "mismatch" : "unknown");
	if (json_output || lookup->quiet || lookup->cmd == IB_AT_CMD_VERIFY)
		json_object_array_add(lookup->records, record);
	else
		json_object_put(record);
}

static void skip_unknown_hosts(struct lookup *lookup)
{
	while (lookup->next < lookup->count && lookup->targets[lookup->next].trouble) {
		const struct target *target = &lookup->targets[lookup->next++];
		json_object *record = target_record(lookup->by, target);

		record_set(record, "error", "ENOENT");
		record_set(record, "stage", "request");
		record_set(record, "reason", "unknown-host");
		record_set(record, "message", target->trouble);
		add_failure(lookup, target, record);
	}
}

static void set_addresses(json_object *record, const struct nlmsghdr *reply)
{
	json_object *addrs = must(json_object_new_array());
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		char text[INET6_ADDRSTRLEN];

		if (mnl_attr_get_type(attr) != IB_AT_A_ADDR)
			continue;
		bytes_text(mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr), text);
		json_object_array_add(addrs, must(json_object_new_string(text)));
	}
	json_object_object_del(record, "addr");
	json_object_object_del(record, "dgid");
	json_object_object_add(record, "addrs", addrs);
}

static void add_answer(struct lookup *lookup, json_object *record, const struct nlmsghdr *reply)
{
	if (lookup->by & BY_IP)
		record_default_false(record, "connected_mode");
	if (lookup->cmd == IB_AT_CMD_VERIFY)
		record_set(record, "verdict", "match");
	if (lookup->cmd == IB_AT_CMD_PATH || lookup->cmd == IB_AT_CMD_REVERSE) {
		record_default_false(record, "cached");
		record_default_false(record, "stale");
	}
	if (lookup->cmd == IB_AT_CMD_PATH)
		record_default_false(record, "confirmed");
	if (lookup->cmd == IB_AT_CMD_REVERSE)
		set_addresses(record, reply);
	record_add_paths(lookup->records, record, reply);
}

static void read_reply(const struct nlmsghdr *reply, void *context)
{
	struct lookup *lookup = context;
	const struct target *target = &lookup->targets[lookup->next++];
	json_object *record = target_record(lookup->by, target);

	record_fill(record, reply);
	if (reply_attr(reply, IB_AT_A_ERRNO))
		add_failure(lookup, target, record);
	else
		add_answer(lookup, record, reply);
	skip_unknown_hosts(lookup);
}

static struct nlmsghdr *next_request(const struct lookup *lookup, unsigned int room)
{
	struct nlmsghdr *request = request_new(lookup->cmd, NLM_F_DUMP);

	options_put(request, lookup->options);
	if (lookup->confirm)
		mnl_attr_put(request, IB_AT_A_CONFIRM, 0, "");
	for (unsigned int i = lookup->next; i < lookup->count && room; i++) {
		if (lookup->targets[i].trouble)
			continue;
		put_target(request, lookup->by, &lookup->targets[i]);
		room--;
	}
	return request;
}

static void ask_all(struct lookup *lookup)
{
	unsigned int room = geteuid() ? IB_AT_MAX_USER_TARGETS : IB_AT_MAX_TARGETS;

	skip_unknown_hosts(lookup);
	while (lookup->next < lookup->count) {
		int ret = request_try(next_request(lookup, room), read_reply, lookup);

		/* Root in a container is no administrator. */
		if (ret == -E2BIG && room > IB_AT_MAX_USER_TARGETS)
			room = IB_AT_MAX_USER_TARGETS;
		/* After an upgrade, the module that is loaded may be too old to confirm. */
		else if (ret == -EINVAL && lookup->confirm)
			lookup->confirm = false;
		else if (ret)
			request_failed(ret);
	}
}

static struct lookup look_up(uint8_t cmd, unsigned int by, const struct options *options)
{
	struct lookup lookup = {
		.cmd = cmd,
		.by = by,
		.options = options,
		.confirm = cmd == IB_AT_CMD_PATH && !(options->given & BIT(OPT_NO_CONFIRM)),
		.count = cmd == IB_AT_CMD_VERIFY ? 1 : options->word_count,
		.records = must(json_object_new_array()),
	};

	if (!lookup.count)
		die(EXIT_USAGE, "%s is needed",
		    by == BY_IP ? "an IP address" : by == BY_GID ? "a GID" : "a MAC address");
	lookup.targets = must(calloc(lookup.count, sizeof(*lookup.targets)));
	for (unsigned int i = 0; i < lookup.count; i++)
		parse_target(&lookup, &lookup.targets[i], options->words + i);
	ask_all(&lookup);
	free(lookup.targets);
	return lookup;
}

/* One question, by @ip or else by @gid. The record, to be freed, has a "reason" if it failed. */
json_object *look_up_one(uint8_t cmd, const struct ip *ip, const struct in6_addr *gid,
			 const struct options *options)
{
	struct target target = {};
	struct lookup lookup = {
		.cmd = cmd,
		.by = ip ? BY_IP : BY_GID,
		.options = options,
		.targets = &target,
		.count = 1,
		.records = must(json_object_new_array()),
		.quiet = true,
	};
	json_object *record;

	if (ip)
		target.ip = *ip;
	else
		target.gid = *gid;
	ask_all(&lookup);
	record = json_object_get(json_object_array_get_idx(lookup.records, 0));
	json_object_put(lookup.records);
	return record;
}

/* A table has a row for each address. Frees @records. */
static json_object *address_rows(json_object *records)
{
	json_object *rows = must(json_object_new_array()), *record, *addr;

	for_each_item(record, records) {
		for_each_item(addr, json_object_object_get(record, "addrs")) {
			json_object *row = must(json_object_new_object());

			record_set(row, "gid", record_get(record, "gid"));
			record_set(row, "addr", json_object_get_string(addr));
			json_object_array_add(rows, row);
		}
	}
	json_object_put(records);
	return rows;
}

static int report(uint8_t cmd, unsigned int by, const struct options *options, const char *keys)
{
	struct lookup lookup = look_up(cmd, by, options);

	if (cmd == IB_AT_CMD_REVERSE && !json_output)
		lookup.records = address_rows(lookup.records);
	print_records(lookup.records, keys);
	return lookup.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The GID of the IP address in @options. A failure ends the program. */
void resolve_to_gid(const struct options *options, struct in6_addr *gid)
{
	struct lookup lookup = look_up(IB_AT_CMD_RESOLVE, BY_IP, options);

	if (lookup.failed) {
		print_records(lookup.records, "dst");
		exit(EXIT_FAILURE);
	}
	scan_gid(record_get(json_object_array_get_idx(lookup.records, 0), "dgid"), gid);
	json_object_put(lookup.records);
}

int do_resolve(char **argv)
{
	struct options options;

	options_parse(&options, argv, ADDR_OPTIONS);
	return report(IB_AT_CMD_RESOLVE, BY_IP, &options,
		      "name dst src dev ibdev port pkey dgid qpn via");
}

/* A port GUID or an IPoIB address can be no IP address, so it needs no "gid" before it. */
static bool is_plainly_gid(const char *text)
{
	struct in6_addr gid;
	enum gid_form form = text ? scan_gid(text, &gid) : GID_INVALID;

	return form == GID_IN_HWADDR || form == GID_GUID_ONLY;
}

int do_path(char **argv)
{
	unsigned int by = is_word(*argv, "gid") ? BY_GID : is_word(*argv, "mac") ? BY_MAC : BY_IP;
	struct options options;

	if (by != BY_IP)
		argv++;
	else if (is_plainly_gid(*argv))
		by = BY_GID;
	options_parse(&options, argv,
		      PATH_OPTIONS | BIT(OPT_NO_CONFIRM) |
			      (by == BY_IP ? ADDR_OPTIONS : GID_OPTIONS | BIT(OPT_COUNT)));
	return report(IB_AT_CMD_PATH, by, &options,
		      "name dst mac dev pkey dgid slid dlid sl mtu rate hop_limit cached stale confirmed");
}

int do_reverse(char **argv)
{
	struct options options;

	options_parse(&options, argv, GID_OPTIONS);
	return report(IB_AT_CMD_REVERSE, BY_GID, &options, "gid addr");
}

int do_verify(char **argv)
{
	struct options options;

	options_parse(&options, argv, ADDR_OPTIONS & ~BIT(OPT_TOS));
	if (options.word_count != 2)
		die(EXIT_USAGE, "verify takes one IP address and one GID");
	return report(IB_AT_CMD_VERIFY, BY_IP | BY_GID, &options, "verdict dst gid dgid dev via");
}

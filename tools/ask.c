// SPDX-License-Identifier: GPL-2.0
/* Putting targets to the module, as many at once as it takes. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ask.h"
#include "attr.h"
#include "defs.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "record.h"
#include "terminal.h"

bool only_testing;

/*
 * Replies come in the order of the targets; @next is the first without one. After a refusal for
 * an unprivileged user's allowance, the request's other replies are @ignored and asked for again.
 */
struct batch {
	uint8_t cmd;
	const struct targets *targets;
	const struct options *options;
	size_t next;
	bool ignored;
	answer_fn each;
	void *context;
};

static void put_rail(struct nlmsghdr *request, const struct rail *rail)
{
	if (rail->link)
		mnl_attr_put_u32(request, IB_AT_A_IFINDEX, rail->link->ifindex);
	else
		mnl_attr_put(request, IB_AT_A_SGID, sizeof(rail->port->gid), &rail->port->gid);
	if (rail->pkey)
		mnl_attr_put_u16(request, IB_AT_A_PKEY, rail->pkey);
}

static void record_set_rail(json_object *record, const struct rail *rail)
{
	char *device = must(strndup(rail->port->name, strcspn(rail->port->name, "/")));

	if (rail->link)
		record_set(record, "dev", rail->link->name);
	record_set(record, "ibdev", device);
	record_set_number(record, "port", rail->port->number);
	free(device);
}

static void put_target(struct nlmsghdr *request, const struct target *target)
{
	struct nlattr *nest = mnl_attr_nest_start(request, IB_AT_A_TARGET);

	if (target->by & BY_IP)
		mnl_attr_put(request, IB_AT_A_DST, ip_size(&target->ip), &target->ip.bytes);
	if (target->ip.scope)
		mnl_attr_put_u32(request, IB_AT_A_SCOPE, target->ip.scope);
	if (target->by & BY_GID)
		mnl_attr_put(request, IB_AT_A_DGID, sizeof(target->gid), &target->gid);
	if (target->by & BY_MAC)
		mnl_attr_put(request, IB_AT_A_MAC, sizeof(target->mac), target->mac);
	if (target->by == BY_LID)
		mnl_attr_put_u16(request, IB_AT_A_DLID, target->lid);
	if (target->rail)
		put_rail(request, target->rail);
	mnl_attr_nest_end(request, nest);
}

/* What was asked, which the kernel does not repeat after a failure. */
static json_object *target_record(const struct target *target)
{
	json_object *record = must(json_object_new_object());

	if (target->by & BY_IP && target->failure)
		record_set(record, "dst", target->text);
	else if (target->by & BY_IP)
		record_set_bytes(record, "dst", &target->ip.bytes, ip_size(&target->ip));
	if (target->name)
		record_set(record, "name", target->name);
	if (target->by & BY_LID)
		record_set_number(record, "lid", target->lid);
	if (target->by & BY_GID)
		record_set_bytes(record, "gid", &target->gid, sizeof(target->gid));
	if (target->by & BY_MAC)
		record_set_bytes(record, "mac", target->mac, sizeof(target->mac));
	if (target->rail)
		record_set_rail(record, target->rail);
	return record;
}

static void skip_failed(struct batch *batch)
{
	while (batch->next < batch->targets->count && batch->targets->list[batch->next].failure) {
		const struct target *target = &batch->targets->list[batch->next++];
		json_object *record = target_record(target);

		record_merge(record, target->failure);
		batch->each(target, record, NULL, batch->context);
	}
}

static void complete_answer(uint8_t cmd, const struct target *target, json_object *record,
			    const struct nlmsghdr *reply)
{
	if (cmd == IB_AT_CMD_OWNER_GET)
		record_set_list(record, "owners", reply, IB_AT_A_OWNER);
	if (target->by & BY_IP)
		record_default_false(record, "connected_mode");
	if (cmd == IB_AT_CMD_PATH || cmd == IB_AT_CMD_REVERSE) {
		record_default_false(record, "cached");
		record_default_false(record, "stale");
	}
	if (cmd == IB_AT_CMD_PATH)
		record_default_false(record, "confirmed");
	if (cmd == IB_AT_CMD_REVERSE) {
		json_object_object_del(record, "addr");
		json_object_object_del(record, "dgid");
		record_set_list(record, "addrs", reply, IB_AT_A_ADDR);
	}
}

static void read_reply(const struct nlmsghdr *reply, void *context)
{
	struct batch *batch = context;
	const struct target *target = &batch->targets->list[batch->next];
	const struct nlattr *reason = reply_attr(reply, IB_AT_A_REASON);
	json_object *record;

	batch->ignored |= reason && !strcmp(mnl_attr_get_str(reason), "user-limit");
	if (batch->ignored)
		return;
	batch->next++;
	record = target_record(target);
	record_fill(record, reply);
	if (!reply_attr(reply, IB_AT_A_ERRNO))
		complete_answer(batch->cmd, target, record, reply);
	batch->each(target, record, reply, batch->context);
	skip_failed(batch);
	progress_show("asking", batch->next, batch->targets->count);
}

static struct nlmsghdr *next_request(const struct batch *batch, unsigned int room)
{
	struct nlmsghdr *request = request_new(batch->cmd, NLM_F_DUMP);

	options_put(request, batch->options);
	if (batch->cmd == IB_AT_CMD_PATH && batch->options->given & BIT(OPT_NO_CONFIRM))
		mnl_attr_put(request, IB_AT_A_NO_CONFIRM, 0, "");
	if (only_testing)
		mnl_attr_put(request, IB_AT_A_TESTING, 0, "");
	for (size_t i = batch->next; i < batch->targets->count && room; i++) {
		if (batch->targets->list[i].failure)
			continue;
		put_target(request, &batch->targets->list[i]);
		room--;
	}
	return request;
}

/* @each gets no reply with a target that had failed before. */
void ask_each(uint8_t cmd, const struct targets *targets, const struct options *options,
	      answer_fn each, void *context)
{
	unsigned int room = geteuid() ? IB_AT_MAX_USER_TARGETS : IB_AT_MAX_TARGETS;
	struct batch batch = {
		.cmd = cmd,
		.targets = targets,
		.options = options,
		.each = each,
		.context = context,
	};

	skip_failed(&batch);
	for (bool paced = false; batch.next < targets->count; paced |= batch.ignored) {
		int ret;

		/* The allowance is for one request a second. */
		if (paced)
			sleep(1);
		batch.ignored = false;
		ret = request_try(next_request(&batch, room), read_reply, &batch);
		/* Root in a container is no administrator. */
		if (ret == -E2BIG && room > IB_AT_MAX_USER_TARGETS)
			room = IB_AT_MAX_USER_TARGETS;
		else if (ret)
			request_failed(ret);
	}
}

/* An answer_fn that adds each record, with its first path, to an array. */
void collect_answer(const struct target *target, json_object *record, const struct nlmsghdr *reply,
		    void *records)
{
	(void)target;
	if (reply && reply_attr(reply, IB_AT_A_PATH))
		record_fill_nest(record, reply_attr(reply, IB_AT_A_PATH));
	json_object_array_add(records, record);
}

/* An array with one record for each target. */
json_object *ask_many(uint8_t cmd, const struct targets *targets, const struct options *options)
{
	json_object *records = must(json_object_new_array());

	ask_each(cmd, targets, options, collect_answer, records);
	return records;
}

static json_object *ask_one(uint8_t cmd, struct target *target, const struct options *options)
{
	json_object *records = ask_many(cmd, &(struct targets){ target, 1, 1 }, options);
	json_object *record = json_object_get(json_object_array_get_idx(records, 0));

	json_object_put(records);
	return record;
}

/* The record is to be freed. */
json_object *ask_ip(uint8_t cmd, const struct ip *ip, const struct options *options)
{
	return ask_one(cmd, &(struct target){ .by = BY_IP, .ip = *ip }, options);
}

/* Likewise. */
json_object *ask_gid(uint8_t cmd, const struct in6_addr *gid, const struct options *options)
{
	return ask_one(cmd, &(struct target){ .by = BY_GID, .gid = *gid }, options);
}

/* Give each target its GID, or a failure. Either all are named by LID, or none. */
void ask_lids(struct targets *targets, const struct options *options)
{
	json_object *records;
	bool any = false;

	for (size_t i = 0; i < targets->count; i++)
		any |= targets->list[i].by == BY_LID && !targets->list[i].failure;
	if (!any)
		return;
	records = ask_many(IB_AT_CMD_OWNER_GET, targets, options);
	for (size_t i = 0; i < targets->count; i++) {
		json_object *record = json_object_array_get_idx(records, i);
		json_object *owners = json_object_object_get(record, "owners");
		struct target *target = &targets->list[i];

		if (!owners) {
			target->failure = json_object_get(record);
		} else if (!json_object_array_length(owners)) {
			target->failure = record_failure(ENXIO, "unknown-lid",
							 "the SA knows no path to this LID, in any partition");
		} else {
			scan_gid(json_object_get_string(json_object_array_get_idx(owners, 0)),
				 &target->gid);
			target->by |= BY_GID;
		}
	}
	json_object_put(records);
}

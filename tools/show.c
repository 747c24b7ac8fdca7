// SPDX-License-Identifier: GPL-2.0
/* The commands that list what the module knows: local, interfaces and mac. */

#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "attr.h"
#include "defs.h"
#include "fatal.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "local_end.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "rails.h"
#include "record.h"
#include "show.h"
#include "table.h"
#include "words.h"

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
	if (!reply_attr(reply, IB_AT_A_SILENCE_MS))
		return;
	record_default_false(record, "sa_restricted");
	json_object_object_del(record, "finding");
	record_set_list(record, "findings", reply, IB_AT_A_FINDING);
}

/* One object of "ibat interfaces", or NULL. It is to be freed. */
json_object *interface_read(unsigned int ifindex)
{
	json_object *records = must(json_object_new_array()), *record, *found = NULL;
	char name[IF_NAMESIZE];

	request_dump(IB_AT_CMD_INTERFACE_GET, read_interface, records);
	for_each_item(record, records)
		if (if_indextoname(ifindex, name) && !strcmp(record_get(record, "dev") ?: "", name))
			found = json_object_get(record);
	json_object_put(records);
	return found;
}

static void read_mac(const struct nlmsghdr *reply, void *records)
{
	record_rename(record_append(records, reply), "dgid", "gid");
}

int do_local(char **argv)
{
	json_object *records = must(json_object_new_array());

	refuse_words(argv + is_word(*argv, "show"));
	print_dump(IB_AT_CMD_LOCAL_GET, read_local, records, records,
		   "addr dev ibdev port pkey gid published unpublished");
	return EXIT_SUCCESS;
}

/* Each port's SA is asked once, unless it is known to be silent. */
static void add_sm_guid(json_object *interface, json_object *guids)
{
	struct rail rail = { .link = link_by_name(host_links(), record_get(interface, "dev")) };
	char *port = format_text("%s/%s", record_get(interface, "ibdev") ?: "",
				 record_get(interface, "port") ?: "");
	struct in6_addr sm;

	if (rail.link && !record_get(guids, port) && !record_get(interface, "reason") &&
	    !record_number(interface, "sa_silence_ms")) {
		char guid[GUID_TEXT_SIZE] = "";

		if (rail_ask_sm(&rail, record_number(interface, "sm_lid"), &sm) == SM_FOUND)
			guid_text(&sm, guid);
		record_set(guids, port, guid);
	}
	if (*(record_get(guids, port) ?: ""))
		record_set(interface, "sm_guid", record_get(guids, port));
	free(port);
}

int do_interfaces(char **argv)
{
	json_object *records = must(json_object_new_array()), *record;
	json_object *guids = must(json_object_new_object());

	refuse_words(argv + is_word(*argv, "show"));
	request_dump(IB_AT_CMD_INTERFACE_GET, read_interface, records);
	for_each_item(record, records)
		add_sm_guid(record, guids);
	json_object_put(guids);
	print_records(records, "dev ibdev port pkey gid lid sm_lid sa_silence_ms sm_guid message");
	return EXIT_SUCCESS;
}

int do_mac(char **argv)
{
	json_object *records = must(json_object_new_array());
	struct targets targets;
	struct options options;

	options_parse(&options, argv, BIT(OPT_DEV) | BIT(OPT_FILE));
	targets = targets_parse(&options, BY_GID);
	if (!targets.count)
		misused("a GID is needed");
	local_end_choose(&options, &targets, false);
	for (size_t i = 0; i < targets.count; i++) {
		struct nlmsghdr *request = request_new(IB_AT_CMD_MAC_GET, NLM_F_ACK);

		mnl_attr_put(request, IB_AT_A_DGID, sizeof(struct in6_addr), &targets.list[i].gid);
		request_run(request, read_mac, records);
	}
	print_records(records, "gid mac rule");
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0
/* ibat doctor: the order of the checks, and those of the host as a whole. */

#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "doctor/arp.h"
#include "doctor/doctor.h"
#include "doctor/link.h"
#include "doctor/neighbours.h"
#include "doctor/peer.h"
#include "doctor/report.h"
#include "doctor/service.h"
#include "fatal.h"
#include "ib_at_netlink.h"
#include "local_end.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "rails.h"
#include "record.h"
#include "words.h"

#define DEFAULT_TIMEOUT_MS	3000
#define RECENT_MINUTES		10

static void parse_arguments(struct doctor *doctor, struct rails *rails, char **argv)
{
	struct options *options = &doctor->options;
	unsigned int kind, by;

	options_parse(options, argv, (GID_OPTIONS & ~BIT(OPT_FRESH)) | BIT(OPT_FROM) |
				     LIST_OPTIONS | SERVICE_OPTIONS);
	if (!options->value[OPT_TIMEOUT])
		options_set(options, OPT_TIMEOUT, DEFAULT_TIMEOUT_MS);
	kind = targets_take_kind(options, BY_GID | BY_LID);
	/* With an interface, link-local text is an IP address. */
	by = kind ?: BY_IP | BY_GID | (options->value[OPT_DEV] ? 0 : GUESS_BY_PREFIX);
	doctor->peers = targets_parse(options, by | EACH_ONCE);
	if (!doctor->peers.count && kind)
		misused("%s is needed", kind == BY_GID ? "a GID" : "a LID");
	if (!doctor->peers.count && options->given & (BIT(OPT_FROM) | SERVICE_OPTIONS))
		misused("%s needs a peer's IP address",
			options->from.family ? "from" : "a path's option");
	*rails = rails_find(options, &doctor->peers, true);
	local_end_choose(options, &doctor->peers, true);

	doctor->needs_address = !doctor->peers.count;
	for (size_t i = 0; i < doctor->peers.count; i++)
		doctor->needs_address |= doctor->peers.list[i].by == BY_IP &&
					 !is_link_local(&doctor->peers.list[i].ip);
}

/* The interface that was named or leads to the peer, or would if it were up; or NULL. */
static struct link *chosen_link(const struct doctor *doctor, const struct ip *peer)
{
	const struct ip *from = &doctor->options.from;
	unsigned int dev = doctor->options.value[OPT_DEV] ?: peer->scope;
	struct link *link = link_by_index(doctor->links, dev);

	if (link || !peer->family)
		return link;
	/* Unlike the IP stack, ib_at prefers the source's own interface. */
	link = link_with_address(doctor->links, from);
	if (link && link_has_subnet(link, peer))
		return link;
	link = link_by_index(doctor->links, route_interface(peer, from, dev)) ?:
	       link_with_address(doctor->links, peer);
	if (link)
		return link;
	for (link = doctor->links; link; link = link->next)
		if ((!dev || link->master == dev) && link_has_subnet(link, peer))
			break;
	return link;
}

/* The interface that leads to @peer, or if that is not known all. Returns true if one works. */
static bool check_way_out(const struct doctor *doctor, const struct target *peer)
{
	static int any_works = -1;
	struct link *link = peer->rail ? link_by_index(doctor->links, peer->rail->link->ifindex) :
					 chosen_link(doctor, &peer->ip);

	if (link)
		return check_link(doctor, link);
	if (any_works < 0)
		any_works = check_links(doctor);
	return any_works;
}

/* A peer is left out if the way out of this host has a fault. */
static void check_ways(const struct doctor *doctor, size_t *faulty, size_t *skipped)
{
	struct targets open = {};

	for (size_t i = 0; i < doctor->peers.count; i++) {
		const struct target *peer = &doctor->peers.list[i];

		if ((check_way_out(doctor, peer) && doctor->module) || peer->failure)
			targets_append(&open, peer);
	}
	ask_lids(&open, &doctor->options);
	peer_findings_begin();
	*faulty = check_peers(doctor, &open);
	*skipped = doctor->peers.count - open.count;
	peer_findings_end();
	free(open.list);
}

/* The module keeps failed neighbours only in groups. Each group counts as one failure. */
static void collect_neighbour(const struct nlmsghdr *reply, void *failures)
{
	json_object *group = record_of(reply);

	if (record_is(group, "asker", "ipoib"))
		json_object_array_add(failures, group);
	else
		json_object_put(group);
}

/* A failure in the past is no fault now, so it gets only a note. */
static void check_failures(const struct doctor *doctor, json_object *failures)
{
	bool one_peer = doctor->peers.count == 1 && !doctor->peers.list->failure &&
			!(doctor->peers.list->by & BY_LID);
	char text[INET6_ADDRSTRLEN], *age;
	const char *subject = one_peer ? peer_subject(doctor->peers.list, text) : "host";
	json_object *failure, *latest = NULL;
	unsigned int count = 0;

	for_each_item(failure, failures) {
		if (record_number(failure, "age_ms") > RECENT_MINUTES * 60 * 1000 ||
		    is_word(record_get(failure, "reason"), "cancelled") ||
		    (one_peer && !record_is(failure, "dst", subject) &&
		     !record_is(failure, "ip", subject)))
			continue;
		if (!latest || record_number(failure, "age_ms") <= record_number(latest, "age_ms"))
			latest = failure;
		count++;
	}
	if (!latest) {
		passed("failures", subject, "none in %d minutes", RECENT_MINUTES);
		return;
	}
	age = duration_text(record_number(latest, "age_ms"));
	found(NOTE, RECENT_FAILURES, subject, "%u in %d minutes; the latest, %s ago: %s: %s", count,
	      RECENT_MINUTES, age, record_get(latest, "ip") ?: record_get(latest, "dst") ?: "-",
	      record_get(latest, "message"));
	free(age);
}

/* Returns true if it can be asked. Without it no peer is checked, which is a fault. */
static bool check_module(const struct doctor *doctor)
{
	char version[LINE_SIZE];

	if (module_is_too_old()) {
		found(doctor->peers.count ? FAULT : WARNING, MODULE_TOO_OLD, "ib_at",
		      "the loaded module is too old for this ibat, so what needs it is not checked");
		return false;
	}
	if (!module_loaded())
		found(FAULT, MODULE_MISSING, "ib_at", "the module is not loaded");
	else if (read_line(version, "/sys/module/ib_at/version") &&
		 strverscmp(version, IB_AT_VERSION) < 0)
		found(WARNING, MODULE_TOO_OLD, "ib_at", "the loaded module is %s, but ibat is %s",
		      version, IB_AT_VERSION);
	else
		passed("module", "ib_at", "loaded");
	return module_loaded();
}

/* On a host with several rails, find out which has each peer that is named by GID or LID. */
static void locate_peers(struct doctor *doctor, struct rails *rails)
{
	json_object *answers = must(json_object_new_array());
	struct options options = doctor->options;
	struct targets gids = {};

	rails_ask_lids(rails, &doctor->peers, &options);
	for (size_t i = 0; i < doctor->peers.count; i++)
		if (doctor->peers.list[i].by == BY_GID)
			targets_append(&gids, &doctor->peers.list[i]);
	options.given &= ~SERVICE_OPTIONS;
	options_set(&options, OPT_NO_CONFIRM, 0);
	rails_ask_each(rails, IB_AT_CMD_PATH, &gids, &options, collect_answer, answers);
	for (size_t i = 0, next = 0; i < doctor->peers.count; i++)
		if (doctor->peers.list[i].by == BY_GID)
			doctor->peers.list[i] = gids.list[next++];
	json_object_put(answers);
	free(gids.list);
}

int do_doctor(char **argv)
{
	json_object *failures = must(json_object_new_array());
	struct doctor doctor = {};
	size_t faulty, skipped;
	struct rails rails;

	only_testing = true;
	parse_arguments(&doctor, &rails, argv);
	doctor.module = check_module(&doctor);
	doctor.ports = host_ports();
	doctor.links = host_links();

	if (doctor.module && rails.count)
		locate_peers(&doctor, &rails);
	if (!doctor.peers.count) {
		check_way_out(&doctor, &(struct target){});
		check_neighbour_tables();
	}
	check_ways(&doctor, &faulty, &skipped);
	check_arp(&doctor);
	if (doctor.module) {
		check_service();
		request_dump(IB_AT_CMD_FAILURE_GET, record_collect, failures);
		request_dump(IB_AT_CMD_FAILURE_GROUP_GET, collect_neighbour, failures);
		check_failures(&doctor, failures);
	}
	if (doctor.peers.count > 1)
		summarise(doctor.peers.count, faulty, skipped);

	json_object_put(failures);
	return report_findings();
}

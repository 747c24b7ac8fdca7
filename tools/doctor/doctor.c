// SPDX-License-Identifier: GPL-2.0
/* ibat doctor: the order of the checks, and those of the host as a whole. */

#include "doctor/arp.h"
#include "doctor/link.h"
#include "doctor/peer.h"
#include "doctor/report.h"

#define DEFAULT_TIMEOUT_MS	3000
#define RECENT_MINUTES		10

/* Returns NULL, or why the peer's name has no address. */
static const char *parse_arguments(struct doctor *doctor, char **argv)
{
	struct options *options = &doctor->options;
	struct ip *peer = &doctor->peer;
	const char *trouble = NULL;

	options_parse(options, argv, GID_OPTIONS | BIT(OPT_FROM));
	if (options->word_count > 1)
		die(EXIT_USAGE, "doctor takes one IP address at most");
	if (!options->value[OPT_TIMEOUT])
		options_set(options, OPT_TIMEOUT, DEFAULT_TIMEOUT_MS);
	if (!options->word_count) {
		if (options->from.family)
			die(EXIT_USAGE, "from needs a peer's IP address");
		return NULL;
	}
	if (!parse_numeric_ip(options->words[0], peer))
		trouble = parse_host(options->words[0], options->from.family, peer);
	if (!trouble)
		bytes_text(&peer->bytes, ip_size(peer), doctor->peer_text);
	return trouble;
}

/* The interface that was named or leads to the peer, or would if it were up; or NULL. */
static const struct link *chosen_link(const struct doctor *doctor)
{
	const struct ip *peer = &doctor->peer, *from = &doctor->options.from;
	unsigned int dev = doctor->options.value[OPT_DEV] ?: peer->scope;
	const struct link *link = link_by_index(doctor->links, dev);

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

/* Another listener does no harm until ib_at should answer too. */
static void check_ibacm(void)
{
	unsigned int ours = read_number("/sys/module/ib_at/parameters/local_service") > 0;

	if (path_listeners() <= ours)
		passed("ibacm", "host", "no other service for path queries is seen");
	else if (ours)
		found(WARNING, IBACM_CONFLICT, "host",
		      "another service, such as ibacm, races with ib_at to answer path queries");
	else
		found(NOTE, IBACM_RUNNING, "host",
		      "another service, such as ibacm, answers rdma_cm's path queries");
}

/* A failure in the past is no fault now, so it gets only a note. */
static void check_failures(const struct doctor *doctor, json_object *failures)
{
	const char *subject = doctor->peer.family ? doctor->peer_text : "host";
	json_object *failure, *latest = NULL;
	unsigned int count = 0;

	for_each_item(failure, failures) {
		if (record_number(failure, "age_ms") > RECENT_MINUTES * 60 * 1000 ||
		    is_word(record_get(failure, "reason"), "cancelled") ||
		    (doctor->peer.family && !is_word(record_get(failure, "dst"), subject)))
			continue;
		latest = failure;
		count++;
	}
	if (latest)
		found(NOTE, RECENT_FAILURES, subject,
		      "%u in %d minutes; the latest, %ju s ago: %s: %s", count, RECENT_MINUTES,
		      (uintmax_t)record_number(latest, "age_ms") / 1000,
		      record_get(latest, "dst") ?: "-", record_get(latest, "message"));
	else
		passed("failures", subject, "none in %d minutes", RECENT_MINUTES);
}

int do_doctor(char **argv)
{
	struct doctor doctor = {};
	const char *trouble = parse_arguments(&doctor, argv);
	json_object *failures = must(json_object_new_array());
	bool usable;

	doctor.module = module_loaded();
	doctor.ports = ports_read();
	doctor.links = links_read();

	if (doctor.module) {
		passed("module", "ib_at", "loaded");
		/* Before our own questions add to them. */
		request_dump(IB_AT_CMD_FAILURE_GET, record_collect, failures);
	} else {
		found(FAULT, MODULE_MISSING, "ib_at", "the module is not loaded");
	}
	usable = check_links(&doctor, chosen_link(&doctor));
	if (trouble)
		found(FAULT, UNKNOWN_HOST, doctor.options.words[0], "%s", trouble);
	else if (usable && doctor.module && doctor.peer.family)
		check_peer(&doctor);
	check_arp(&doctor);
	if (doctor.module) {
		check_ibacm();
		check_failures(&doctor, failures);
	}

	json_object_put(failures);
	links_free(doctor.links);
	ports_free(doctor.ports);
	return report_findings();
}

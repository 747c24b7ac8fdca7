// SPDX-License-Identifier: GPL-2.0
/* ibat qualify: which ports and peers are tried, in what order, and the verdict. */

#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "doctor/report.h"
#include "fatal.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "local_end.h"
#include "netlink.h"
#include "output.h"
#include "qualify/probes.h"
#include "qualify/qualify.h"
#include "qualify/records.h"
#include "qualify/sa.h"
#include "qualify/versions.h"
#include "rails.h"
#include "record.h"

/* A sound port takes about 2 s. After this, no further port is begun. */
#define BEGIN_WITHIN_US		30000000
#define LOOKUP_TIMEOUT_MS	5000

static bool is_anonymous(const struct options *options)
{
	return options->given & BIT(OPT_ANONYMOUS);
}

/* To be freed. */
static char *peer_name(const struct options *options, const char *name)
{
	static unsigned int count;

	return is_anonymous(options) ? format_text("peer %u", ++count) : format_text("%s", name);
}

/* Evenly from the whole list, which often has one kind of host after another. */
static void keep_sample(struct targets *targets)
{
	if (targets->count <= PEERS_MAX)
		return;
	for (size_t i = 0; i < PEERS_MAX; i++)
		targets->list[i] = targets->list[i * (targets->count - 1) / (PEERS_MAX - 1)];
	targets->count = PEERS_MAX;
}

/* The paths to those that were named, each with its "subject". The others get a finding. */
static json_object *find_peers(struct rails *rails, struct targets *targets,
			       const struct options *options)
{
	struct options lookup = *options;
	json_object *paths = must(json_object_new_array());

	keep_sample(targets);
	lookup.given &= BIT(OPT_DEV);
	options_set(&lookup, OPT_TIMEOUT, LOOKUP_TIMEOUT_MS);
	rails_ask_each(rails, IB_AT_CMD_PATH, targets, &lookup, collect_answer, paths);
	for (size_t i = 0; i < targets->count; i++) {
		json_object *path = json_object_array_get_idx(paths, i);
		char *name = peer_name(options, targets->list[i].text);

		record_set(path, "subject", name);
		if (is_anonymous(options))
			record_set(path, "message", "it was not found");
		lookup_failed(WARNING, name, path);
		free(name);
	}
	return paths;
}

static void add_peer(struct trial *trial, const struct in6_addr *gid, char *name)
{
	bool known = trial->peer_count == ARRAY_SIZE(trial->peers);

	for (size_t i = 0; i < trial->peer_count; i++)
		known |= same_guid(&trial->peers[i].gid, gid);
	if (known)
		free(name);
	else
		trial->peers[trial->peer_count++] =
			(struct trial_peer){ .name = name, .gid = *gid };
}

/* The @named peers that the interface leads to, or if none were named, its neighbours. */
static void add_peers(struct trial *trial, json_object *named)
{
	const struct neighbours *all = host_neighbours();
	char text[INET6_ADDRSTRLEN];
	struct in6_addr gid;
	json_object *path;

	add_peer(trial, &trial->link->gid, format_text("%s", trial->name));
	for_each_item(path, named)
		if (!record_get(path, "reason") && record_is(path, "dev", trial->link->name) &&
		    scan_gid(record_get(path, "dgid"), &gid))
			add_peer(trial, &gid, format_text("%s", record_get(path, "subject")));
	for (size_t i = 0; !json_object_array_length(named) && i < all->count; i++) {
		const struct neighbour *neighbour = &all->list[i];

		bytes_text(&neighbour->ip.bytes, ip_size(&neighbour->ip), text);
		if (neighbour->ifindex == trial->link->ifindex)
			add_peer(trial, &neighbour->gid, peer_name(trial->options, text));
	}
}

static void run_trial(struct trial *trial)
{
	int error = mad_port_open(&trial->mads, trial->port);

	report_port_versions(trial);
	if (error) {
		found(FAULT, NO_UMAD, trial->name, "cannot send MADs of its own: %s",
		      strerror(-error));
		return;
	}
	if (check_sa_answers(trial)) {
		find_paths(trial);
		check_sa_habits(trial);
		check_probes(trial);
		check_records(trial);
		check_own_record(trial);
	}
	mad_port_close(&trial->mads);
}

/* With @named peers, only an interface that leads to one. Else the first of each port. */
static bool is_to_be_tried(const struct options *options, const struct link *link,
			   const struct port *port, json_object *named)
{
	json_object *path;

	if (!port || !link->up || !link->carrier || link->slave)
		return false;
	if (options->value[OPT_DEV])
		return link->ifindex == options->value[OPT_DEV];
	for_each_item(path, named)
		if (record_is(path, "dev", link->name))
			return true;
	return !json_object_array_length(named) && port->verdict == UNCHECKED;
}

static void try_links(const struct options *options, json_object *named, uint64_t began)
{
	unsigned int tried = 0;

	for (const struct link *link = host_links(); link; link = link->next) {
		struct port *port = port_with_guid(host_ports(), &link->gid);
		struct trial trial = { .options = options, .link = link, .port = port };

		if (!is_to_be_tried(options, link, port, named))
			continue;
		port->verdict = ANSWERED;
		trial.name = is_anonymous(options) ? format_text("port %u", tried + 1) :
						     format_text("%s", link->name);
		add_peers(&trial, named);
		if (tried++ && now_us() - began > BEGIN_WITHIN_US)
			found(WARNING, NOT_TRIED, trial.name, "earlier ports used up the time");
		else
			run_trial(&trial);
		while (trial.peer_count)
			free(trial.peers[--trial.peer_count].name);
		free(trial.name);
	}
	if (!tried)
		found(FAULT, NO_INTERFACE, "host",
		      "no IPoIB interface works%s; run \"ibat doctor\"",
		      json_object_array_length(named) ? " and leads to a peer" : "");
}

static void report_verdict(void)
{
	/* These two faults have a setting that mends them. */
	bool no_tables = was_found(TABLE_DIFFERS), all_services = was_found(SERVICE_SHARED);
	bool unfit = was_found(MODULE_MISSING) || was_found(NO_INTERFACE) || was_found(NO_UMAD) ||
		     was_found(SA_SILENT) || was_found(SA_REFUSED) || was_found(PROBES_LAX) ||
		     was_found(RECORD_DIFFERS);
	bool partly = was_found(NO_PEERS) || was_found(NOT_TRIED);
	char *settings = format_text("local_service=%s%s%s",
				     unfit || was_found(SL_VARIES) ? "0" : "observe",
				     no_tables ? " path_batch=0" : "",
				     all_services ? " qos_service_ids=1" : "");
	json_object *verdict;

	if (faults_found())
		verdict = found(FAULT, NOT_QUALIFIED, "host", "failed; use %s", settings);
	else
		verdict = passed("verdict", "host", "passed%s; use %s",
				 partly ? " as far as it was tried" : "", settings);
	record_set(verdict, "settings", settings);
	free(settings);
}

int do_qualify(char **argv)
{
	uint64_t began = now_us();
	struct targets targets;
	struct options options;
	struct rails rails;
	unsigned int kind;

	options_parse(&options, argv, BIT(OPT_DEV) | BIT(OPT_FILE) | BIT(OPT_TCP_PORT) |
				      BIT(OPT_SERVICE_ID) | BIT(OPT_ANONYMOUS) |
				      BIT(OPT_SUFFIX));
	only_testing = true;
	kind = targets_take_kind(&options, BY_GID);
	targets = targets_parse(&options, (kind ?: BY_IP | BY_GID | GUESS_BY_PREFIX) | EACH_ONCE);
	if (kind && !targets.count)
		misused("a GID is needed");
	rails = rails_find(&options, &targets, true);
	local_end_choose(&options, &targets, true);

	report_host_versions();
	if (module_loaded())
		try_links(&options, find_peers(&rails, &targets, &options), began);
	else
		found(FAULT, MODULE_MISSING, "ib_at", "the module is not loaded");
	report_verdict();
	return report_findings();
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The way to peers: route, neighbour, ATS record and path. Each question goes to all
 * peers at once, so that a thousand dead ones take no longer than one.
 */

#include <stdio.h>
#include <stdlib.h>

#include "doctor/causes.h"
#include "doctor/paths.h"
#include "doctor/peer.h"
#include "doctor/report.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "record.h"
#include "terminal.h"

/* In the order asked. The cache must be read before a fresh answer replaces it. */
enum question { HELD, CACHED, FRESH, CLAIMED, PUBLISHED, QUESTIONS };

/* An answer is NULL if the question did not apply. */
struct peer {
	const struct target *target;
	struct json_object *answers[QUESTIONS];
};

static bool succeeded(json_object *answer)
{
	return answer && !record_get(answer, "reason");
}

/* Nobody publishes a link-local address. */
static bool applies(const struct peer *peer, enum question question)
{
	const struct target *target = peer->target;

	if (target->failure)
		return false;
	if (target->by != BY_IP)
		return question == CACHED || question == FRESH ||
		       (question == PUBLISHED && succeeded(peer->answers[FRESH]));
	if (question == CLAIMED)
		return succeeded(peer->answers[FRESH]) && !is_link_local(&target->ip) &&
		       record_is(peer->answers[FRESH], "via", "arp");
	if (question == FRESH && record_is(peer->answers[HELD], "stage", "ats"))
		return true;
	return question == HELD || (question != PUBLISHED && succeeded(peer->answers[HELD]));
}

static void ask_peers(const struct doctor *doctor, struct peer *peers, size_t count,
		      enum question question)
{
	static const uint8_t commands[QUESTIONS] = {
		[HELD] = IB_AT_CMD_RESOLVE, [CACHED] = IB_AT_CMD_PATH, [FRESH] = IB_AT_CMD_PATH,
		[CLAIMED] = IB_AT_CMD_RESOLVE, [PUBLISHED] = IB_AT_CMD_REVERSE,
	};
	struct options options = doctor->options;
	struct targets asked = {};
	json_object *answers;
	size_t next = 0;

	options_set(&options, question > CACHED ? OPT_FRESH : OPT_NO_CONFIRM, 0);
	if (question == CLAIMED)
		options_set(&options, OPT_VIA, IB_AT_VIA_ATS);
	for (size_t i = 0; i < count; i++)
		if (applies(&peers[i], question))
			targets_append(&asked, peers[i].target);
	answers = ask_many(commands[question], &asked, &options);
	for (size_t i = 0; i < count; i++)
		if (applies(&peers[i], question))
			peers[i].answers[question] =
				json_object_get(json_object_array_get_idx(answers, next++));
	json_object_put(answers);
	free(asked.list);
}

/* A peer that publishes nothing at all has ats_publish=0, or no ib_at: its operator's choice. */
static bool publishes_nothing(const struct doctor *doctor, json_object *fresh)
{
	const struct link *link = link_by_name(doctor->links, record_get(fresh, "dev"));
	struct options options;
	json_object *answer;
	struct in6_addr gid;
	bool nothing;

	if (!link)
		return false;
	options = link_options(doctor, link);
	scan_gid(record_get(fresh, "dgid"), &gid);
	answer = ask_gid(IB_AT_CMD_REVERSE, &gid, &options);
	nothing = failed_for(answer, NO_RECORD);
	json_object_put(answer);
	return nothing;
}

static bool is_disputed(const struct doctor *doctor, const struct peer *peer, const char *subject,
			json_object *answer)
{
	const struct link *link = link_by_name(doctor->links, record_get(answer, "dev"));

	return link && failed_for(answer, AMBIGUOUS) &&
	       found_rival_claims(doctor, link, &peer->target->ip, subject);
}

/* Returns false if it is in doubt which port has the address. */
static bool check_record(const struct doctor *doctor, const struct peer *peer, const char *subject)
{
	json_object *claimed = peer->answers[CLAIMED], *fresh = peer->answers[FRESH];
	bool by_choice = failed_for(claimed, NO_RECORD) && publishes_nothing(doctor, fresh);

	if (is_disputed(doctor, peer, subject, claimed))
		return false;
	if (lookup_failed(by_choice ? NOTE : WARNING, subject, claimed))
		return true;
	if (record_is(claimed, "dgid", record_get(fresh, "dgid"))) {
		passed("ats", subject, "its record agrees with ARP");
		return true;
	}
	found(FAULT, ATS_MISMATCH, subject, "ARP gives %s, but ATS gives %s",
	      record_get(fresh, "dgid"), record_get(claimed, "dgid"));
	return false;
}

static void check_addresses(json_object *published, const char *subject)
{
	json_object *addrs = json_object_object_get(published, "addrs");

	if (!lookup_failed(failed_for(published, NO_RECORD) ? NOTE : WARNING, subject, published))
		passed("ats", subject, "it publishes %s%s",
		       json_object_get_string(json_object_array_get_idx(addrs, 0)),
		       json_object_array_length(addrs) > 1 ? ", and more" : "");
}

/* If @answer is a failure, makes it a finding, and looks for its cause. */
static bool failed(const struct doctor *doctor, const struct peer *peer, const char *subject,
		   json_object *answer)
{
	const struct link *link = link_by_name(doctor->links, record_get(answer, "dev"));
	struct in6_addr gid = peer->target->gid;

	if (is_disputed(doctor, peer, subject, answer))
		return true;
	if (!lookup_failed(FAULT, subject, answer))
		return false;
	if (succeeded(peer->answers[HELD]))
		scan_gid(record_get(peer->answers[HELD], "dgid"), &gid);
	if (link && failed_for(answer, NO_ARP_REPLY))
		explain_no_arp_reply(doctor, link, &peer->target->ip, subject);
	if (link && failed_for(answer, NO_PATH) && !IN6_IS_ADDR_UNSPECIFIED(&gid))
		explain_no_path(doctor, link, &gid, subject);
	return true;
}

/* Returns false if the path is not worth checking. */
static bool check_address(const struct doctor *doctor, const struct peer *peer, const char *subject)
{
	json_object *held = peer->answers[HELD], *fresh = peer->answers[FRESH];
	const char *gid = record_get(succeeded(fresh) ? fresh : held, "dgid");

	/* What ATS lacked may have been cached. */
	if (!succeeded(held) && fresh)
		held = fresh;
	if (failed(doctor, peer, subject, held))
		return false;
	passed("route", subject, "by %s, from %s", record_get(held, "dev") ?: "-",
	       record_get(held, "src"));
	if (!succeeded(fresh) && !failed_for(fresh, NO_PATH))
		return true;

	if (record_is(held, "via", "local"))
		passed("neighbour", subject, "the address is this host's own");
	else if (record_is(held, "via", "ats"))
		passed("ats", subject, "behind an IP gateway; its record gives %s", gid);
	else if (record_is(held, "dgid", gid))
		passed("neighbour", subject, "ARP gives %s", gid);
	else
		found(FAULT, STALE_NEIGHBOUR, subject,
		      "the neighbour table had %s, but ARP gives %s", record_get(held, "dgid"),
		      gid);
	return !peer->answers[CLAIMED] || check_record(doctor, peer, subject);
}

/* How findings name it. */
const char *peer_subject(const struct target *target, char text[INET6_ADDRSTRLEN])
{
	if (target->by & BY_LID) {
		sprintf(text, "lid %u%s%s", target->lid, target->rail ? " on " : "",
			target->rail ? target->rail->link->name : "");
		return text;
	}
	if (target->failure)
		return target->text;
	if (target->by == BY_IP)
		return bytes_text(&target->ip.bytes, ip_size(&target->ip), text);
	return bytes_text(&target->gid, sizeof(target->gid), text);
}

static void check_peer(const struct doctor *doctor, const struct peer *peer,
		       json_object *service_entries)
{
	json_object *cached = peer->answers[CACHED], *fresh = peer->answers[FRESH];
	char text[INET6_ADDRSTRLEN];
	const char *subject = peer_subject(peer->target, text);

	if (peer->target->failure) {
		lookup_failed(FAULT, subject, peer->target->failure);
		return;
	}
	if (peer->target->by & BY_LID)
		passed("lid", subject, "it is %s", record_get(fresh, "gid"));
	else if (peer->target->rail && succeeded(fresh))
		passed("route", subject, "by %s", peer->target->rail->link->name);
	if ((peer->answers[HELD] && !check_address(doctor, peer, subject)) ||
	    failed(doctor, peer, subject, fresh))
		return;
	if (peer->answers[PUBLISHED])
		check_addresses(peer->answers[PUBLISHED], subject);
	/* After a stale neighbour entry, the cached path is another port's. */
	if (!record_is(cached, "dgid", record_get(fresh, "dgid")))
		cached = NULL;
	check_paths(doctor, subject, cached, fresh, service_entries);
}

/* Returns how many have a fault. */
size_t check_peers(const struct doctor *doctor, const struct targets *targets)
{
	struct peer *peers = must(calloc(targets->count + 1, sizeof(*peers)));
	json_object *entries = doctor->module && targets->count ? service_entries_read() : NULL;
	size_t faulty = 0;

	for (size_t i = 0; i < targets->count; i++)
		peers[i].target = &targets->list[i];
	for (enum question question = 0; question < QUESTIONS; question++)
		ask_peers(doctor, peers, targets->count, question);
	for (size_t i = 0; i < targets->count; i++) {
		size_t before = faults_found();

		check_peer(doctor, &peers[i], entries);
		faulty += faults_found() > before;
		for (enum question question = 0; question < QUESTIONS; question++)
			json_object_put(peers[i].answers[question]);
		progress_show("checking", i + 1, targets->count);
	}
	json_object_put(entries);
	free(peers);
	return faulty;
}

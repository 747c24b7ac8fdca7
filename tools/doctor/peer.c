// SPDX-License-Identifier: GPL-2.0
/* The way to one peer: route, neighbour, ATS record and path. */

#include <string.h>

#include "doctor/peer.h"
#include "doctor/report.h"

/* Returns false if it is in doubt which port has the address. */
static bool check_record(const struct doctor *doctor, const char *arp_gid)
{
	struct options options = doctor->options;
	const char *peer = doctor->peer_text;
	json_object *answer;
	bool agree = true;

	options_set(&options, OPT_VIA, IB_AT_VIA_ATS);
	answer = look_up_one(IB_AT_CMD_RESOLVE, &doctor->peer, NULL, &options);
	if (!lookup_failed(WARNING, peer, answer)) {
		agree = is_word(record_get(answer, "dgid"), arp_gid);
		if (agree)
			passed("ats", peer, "its record agrees with ARP");
		else
			found(FAULT, ATS_MISMATCH, peer, "ARP gives %s, but ATS gives %s", arp_gid,
			      record_get(answer, "dgid"));
	}
	json_object_put(answer);
	return agree;
}

/* The questions to compare: the plain one, and each that the cache has an answer to. */
struct questions {
	struct in6_addr gid;
	struct options *options;
	size_t count;
};

static void copy_option(struct options *options, enum option option, const struct nlattr *attr)
{
	if (attr)
		options_set(options, option, attr_number(attr));
}

static void read_entry(const struct nlmsghdr *entry, void *context)
{
	const void *dgid = mnl_attr_get_payload(reply_attr(entry, IB_AT_A_DGID));
	struct questions *questions = context;
	struct options options = questions->options[0];

	copy_option(&options, OPT_SERVICE_ID, reply_attr(entry, IB_AT_A_SERVICE_ID));
	copy_option(&options, OPT_QOS, reply_attr(entry, IB_AT_A_QOS_CLASS));
	copy_option(&options, OPT_TCLASS, reply_attr(entry, IB_AT_A_TRAFFIC_CLASS));
	if (memcmp(dgid, &questions->gid, sizeof(questions->gid)) ||
	    options.given == questions->options[0].given)
		return;
	questions->options = must(reallocarray(questions->options, questions->count + 1,
					       sizeof(options)));
	questions->options[questions->count++] = options;
}

static bool path_changed(const char *peer, json_object *cached, json_object *fresh)
{
	static const char * const keys[] = {
		"dlid", "slid", "sl", "mtu", "rate", "hop_limit", "tclass", "packet_life",
	};

	if (!record_number(cached, "cached") || record_get(fresh, "reason"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *old = record_get(cached, keys[i]) ?: "-";
		const char *new = record_get(fresh, keys[i]) ?: "-";

		if (strcmp(old, new)) {
			found(FAULT, PATH_DIFFERS, peer, "the cache had %s %s, but the SA gives %s",
			      keys[i], old, new);
			return true;
		}
	}
	return false;
}

/* Only the plain question must have a path: a cached one may be for another port. */
static bool check_path(const struct doctor *doctor, struct options options, bool plain)
{
	const char *peer = doctor->peer_text;
	json_object *cached, *fresh;
	bool good;

	cached = look_up_one(IB_AT_CMD_PATH, &doctor->peer, NULL, &options);
	options_set(&options, OPT_FRESH, 0);
	if (record_number(cached, "cached"))
		fresh = look_up_one(IB_AT_CMD_PATH, &doctor->peer, NULL, &options);
	else
		fresh = json_object_get(cached);

	good = !path_changed(peer, cached, fresh) && !(plain && lookup_failed(FAULT, peer, fresh));
	if (good && plain)
		passed("path", peer, "LID %s, SL %s, MTU %s, %s Gb/s", record_get(fresh, "dlid"),
		       record_get(fresh, "sl"), record_get(fresh, "mtu") ?: "-",
		       record_get(fresh, "rate") ?: "-");
	json_object_put(cached);
	json_object_put(fresh);
	return good;
}

static void check_paths(const struct doctor *doctor, const char *gid)
{
	struct questions questions = { .count = 1 };

	scan_gid(gid, &questions.gid);
	questions.options = must(malloc(sizeof(*questions.options)));
	questions.options[0] = doctor->options;
	request_dump(IB_AT_CMD_CACHE_GET, read_entry, &questions);
	for (size_t i = 0; i < questions.count; i++)
		if (!check_path(doctor, questions.options[i], !i))
			break;
	free(questions.options);
}

static void check_resolved(const struct doctor *doctor, json_object *answer)
{
	const char *gid = record_get(answer, "dgid"), *via = record_get(answer, "via");
	const char *peer = doctor->peer_text;

	passed("route", peer, "by %s, from %s", record_get(answer, "dev") ?: "-",
	       record_get(answer, "src"));
	if (is_word(via, "ats"))
		passed("ats", peer, "behind an IP gateway; its record gives %s", gid);
	if (is_word(via, "arp")) {
		passed("neighbour", peer, "ARP gives %s", gid);
		/* Nobody publishes a link-local address. */
		if (!is_link_local(&doctor->peer) && !check_record(doctor, gid))
			return;
	}
	check_paths(doctor, gid);
}

void check_peer(const struct doctor *doctor)
{
	json_object *answer = look_up_one(IB_AT_CMD_RESOLVE, &doctor->peer, NULL, &doctor->options);

	if (!lookup_failed(FAULT, doctor->peer_text, answer))
		check_resolved(doctor, answer);
	json_object_put(answer);
}

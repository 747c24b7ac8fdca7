// SPDX-License-Identifier: GPL-2.0
/* Whether the cached paths to a peer are still the SA's. */

#include <stdlib.h>

#include "attr.h"
#include "defs.h"
#include "doctor/paths.h"
#include "doctor/report.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "record.h"
#include "words.h"

/* Each costs the SA a query, and under QoS a job leaves an entry for each of its ports. */
#define SERVICES_A_PEER	4
#define SERVICES_IN_ALL	64

static const struct {
	enum option option;
	uint16_t attr;
} service_keys[] = {
	{ OPT_SERVICE_ID, IB_AT_A_SERVICE_ID },
	{ OPT_QOS, IB_AT_A_QOS_CLASS },
	{ OPT_TCLASS, IB_AT_A_TRAFFIC_CLASS },
};

/* A question is an array with a number or null for each of service_keys. */
static void read_entry(const struct nlmsghdr *entry, void *entries)
{
	json_object *question = must(json_object_new_array()), *questions;
	char gid[INET6_ADDRSTRLEN];
	bool plain = true;

	for (size_t i = 0; i < ARRAY_SIZE(service_keys); i++) {
		const struct nlattr *attr = reply_attr(entry, service_keys[i].attr);

		json_object_array_add(question,
				      attr ? must(json_object_new_int64(attr_number(attr))) : NULL);
		plain &= !attr;
	}
	if (plain || reply_attr(entry, IB_AT_A_STALE)) {
		json_object_put(question);
		return;
	}
	bytes_text(mnl_attr_get_payload(reply_attr(entry, IB_AT_A_DGID)), sizeof(struct in6_addr),
		   gid);
	if (!json_object_object_get_ex(entries, gid, &questions)) {
		questions = must(json_object_new_array());
		json_object_object_add(entries, gid, questions);
	}
	json_object_array_add(questions, question);
}

/* By GID, the questions for a service or class that the cache has young answers to. */
json_object *service_entries_read(void)
{
	json_object *entries = must(json_object_new_object());

	request_dump(IB_AT_CMD_CACHE_GET, read_entry, entries);
	return entries;
}

/* The first key in which two paths differ, or NULL. */
const char *path_difference(json_object *a, json_object *b, bool ignore_sl)
{
	static const char * const keys[] = {
		"dlid", "slid", "mtu", "rate_code", "hop_limit", "tclass", "flow_label",
		"packet_life", "sl",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys) - ignore_sl; i++)
		if (record_number(a, keys[i]) != record_number(b, keys[i]))
			return keys[i];
	return NULL;
}

/* One path as a ULP would get it, and as the SA gives it for the question in @options. */
struct comparison {
	const char *subject;
	struct link *link;
	struct in6_addr gid;
	struct options options;
	json_object *cached;
	json_object *fresh;
};

static json_object *ask_fresh(const struct comparison *paths, struct options options)
{
	options_set(&options, OPT_FRESH, 0);
	return ask_gid(IB_AT_CMD_PATH, &paths->gid, &options);
}

/* Some routing engines draw an SL for each query. That is tried once for each interface. */
static bool sl_varies(const struct comparison *paths)
{
	struct link *link = paths->link;

	for (int i = 0; link->sl_verdict == SL_UNTRIED && i < SL_REPEATS; i++) {
		json_object *again = ask_fresh(paths, paths->options);

		if (record_get(again, "reason"))
			i = SL_REPEATS;
		else if (record_number(again, "sl") != record_number(paths->fresh, "sl"))
			link->sl_verdict = SL_DRAWN;
		json_object_put(again);
	}
	if (link->sl_verdict == SL_UNTRIED)
		link->sl_verdict = SL_STEADY;
	return link->sl_verdict == SL_DRAWN;
}

/* Is the cached path what the SA gives if the service is left out? */
static bool is_shared_path(const struct comparison *paths)
{
	unsigned int service = BIT(OPT_TCP_PORT) | BIT(OPT_SERVICE_ID);
	struct options options = paths->options;
	json_object *shared;
	bool same;

	if (!(options.given & service))
		return false;
	options.given &= ~service;
	shared = ask_fresh(paths, options);
	same = !record_get(shared, "reason") && !path_difference(paths->cached, shared, false);
	json_object_put(shared);
	return same;
}

/* Returns true, with a finding, if they differ. */
static bool paths_differ(const struct comparison *paths)
{
	const char *key;

	if (!paths->cached || record_get(paths->cached, "reason") ||
	    record_get(paths->fresh, "reason"))
		return false;
	key = path_difference(paths->cached, paths->fresh, false);
	if (!key || (is_word(key, "sl") && sl_varies(paths)))
		return false;
	if (is_shared_path(paths))
		found(FAULT, SERVICE_SHARED, paths->subject,
		      "it gets the shared path with %s %s, but the SA gives this service %s", key,
		      record_get(paths->cached, key), record_get(paths->fresh, key));
	else
		found(FAULT, PATH_DIFFERS, paths->subject,
		      "the cache had %s %s, but the SA gives %s", key,
		      record_get(paths->cached, key), record_get(paths->fresh, key));
	return true;
}

/* It need have no path: the entry may be another port's. */
static bool service_paths_differ(struct comparison paths, json_object *question)
{
	bool differ = false;

	paths.options.given &= ~SERVICE_OPTIONS;
	for (size_t i = 0; i < ARRAY_SIZE(service_keys); i++)
		if (json_object_array_get_idx(question, i))
			options_set(&paths.options, service_keys[i].option,
				    json_object_get_int64(json_object_array_get_idx(question, i)));
	paths.cached = ask_gid(IB_AT_CMD_PATH, &paths.gid, &paths.options);
	if (record_number(paths.cached, "cached")) {
		paths.fresh = ask_fresh(&paths, paths.options);
		differ = paths_differ(&paths);
		json_object_put(paths.fresh);
	}
	json_object_put(paths.cached);
	return differ;
}

static int lowest_service_first(const void *a, const void *b)
{
	uint64_t x = json_object_get_int64(json_object_array_get_idx(*(json_object **)a, 0));
	uint64_t y = json_object_get_int64(json_object_array_get_idx(*(json_object **)b, 0));

	return (x > y) - (x < y);
}

/* Storage listens on low ports, and is likelier to have a rule than the ranks of a job. */
static void check_services(const struct comparison *paths, json_object *questions)
{
	static unsigned int checked;

	json_object_array_sort(questions, lowest_service_first);
	for (size_t i = 0; i < SERVICES_A_PEER && i < json_object_array_length(questions); i++)
		if (checked++ >= SERVICES_IN_ALL ||
		    service_paths_differ(*paths, json_object_array_get_idx(questions, i)))
			return;
}

/* @fresh has a path. */
void check_paths(const struct doctor *doctor, const char *subject, json_object *cached,
		 json_object *fresh, json_object *service_entries)
{
	json_object *questions = json_object_object_get(service_entries, record_get(fresh, "dgid"));
	struct comparison paths = {
		.subject = subject,
		.link = link_by_name(doctor->links, record_get(fresh, "dev")),
		.options = doctor->options,
		.cached = cached,
		.fresh = fresh,
	};

	if (paths.link) {
		scan_gid(record_get(fresh, "dgid"), &paths.gid);
		paths.options.given &= SERVICE_OPTIONS | BIT(OPT_TIMEOUT);
		options_set(&paths.options, OPT_DEV, paths.link->ifindex);
		options_set(&paths.options, OPT_NO_CONFIRM, 0);
		if (paths_differ(&paths))
			return;
	}
	passed("path", subject, "LID %s, SL %s, MTU %s, %s Gb/s", record_get(fresh, "dlid"),
	       record_get(fresh, "sl"), record_get(fresh, "mtu") ?: "-",
	       record_get(fresh, "rate") ?: "-");
	if (questions && paths.link)
		check_services(&paths, questions);
}

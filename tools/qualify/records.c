// SPDX-License-Identifier: GPL-2.0
/* Are the paths that ib_at gives out those that an independent query gets? */

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/paths.h"
#include "doctor/report.h"
#include "ib_at_netlink.h"
#include "output.h"
#include "qualify/records.h"
#include "record.h"

/* The SA builds a large table whole before it sends any of it. */
#define TABLE_TIMEOUT_MS 5000

/* Lustre, iSER, NVMe, BeeGFS, RDS and NFS; and one such as the ranks of a job get. */
static const uint16_t usual_ports[] = { 987, 3260, 4420, 8003, 18634, 20049, 49152 };

/* With the keys that ib_at's paths have. To be freed. */
static json_object *record_from_wire(const struct path_record *path)
{
	json_object *record = must(json_object_new_object());

	record_set_number(record, "dlid", be16toh(path->dlid));
	record_set_number(record, "slid", be16toh(path->slid));
	record_set_number(record, "flow_label", be32toh(path->flow_and_hops) >> 8 & 0xfffff);
	record_set_number(record, "hop_limit", be32toh(path->flow_and_hops) & 0xff);
	record_set_number(record, "tclass", path->traffic_class);
	record_set_number(record, "sl", be16toh(path->class_and_sl) & 0xf);
	record_set_number(record, "mtu", 128 << (path->mtu & 7));
	record_set_number(record, "rate_code", umad_sa_get_rate_mtu_or_life(path->rate));
	record_set_number(record, "packet_life", umad_sa_get_rate_mtu_or_life(path->packet_life));
	return record;
}

/* How @ours differs from @theirs, in words that are to be freed; or NULL. Frees @ours. */
static char *difference(const struct trial *trial, json_object *ours,
			const struct path_record *theirs)
{
	json_object *wanted = theirs ? record_from_wire(theirs) : NULL;
	bool has_path = !record_get(ours, "reason");
	const char *key;
	char *text;

	if (has_path && wanted) {
		key = path_difference(ours, wanted, trial->sl_varies);
		text = !key ? NULL : format_text("%s %s, but a single query gives %s", key,
						 record_get(ours, key), record_get(wanted, key));
	} else if (has_path) {
		text = format_text("a path, but a single query gives none");
	} else {
		text = !wanted ? NULL : format_text("%s, but a single query gives a path",
						    record_get(ours, "reason"));
	}
	json_object_put(wanted);
	json_object_put(ours);
	return text;
}

/* What a ULP would get now, from the cache or not. */
static json_object *ask_module(const struct trial *trial, const struct trial_peer *peer,
			       const uint64_t *service_id)
{
	struct options options = {};

	options_set(&options, OPT_DEV, trial->link->ifindex);
	if (service_id) {
		options_set(&options, OPT_SERVICE_ID, *service_id);
		options_set(&options, OPT_QOS, 0);
	}
	return ask_gid(IB_AT_CMD_PATH, &peer->gid, &options);
}

void find_paths(struct trial *trial)
{
	struct exchange asked[1 + PEERS_MAX];

	for (size_t i = 0; i < trial->peer_count; i++)
		asked[i] = path_exchange(&trial->mads, trial->link, &trial->peers[i].gid, NULL);
	exchanges_run(&trial->mads, asked, trial->peer_count, SA_TRIES, SA_TIMEOUT_MS);
	for (size_t i = 0; i < trial->peer_count; i++) {
		struct trial_peer *peer = &trial->peers[i];

		peer->has_path = record_in(&asked[i]);
		if (!peer->has_path)
			continue;
		memcpy(&peer->path, record_in(&asked[i]), sizeof(peer->path));
		if (!trial->sample || trial->sample == trial->peers)
			trial->sample = peer;
	}
	exchanges_free(asked, trial->peer_count);
	if (!trial->sample || trial->sample == trial->peers)
		found(WARNING, NO_PEERS, trial->name, "no path to any peer was found");
}

static void check_singles(const struct trial *trial)
{
	size_t compared = 0, before = faults_found();

	for (const struct trial_peer *peer = trial->peers; peer < trial->peers + trial->peer_count;
	     peer++) {
		char *text;

		if (!peer->has_path)
			continue;
		compared++;
		text = difference(trial, ask_module(trial, peer, NULL), &peer->path);
		if (text)
			found(FAULT, RECORD_DIFFERS, peer->name, "ib_at gives %s", text);
		free(text);
	}
	if (faults_found() == before)
		passed("records", trial->name,
		       "ib_at's paths to %zu ports are the SA's, in each field", compared);
}

/* Adds the service to @with_rules if the SA gives it a path of its own. */
static void check_service(const struct trial *trial, uint64_t service_id,
			  const struct path_record *own, char **with_rules)
{
	char *name = service_text(service_id), *rule, *wrong;

	rule = difference(trial, record_from_wire(&trial->sample->path), own);
	wrong = difference(trial, ask_module(trial, trial->sample, &service_id), own);
	if (rule)
		append_text(with_rules, "%s%s", *with_rules ? ", " : "", name);
	if (rule && !trial->claims_qos)
		found(FAULT, RECORD_DIFFERS, trial->name,
		      "%s has a path of its own, though the SA says that QoS is off", name);
	else if (wrong)
		found(FAULT, rule ? SERVICE_SHARED : RECORD_DIFFERS, trial->name,
		      "for %s ib_at gives %s", name, wrong);
	free(name);
	free(rule);
	free(wrong);
}

static void check_services(const struct trial *trial)
{
	const uint64_t *chosen = trial->options->value;
	uint64_t ids[ARRAY_SIZE(usual_ports) + 1];
	struct exchange asked[ARRAY_SIZE(ids)];
	size_t count = 0, compared = 0, before = faults_found();
	char *with_rules = NULL;

	if (chosen[OPT_TCP_PORT] || chosen[OPT_SERVICE_ID])
		ids[count++] = chosen[OPT_TCP_PORT] ?: chosen[OPT_SERVICE_ID];
	for (size_t i = 0; i < ARRAY_SIZE(usual_ports); i++)
		if (!count || *ids != TCP_SERVICE_ID + (uint64_t)usual_ports[i])
			ids[count++] = TCP_SERVICE_ID + usual_ports[i];
	for (size_t i = 0; i < count; i++)
		asked[i] = path_exchange(&trial->mads, trial->link, &trial->sample->gid, &ids[i]);
	exchanges_run(&trial->mads, asked, count, SA_TRIES, SA_TIMEOUT_MS);
	for (size_t i = 0; i < count; i++) {
		compared += !!asked[i].reply;
		if (asked[i].reply)
			check_service(trial, ids[i], record_in(&asked[i]), &with_rules);
	}
	if (faults_found() == before)
		passed("sharing", trial->name, "%zu services get the SA's path; %s%s", compared,
		       with_rules ? "these have a rule: " : "none has a rule", with_rules ?: "");
	exchanges_free(asked, count);
	free(with_rules);
}

static const struct path_record *find_in_table(const struct exchange *table,
					       const struct in6_addr *dgid)
{
	size_t stride = be16toh(reply_of(table)->attr_offset) * 8;
	const uint8_t *end = (const uint8_t *)reply_of(table) + table->length;

	for (const uint8_t *at = record_in(table);
	     stride >= sizeof(struct path_record) && at + stride <= end; at += stride)
		if (!memcmp(&((const struct path_record *)at)->dgid, dgid, sizeof(*dgid)))
			return (const struct path_record *)at;
	return NULL;
}

/* A peer that the table lacks is asked for singly, so that does no harm. */
static void compare_table(const struct trial *trial, const struct exchange *table)
{
	size_t compared = 0;

	for (const struct trial_peer *peer = trial->peers; peer < trial->peers + trial->peer_count;
	     peer++) {
		const struct path_record *listed = find_in_table(table, &peer->gid);
		char *text;

		if (!peer->has_path || !listed)
			continue;
		compared++;
		text = difference(trial, record_from_wire(listed), &peer->path);
		if (!text)
			continue;
		found(FAULT, TABLE_DIFFERS, peer->name, "the table has %s", text);
		free(text);
		return;
	}
	passed("table", trial->name, "it came in %.1f ms, and agrees with %zu single queries",
	       table->us / 1000.0, compared);
}

/* Only where ib_at would fetch one: OpenSM logs an error for each port that it leaves out. */
static void check_table(const struct trial *trial)
{
	struct exchange table = path_exchange(&trial->mads, trial->link, NULL, NULL);

	if (!trial->tells_size || trial->sl_varies || trial->link->pkey != PKEY_DEFAULT ||
	    port_pkey(trial->port, PKEY_DEFAULT) != PKEY_DEFAULT ||
	    !read_number(PARAMETERS "path_batch")) {
		passed("table", trial->name, "ib_at fetches none here, so none was tried");
		return;
	}
	exchanges_run(&trial->mads, &table, 1, 1, TABLE_TIMEOUT_MS);
	if (record_in(&table))
		compare_table(trial, &table);
	else
		found(NOTE, SA_DROPS, trial->name, "the SA withholds tables of paths");
	exchanges_free(&table, 1);
}

void check_records(struct trial *trial)
{
	if (!trial->sample)
		return;
	check_singles(trial);
	check_services(trial);
	check_table(trial);
}

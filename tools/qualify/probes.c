// SPDX-License-Identifier: GPL-2.0
/* Do peers answer probes, how fast, and does a probe for a wrong GID get silence? */

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor/report.h"
#include "doctor/sa_health.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "output.h"
#include "qualify/probes.h"
#include "record.h"

/* ib_at takes a probe for lost after 200 ms, and for late after 8 ms at most. */
#define TIMEOUT_MS	200
#define LATE_US		8000
#define ROUNDS		3
#define CONFIRM_MAX_MS	2000

static struct exchange probe(const struct trial *trial, const struct in6_addr *gid, uint16_t lid,
			     uint8_t sl)
{
	struct exchange exchange = sa_exchange(&trial->mads, UMAD_METHOD_GET,
					       UMAD_ATTR_CLASS_PORT_INFO, 0);
	const struct port *port = trial->port;

	exchange.request.mad_hdr.mgmt_class = UMAD_CLASS_CM;
	exchange.to.lid = htobe16(lid);
	exchange.to.sl = sl;
	exchange.to.pkey_index = port_pkey_index(port, port_pkey(port, trial->link->pkey));
	exchange.to.grh_present = 1;
	exchange.to.hop_limit = 1;
	exchange.to.gid_index = port_gid_index(port, &trial->link->gid);
	memcpy(exchange.to.gid, gid, sizeof(*gid));
	return exchange;
}

/* As ib_at judges it: from the LID and the GID that the probe was for. */
static bool is_confirmed(const struct exchange *exchange)
{
	const ib_mad_addr_t *from = exchange->reply ? &exchange->reply->addr : NULL;

	return from && from->lid == exchange->to.lid && from->grh_present &&
	       !memcmp(from->gid, exchange->to.gid, sizeof(from->gid));
}

/* Sets each peer's quickest answer, or 0. Returns how many were probed. */
static size_t probe_peers(struct trial *trial, const struct trial_peer **peers, uint64_t *best_us)
{
	struct exchange probes[PEERS_MAX];
	size_t count = 0;

	for (const struct trial_peer *peer = trial->peers + 1;
	     peer < trial->peers + trial->peer_count; peer++) {
		/* ib_at probes no peer of another subnet. */
		if (!peer->has_path || memcmp(&peer->gid, &trial->link->gid, GID_PREFIX_SIZE))
			continue;
		peers[count] = peer;
		probes[count++] = probe(trial, &peer->gid, be16toh(peer->path.dlid),
					be16toh(peer->path.class_and_sl) & 0xf);
	}
	for (int round = 0; round < ROUNDS; round++) {
		exchanges_run(&trial->mads, probes, count, 1, TIMEOUT_MS);
		for (size_t i = 0; i < count; i++)
			if (is_confirmed(&probes[i]) && (!best_us[i] || probes[i].us < best_us[i]))
				best_us[i] = probes[i].us ?: 1;
		exchanges_free(probes, count);
	}
	return count;
}

struct answer_count {
	const struct port *port;
	uint64_t count;
};

/* The last bucket of the histogram has them all. */
static void read_sample(const struct nlmsghdr *reply, void *context)
{
	struct answer_count *answers = context;
	json_object *sample = record_of(reply);

	if (record_is(sample, "name", "probe_round_trip") &&
	    port_has_name(answers->port, record_get(sample, "ibdev")) &&
	    record_number(sample, "port") == (uint64_t)answers->port->number)
		answers->count = record_number(sample, "value");
	json_object_put(sample);
}

static uint64_t module_answers(const struct port *port)
{
	struct answer_count answers = { port, 0 };

	request_dump(IB_AT_CMD_PORT_STATS_GET, read_sample, &answers);
	return answers.count;
}

/* The module builds its probes by other calls than libibumad, so one of its own is tried too. */
static void check_modules_probe(const struct trial *trial, const struct trial_peer *peer)
{
	long confirm_ms = read_number(PARAMETERS "path_confirm_ms");
	uint64_t before = module_answers(trial->port);
	struct options options = {};

	if (confirm_ms > CONFIRM_MAX_MS || read_number(PARAMETERS "path_cache_max") <= 0 ||
	    read_number(PARAMETERS "path_ttl_s") * 1000 <= confirm_ms + TIMEOUT_MS)
		return;
	options_set(&options, OPT_DEV, trial->link->ifindex);
	for (int round = 0; round <= ROUNDS && module_answers(trial->port) == before; round++) {
		json_object_put(ask_gid(IB_AT_CMD_PATH, &peer->gid, &options));
		usleep((confirm_ms + TIMEOUT_MS) * 1000);
	}
	if (module_answers(trial->port) > before)
		passed("probes", trial->name, "ib_at's own probe of %s is answered", peer->name);
	else
		found(WARNING, PROBES_IGNORED, trial->name,
		      "%s answers ibat's probes, but ib_at has heard no answer", peer->name);
}

static void check_peers(struct trial *trial)
{
	const struct trial_peer *peers[PEERS_MAX], *answering = NULL;
	uint64_t best_us[PEERS_MAX] = {}, us[PEERS_MAX], typical;
	size_t count = probe_peers(trial, peers, best_us);
	unsigned int answered = 0;

	for (size_t i = 0; i < count; i++) {
		if (!best_us[i]) {
			found(WARNING, PROBES_IGNORED, peers[i]->name, "it answers no probe");
			continue;
		}
		if (best_us[i] > LATE_US)
			found(WARNING, PROBES_SLOW, peers[i]->name,
			      "its quickest answer took %.1f ms", best_us[i] / 1000.0);
		answering = answering ?: peers[i];
		us[answered++] = best_us[i];
	}
	if (!answering)
		return;
	typical = median(us, answered);
	record_set_number(passed("probes", trial->name,
				 "%u of %zu peers answer, half within %.2f ms and all within %.2f",
				 answered, count, typical / 1000.0, us[answered - 1] / 1000.0),
			  "round_trip_us", typical);
	check_modules_probe(trial, answering);
}

/* Only this host's port gets one, since a host that hears such a probe may log an error. */
static void check_wrong_gid(struct trial *trial)
{
	struct in6_addr wrong = trial->link->gid;
	struct exchange probes[2];

	wrong.s6_addr32[2] = ~wrong.s6_addr32[2];
	probes[0] = probe(trial, &trial->link->gid, trial->port->lid, 0);
	probes[1] = probe(trial, &wrong, trial->port->lid, 0);
	exchanges_run(&trial->mads, probes, ARRAY_SIZE(probes), ROUNDS, TIMEOUT_MS);
	if (is_confirmed(&probes[1]))
		found(FAULT, PROBES_LAX, trial->name, "it answers a probe for a GID that it lacks");
	else if (is_confirmed(&probes[0]))
		passed("probes", trial->name, "it answers for its own GID, and for no other");
	/* Two limited members cannot talk, and so neither can one to itself. */
	else if (port_pkey(trial->port, trial->link->pkey) & PKEY_FULL)
		found(WARNING, PROBES_IGNORED, trial->name,
		      "it answers no probe, so its silence for a wrong GID proves nothing");
	exchanges_free(probes, ARRAY_SIZE(probes));
}

void check_probes(struct trial *trial)
{
	check_peers(trial);
	check_wrong_gid(trial);
}

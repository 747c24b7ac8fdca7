// SPDX-License-Identifier: GPL-2.0
/* What the SA claims, drops and varies, how well it answers, and whether it keeps our record. */

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "attr.h"
#include "doctor/report.h"
#include "doctor/sa_health.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "output.h"
#include "qualify/sa.h"
#include "record.h"

/* They show a loss of one in ten nine times in ten. */
#define SAMPLES			40
/* Silence is to be expected of a hardened SA, and each try then takes its whole time. */
#define DROP_TRIES		3
/* Of a LinkRecord, a SwitchInfoRecord and a NodeRecord. */
#define BY_LID_MASK		BIT(0)
#define LINK_TO_LID_AT		4

#define ATS_FIRST_ID		0x10000ce100415453ULL
#define ATS_NAME		"DAPL Address Translation Service"
#define SERVICE_ID_MASK		BIT(0)
#define SERVICE_GID_MASK	BIT(1)
#define SERVICE_PKEY_MASK	BIT(2)

/* The head of a ServiceRecord. */
struct ats_record {
	uint64_t id;
	struct in6_addr gid;
	uint16_t pkey;
	uint8_t lease_and_key[22];
	char name[64];
	struct in6_addr address;
};

/* Returns false if it is silent. */
bool check_sa_answers(struct trial *trial)
{
	struct exchange claim = {};

	for (int grh = 0; grh < 2 && !claim.reply; grh++) {
		if (grh)
			mad_port_use_grh(&trial->mads, trial->port);
		claim = sa_exchange(&trial->mads, UMAD_METHOD_GET, UMAD_ATTR_CLASS_PORT_INFO, 0);
		exchanges_run(&trial->mads, &claim, 1, SA_TRIES, SA_TIMEOUT_MS / 2);
		exchanges_run(&trial->mads, &claim, 1, 1, SA_TIMEOUT_MS);
	}
	if (!record_in(&claim)) {
		found(FAULT, claim.reply ? SA_REFUSED : SA_SILENT, trial->name,
		      "the SA does not give its ClassPortInfo");
		exchanges_free(&claim, 1);
		return false;
	}
	trial->claims_qos = umad_class_cap_mask2((void *)reply_of(&claim)->data) &
			    UMAD_SA_CAP_MASK2_IS_QOS_SUP;
	record_set_flag(passed("qos", trial->name, "the SA says that QoS is %s",
			       trial->claims_qos ? "on" : "off"), "qos", trial->claims_qos);
	exchanges_free(&claim, 1);
	return true;
}

/*
 * The questions of find_paths() are asked again in turn, and never resent. A routing engine may
 * draw the SL for some peers only.
 */
static void check_health(struct trial *trial)
{
	struct sa_health health = { .sent = SAMPLES };
	const struct trial_peer *peers[SAMPLES];
	struct exchange samples[SAMPLES];
	unsigned int answered = 0;
	uint64_t us[SAMPLES];

	for (size_t i = 0; i < SAMPLES; i++) {
		peers[i] = &trial->peers[trial->peer_count - 1 - i % (trial->peer_count - 1 ?: 1)];
		samples[i] = path_exchange(&trial->mads, trial->link, &peers[i]->gid, NULL);
	}
	exchanges_run(&trial->mads, samples, SAMPLES, 1, SA_TIMEOUT_MS);
	for (size_t i = 0; i < SAMPLES; i++) {
		const struct path_record *path = record_in(&samples[i]);

		if (samples[i].reply)
			us[answered++] = samples[i].us;
		if (path && peers[i]->has_path)
			trial->sl_varies |= be16toh(path->class_and_sl ^
						    peers[i]->path.class_and_sl) & 0xf;
	}
	exchanges_free(samples, SAMPLES);
	health.lost = SAMPLES - answered;
	health.round_trip_us = median(us, answered);
	report_sa_health(trial->name, &health);

	if (trial->sl_varies)
		found(NOTE, SL_VARIES, trial->name, "the SA gave one question different SLs");
	else if (trial->sample)
		passed("audit", trial->name, "the SA gives one question one SL");
}

static struct exchange by_lid(const struct trial *trial, uint16_t attribute, const void *lid)
{
	struct exchange exchange = sa_exchange(&trial->mads, UMAD_METHOD_GET, attribute,
					       BY_LID_MASK);

	memcpy(exchange.request.data, lid, sizeof(uint16_t));
	return exchange;
}

static struct exchange for_own_records(const struct trial *trial, uint8_t method, uint64_t mask)
{
	struct exchange exchange =
		sa_exchange(&trial->mads, method, UMAD_SA_ATTR_SERVICE_REC, mask);
	struct ats_record record = {
		.id = htobe64(ATS_FIRST_ID),
		.gid = trial->link->gid,
		.pkey = htobe16(trial->link->pkey),
	};

	memcpy(exchange.request.data, &record, sizeof(record));
	return exchange;
}

static void check_drops(struct trial *trial)
{
	static const char * const names[] = {
		"the subnet's size", "NodeRecords", "tables of ATS records",
	};
	uint16_t lid = htobe16(trial->port->lid);
	struct exchange asked[] = {
		by_lid(trial, UMAD_SA_ATTR_LINK_REC, &lid),
		by_lid(trial, UMAD_SA_ATTR_NODE_REC, &lid),
		for_own_records(trial, UMAD_SA_METHOD_GET_TABLE, SERVICE_GID_MASK),
	};
	char *dropped = NULL;

	exchanges_run(&trial->mads, asked, ARRAY_SIZE(asked), DROP_TRIES, SA_TIMEOUT_MS);
	if (record_in(asked)) {
		struct exchange link = *asked;

		*asked = by_lid(trial, UMAD_SA_ATTR_SWITCH_INFO_REC,
				record_in(&link) + LINK_TO_LID_AT);
		exchanges_free(&link, 1);
		exchanges_run(&trial->mads, asked, 1, SA_TRIES, SA_TIMEOUT_MS);
	}
	trial->tells_size = record_in(asked);
	for (size_t i = 0; i < ARRAY_SIZE(asked); i++)
		if (!record_in(&asked[i]))
			append_text(&dropped, "%s%s", dropped ? ", " : "", names[i]);
	if (dropped)
		found(NOTE, SA_DROPS, trial->name, "the SA withholds %s", dropped);
	else
		passed("sa", trial->name, "the SA gives %s, %s and %s", names[0], names[1],
		       names[2]);
	free(dropped);
	exchanges_free(asked, ARRAY_SIZE(asked));
}

void check_sa_habits(struct trial *trial)
{
	check_health(trial);
	check_drops(trial);
}

struct publishing {
	unsigned int ifindex;
	bool any;
};

static void read_address(const struct nlmsghdr *reply, void *context)
{
	struct publishing *publishing = context;

	publishing->any |= !reply_attr(reply, IB_AT_A_UNPUBLISHED) &&
			   attr_number(reply_attr(reply, IB_AT_A_IFINDEX)) == publishing->ifindex;
}

/* An IPv4 address has twelve zero bytes before it. */
static bool is_own_record(const struct ats_record *record)
{
	struct ip ip = { .family = AF_INET6, .bytes = record->address };

	if (!memcmp(&ip.bytes, &in6addr_any, 12))
		ip = (struct ip){ AF_INET, 0, { .s6_addr32 = { record->address.s6_addr32[3] } } };
	return !strncmp(record->name, ATS_NAME, sizeof(record->name)) &&
	       link_with_address(host_links(), &ip);
}

/* A port that publishes anything has its first slot filled, and even a hardened SA gives that. */
void check_own_record(struct trial *trial)
{
	struct exchange first = for_own_records(trial, UMAD_METHOD_GET, SERVICE_ID_MASK |
						SERVICE_GID_MASK | SERVICE_PKEY_MASK);
	struct publishing publishing = { trial->link->ifindex, false };

	request_dump(IB_AT_CMD_LOCAL_GET, read_address, &publishing);
	if (!publishing.any) {
		passed("ats", trial->name, "nothing is published, so nothing was read back");
		return;
	}
	exchanges_run(&trial->mads, &first, 1, SA_TRIES, SA_TIMEOUT_MS);
	if (!first.reply)
		found(FAULT, SA_SILENT, trial->name, "the SA does not answer for ATS records");
	else if (!record_in(&first) || !is_own_record(record_in(&first)))
		found(FAULT, ATS_LOST, trial->name, "the published record is not in the SA");
	else
		passed("ats", trial->name, "the record that was published can be read back");
	exchanges_free(&first, 1);
}

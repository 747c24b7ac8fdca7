// SPDX-License-Identifier: GPL-2.0
/* Replies as JSON objects. Scripts rely on the keys. */

#include <arpa/inet.h>
#include <linux/genetlink.h>
#include <net/ethernet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "attr.h"
#include "defs.h"
#include "ib_at_netlink.h"
#include "output.h"
#include "record.h"
#include "words.h"

enum kind { NUMBER, TEXT, BYTES, FLAG, ID, VIA, ERRNO, MTU, RATE, TIME };

static const struct {
	const char *key;
	enum kind kind;
} fields[IB_AT_A_MAX + 1] = {
	[IB_AT_A_DST] = { "dst", BYTES },
	[IB_AT_A_SRC] = { "src", BYTES },
	[IB_AT_A_DGID] = { "dgid", BYTES },
	[IB_AT_A_SGID] = { "sgid", BYTES },
	[IB_AT_A_MAC] = { "mac", BYTES },
	[IB_AT_A_IFNAME] = { "dev", TEXT },
	[IB_AT_A_VIA] = { "via", VIA },
	[IB_AT_A_SERVICE_ID] = { "service_id", ID },
	[IB_AT_A_QOS_CLASS] = { "qos", NUMBER },
	[IB_AT_A_TRAFFIC_CLASS] = { "tclass", NUMBER },
	[IB_AT_A_MTU] = { "mtu_code", MTU },
	[IB_AT_A_IBDEV] = { "ibdev", TEXT },
	[IB_AT_A_PORT] = { "port", NUMBER },
	[IB_AT_A_PKEY] = { "pkey", NUMBER },
	[IB_AT_A_PKEY_INDEX] = { "pkey_index", NUMBER },
	[IB_AT_A_QPN] = { "qpn", NUMBER },
	[IB_AT_A_CONNECTED_MODE] = { "connected_mode", FLAG },
	[IB_AT_A_SLID] = { "slid", NUMBER },
	[IB_AT_A_DLID] = { "dlid", NUMBER },
	[IB_AT_A_SL] = { "sl", NUMBER },
	[IB_AT_A_RATE] = { "rate_code", RATE },
	[IB_AT_A_HOP_LIMIT] = { "hop_limit", NUMBER },
	[IB_AT_A_FLOW_LABEL] = { "flow_label", NUMBER },
	[IB_AT_A_PACKET_LIFE] = { "packet_life", NUMBER },
	[IB_AT_A_CACHED] = { "cached", FLAG },
	[IB_AT_A_STALE] = { "stale", FLAG },
	[IB_AT_A_CONFIRMED] = { "confirmed", FLAG },
	[IB_AT_A_ADDR] = { "addr", BYTES },
	[IB_AT_A_UNPUBLISHED] = { "unpublished", TEXT },
	[IB_AT_A_EVENT] = { "event", TEXT },
	[IB_AT_A_RULE] = { "rule", TEXT },
	[IB_AT_A_AGE_MS] = { "age_ms", NUMBER },
	[IB_AT_A_NAME] = { "name", TEXT },
	[IB_AT_A_VALUE] = { "value", NUMBER },
	[IB_AT_A_SM_LID] = { "sm_lid", NUMBER },
	[IB_AT_A_SILENCE_MS] = { "sa_silence_ms", NUMBER },
	[IB_AT_A_SA_RESTRICTED] = { "sa_restricted", FLAG },
	[IB_AT_A_ERRNO] = { "error", ERRNO },
	[IB_AT_A_STAGE] = { "stage", TEXT },
	[IB_AT_A_REASON] = { "reason", TEXT },
	[IB_AT_A_MESSAGE] = { "message", TEXT },
	[IB_AT_A_ASKER] = { "asker", TEXT },
	[IB_AT_A_TIME_MS] = { "time", TIME },
	[IB_AT_A_FIRST_TIME_MS] = { "first_time", TIME },
	[IB_AT_A_COUNT] = { "count", NUMBER },
	[IB_AT_A_LIMIT_US] = { "limit_us", NUMBER },
	[IB_AT_A_IP] = { "ip", BYTES },
	[IB_AT_A_TCP_PORT] = { "tcp_port", NUMBER },
	[IB_AT_A_FINDING] = { "finding", TEXT },
	[IB_AT_A_ASKED] = { "asked", TEXT },
	[IB_AT_A_RUNNING] = { "running", TEXT },
	[IB_AT_A_SPAN_MS] = { "span_ms", NUMBER },
	[IB_AT_A_QUERIES] = { "queries", NUMBER },
	[IB_AT_A_ANSWERED] = { "answered", NUMBER },
	[IB_AT_A_WOULD_ANSWER] = { "would_answer", NUMBER },
	[IB_AT_A_SA_SENDS] = { "sa_sends", NUMBER },
	[IB_AT_A_TABLES] = { "tables", NUMBER },
	[IB_AT_A_AUDITS] = { "audits", NUMBER },
	[IB_AT_A_AUDITS_DIFFERED] = { "audits_differed", NUMBER },
	[IB_AT_A_JOINED] = { "joined", FLAG },
};

/* Gb/s by PathRecord rate code. */
static const char * const rates[] = {
	[2] = "2.5", "10", "30", "5", "20", "40", "60", "80", "120", "14", "56", "112", "168",
	"25", "100", "200", "300", "28", "50", "400", "600", "800", "1200", "1600",
};

static const char * const methods[] = {
	[IB_AT_VIA_AUTO] = "auto",
	[IB_AT_VIA_ARP] = "arp",
	[IB_AT_VIA_ATS] = "ats",
	[IB_AT_VIA_LOCAL] = "local",
};

/* glibc 2.28 cannot name an errno, so the Makefile lists those of <errno.h>. */
static const char * const errnos[] = {
#include "errnos.inc"
};

void record_set(json_object *record, const char *key, const char *text)
{
	char *clean = printable(text, true);

	json_object_object_add(record, key, must(json_object_new_string(clean)));
	free(clean);
}

static const char *errno_name(uint64_t error)
{
	return error < ARRAY_SIZE(errnos) && errnos[error] ? errnos[error] : "unknown";
}

/* A failure that ibat finds by itself. */
json_object *record_failure(int error, const char *reason, const char *message)
{
	json_object *record = must(json_object_new_object());

	record_set(record, "error", errno_name(error));
	record_set(record, "stage", "request");
	record_set(record, "reason", reason);
	record_set(record, "message", message);
	return record;
}

/* RFC 3339, in the local zone. */
static void set_time(json_object *record, const char *key, uint64_t ms)
{
	char date[32], zone[8], *text;
	time_t seconds = ms / 1000;
	struct tm local = {};

	localtime_r(&seconds, &local);
	strftime(date, sizeof(date), "%FT%T", &local);
	strftime(zone, sizeof(zone), "%z", &local);
	text = format_text("%s.%03u%.3s:%s", date, (unsigned int)(ms % 1000), zone, zone + 3);
	record_set(record, key, text);
	free(text);
}

/* A MAC, an IP address or a GID, told apart by size. Returns @text. */
const char *bytes_text(const void *bytes, size_t size, char text[INET6_ADDRSTRLEN])
{
	const uint8_t *mac = bytes;

	if (size == ETH_ALEN)
		sprintf(text, "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3],
			mac[4], mac[5]);
	else
		inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, bytes, text,
			  INET6_ADDRSTRLEN);
	return text;
}

void record_set_bytes(json_object *record, const char *key, const void *bytes, size_t size)
{
	char text[INET6_ADDRSTRLEN];

	record_set(record, key, bytes_text(bytes, size, text));
}

/* Any value as text, or NULL. */
const char *record_get(json_object *record, const char *key)
{
	return json_object_get_string(json_object_object_get(record, key));
}

/* 0 if there is no such key; a flag is 0 or 1. */
uint64_t record_number(json_object *record, const char *key)
{
	return json_object_get_int64(json_object_object_get(record, key));
}

bool record_is(json_object *record, const char *key, const char *word)
{
	return is_word(record_get(record, key), word);
}

void record_merge(json_object *record, json_object *other)
{
	json_object_object_foreach(other, key, value)
		json_object_object_add(record, key, json_object_get(value));
}

void record_rename(json_object *record, const char *from, const char *to)
{
	json_object *value = json_object_object_get(record, from);

	if (!value)
		return;
	json_object_object_add(record, to, json_object_get(value));
	json_object_object_del(record, from);
}

/* json-c 0.13 has no unsigned numbers. Ours are counts and ages, far below 2^63. */
void record_set_number(json_object *record, const char *key, uint64_t value)
{
	json_object_object_add(record, key, must(json_object_new_int64(value)));
}

void record_set_flag(json_object *record, const char *key, bool value)
{
	json_object_object_add(record, key, must(json_object_new_boolean(value)));
}

static void set_attr(json_object *record, const struct nlattr *attr)
{
	uint16_t type = mnl_attr_get_type(attr);
	uint64_t number = attr_number(attr);
	char id[sizeof("0x0123456789abcdef")];
	const char *key;

	if (type > IB_AT_A_MAX || !fields[type].key)
		return;
	key = fields[type].key;
	switch (fields[type].kind) {
	case TEXT:
		record_set(record, key, mnl_attr_get_str(attr));
		break;
	case BYTES:
		record_set_bytes(record, key, mnl_attr_get_payload(attr),
				 mnl_attr_get_payload_len(attr));
		break;
	case FLAG:
		record_set_flag(record, key, true);
		break;
	case ID:
		sprintf(id, "0x%016jx", (uintmax_t)number);
		record_set(record, key, id);
		break;
	case VIA:
		record_set(record, key, number < ARRAY_SIZE(methods) ? methods[number] : "unknown");
		break;
	case ERRNO:
		record_set(record, key, errno_name(number));
		break;
	case TIME:
		set_time(record, key, number);
		break;
	case MTU:
		if (number >= 1 && number <= 5)
			record_set_number(record, "mtu", 128 << number);
		record_set_number(record, key, number);
		break;
	case RATE:
		if (number < ARRAY_SIZE(rates) && rates[number])
			json_object_object_add(record, "rate",
					       must(json_tokener_parse(rates[number])));
		record_set_number(record, key, number);
		break;
	case NUMBER:
		record_set_number(record, key, number);
	}
}

/* Every attribute of one type, as an array of text. */
void record_set_list(json_object *record, const char *key, const struct nlmsghdr *reply,
		     uint16_t type)
{
	json_object *list = must(json_object_new_array());
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		const char *value = mnl_attr_get_payload(attr);
		char text[INET6_ADDRSTRLEN];

		if (mnl_attr_get_type(attr) != type)
			continue;
		if (fields[type].kind != TEXT)
			value = bytes_text(value, mnl_attr_get_payload_len(attr), text);
		json_object_array_add(list, must(json_object_new_string(value)));
	}
	json_object_object_add(record, key, list);
}

/* Is @word in the array that the record has under @key? */
bool record_lists(json_object *record, const char *key, const char *word)
{
	json_object *list = json_object_object_get(record, key), *item;

	if (!list)
		return false;
	for_each_item(item, list)
		if (is_word(json_object_get_string(item), word))
			return true;
	return false;
}

void record_fill_nest(json_object *record, const struct nlattr *nest)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest)
		set_attr(record, attr);
}

/* Every attribute but the paths. */
void record_fill(json_object *record, const struct nlmsghdr *reply)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		set_attr(record, attr);
}

json_object *record_of(const struct nlmsghdr *reply)
{
	json_object *record = must(json_object_new_object());

	record_fill(record, reply);
	return record;
}

json_object *record_append(json_object *records, const struct nlmsghdr *reply)
{
	json_object *record = record_of(reply);

	json_object_array_add(records, record);
	return record;
}

/* A reply_fn for replies that need no change. */
void record_collect(const struct nlmsghdr *reply, void *records)
{
	record_append(records, reply);
}

/* Netlink leaves out a flag that is not set; JSON says false. */
void record_default_false(json_object *record, const char *key)
{
	if (!json_object_object_get(record, key))
		record_set_flag(record, key, false);
}

/* Gives @records one copy of @record for each path in @reply, or @record itself if none. */
void record_add_paths(json_object *records, json_object *record, const struct nlmsghdr *reply)
{
	const struct nlattr *path;

	if (!reply_attr(reply, IB_AT_A_PATH)) {
		json_object_array_add(records, record);
		return;
	}
	mnl_attr_for_each(path, reply, GENL_HDRLEN) {
		json_object *copy = NULL;

		if (mnl_attr_get_type(path) != IB_AT_A_PATH)
			continue;
		json_object_deep_copy(record, &copy, NULL);
		must(copy);
		record_fill_nest(copy, path);
		json_object_array_add(records, copy);
	}
	json_object_put(record);
}

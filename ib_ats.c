// SPDX-License-Identifier: GPL-2.0
/* ATS look-ups, both directions. */

#include <linux/bitfield.h>

#include "ats/ib_ats.h"
#include "ats/record.h"
#include "core/ip.h"
#include "core/trace.h"

/* No event tells of a changed record, so an answer is kept only briefly. */
#define ATS_TTL_S	5
#define DEFAULT_PREFIX	cpu_to_be64(0xfe80000000000000ULL)

struct ib_at_cache ib_at_ats_cache;

static const unsigned int cache_max = 4096;

static bool asks_by_ip(const struct ib_at_shared_query *shared)
{
	return FIELD_GET(IB_AT_KEY_KIND, shared->key.flags) == IB_AT_KEY_ATS_BY_IP;
}

static void ats_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	struct ib_at_shared_query *shared = ib_at_shared_query_of(query);

	if (asks_by_ip(shared))
		ib_at_ats_fill_by_ip(mad, (const struct in6_addr *)&shared->key.peer);
	else
		ib_at_ats_fill_by_gid(mad, &shared->key.peer);
}

/* Returns false if the record does not answer the look-up. */
static bool entry_of(const struct ib_at_shared_query *shared, const struct ib_at_ats_record *record,
		     struct ib_at_ats_entry *entry)
{
	if (!ib_at_same_partition(record->pkey, shared->key.pkey))
		return false;

	entry->slot = record->slot;
	if (!asks_by_ip(shared)) {
		entry->ip = record->ip;
		return ib_at_gid_equal(&record->gid, &shared->key.peer);
	}
	entry->gid = record->gid;
	/* Windows registers under fe80:: whatever the subnet's prefix. */
	if (entry->gid.global.subnet_prefix == DEFAULT_PREFIX)
		entry->gid.global.subnet_prefix = shared->sgid.global.subnet_prefix;
	return !memcmp(&record->ip, &shared->key.peer, sizeof(record->ip));
}

/* Keep the entries in the order of their slots, each at its lowest, up to @room. */
static void insert(struct ib_at_answer *answer, unsigned int room,
		   const struct ib_at_ats_entry *new)
{
	struct ib_at_ats_entry *entries = (void *)answer->items;
	unsigned int i = 0;

	while (i < answer->count && !ib_at_gid_equal(&entries[i].gid, &new->gid))
		i++;
	if (i == room)
		i--;
	if (i == answer->count)
		answer->count++;
	else if (entries[i].slot <= new->slot)
		return;

	for (; i && entries[i - 1].slot > new->slot; i--)
		entries[i] = entries[i - 1];
	entries[i] = *new;
}

static struct ib_at_answer *ats_parse(const struct ib_at_shared_query *shared,
				      struct ib_at_sa_reply *reply)
{
	unsigned int room = min_t(unsigned int, reply->left, IB_AT_MAX_ADDRS);
	struct ib_at_ats_entry entry = {};
	struct ib_at_ats_record record;
	struct ib_at_answer *answer;

	if (reply->left > IB_AT_ATS_REPLY_MAX) {
		reply->reason = IB_AT_REPLY_TOO_LARGE;
		return NULL;
	}
	answer = ib_at_answer_alloc(room, sizeof(entry));
	while (answer && reply->left)
		if (ib_at_ats_read(reply, &record) && entry_of(shared, &record, &entry))
			insert(answer, room, &entry);
	return answer;
}

static const struct ib_at_query_type ats_type = {
	.query = {
		.fill = ats_fill,
		.done = ib_at_shared_query_done,
		.release = ib_at_shared_query_free,
		.record_size = sizeof(struct ib_at_service_record),
	},
	.parse = ats_parse,
	.cache = &ib_at_ats_cache,
	.cache_max = &cache_max,
	.item_size = sizeof(struct ib_at_ats_entry),
};

static const struct ib_at_answer *ask(struct ib_at_attempt *attempt,
				      const struct ib_at_port_state *state,
				      const struct ib_at_endpoint *local, enum ib_at_key_kind kind,
				      const void *subject, u32 flags, u8 *origin)
{
	struct ib_at_question question = {
		.type = &ats_type,
		.state = state,
		.sgid = &local->gid,
		.lifetimes = { .refresh = ATS_TTL_S, .ttl = ATS_TTL_S },
		.flags = flags,
	};
	const struct ib_at_answer *answer;

	ib_at_key_init(&question.key, attempt, state, local, kind, subject);
	attempt->stage = IB_AT_STAGE_ATS;
	answer = ib_at_ask(attempt, &question);
	*origin = question.origin;
	if (IS_ERR(answer))
		return answer;
	ib_at_count_answer(IB_AT_STAT_ATS_CACHE, question.origin);
	trace_ib_at_ats(subject, answer->count, question.origin);
	return answer;
}

/* As ib_at_ask(): the GIDs that claim @ip, perhaps none. */
const struct ib_at_answer *ib_at_ats_ask_ip(struct ib_at_attempt *attempt,
					    const struct ib_at_port_state *state,
					    const struct ib_at_endpoint *local,
					    const struct in6_addr *ip, u32 flags, u8 *origin)
{
	return ask(attempt, state, local, IB_AT_KEY_ATS_BY_IP, ip, flags, origin);
}

/* As ib_at_ask(): the addresses of @gid, perhaps none. */
const struct ib_at_answer *ib_at_ats_ask_gid(struct ib_at_attempt *attempt,
					     const struct ib_at_port_state *state,
					     const struct ib_at_endpoint *local,
					     const union ib_gid *gid, u8 *origin)
{
	union ib_gid windows = { .global = { DEFAULT_PREFIX, gid->global.interface_id } };
	const struct ib_at_answer *answer;

	answer = ask(attempt, state, local, IB_AT_KEY_ATS_BY_GID, gid, 0, origin);
	if (IS_ERR(answer) || answer->count || ib_at_gid_equal(gid, &windows) ||
	    gid->global.subnet_prefix != local->gid.global.subnet_prefix)
		return answer;
	return ask(attempt, state, local, IB_AT_KEY_ATS_BY_GID, &windows, 0, origin);
}

int ib_at_ats_cache_init(void)
{
	return ib_at_cache_init(&ib_at_ats_cache, IB_AT_STAT_ATS_CACHE);
}

void ib_at_ats_cache_exit(void)
{
	ib_at_cache_destroy(&ib_at_ats_cache);
}

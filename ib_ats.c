// SPDX-License-Identifier: GPL-2.0
/* ATS look-ups, both directions. */

#include <linux/bitfield.h>

#include "ats/ib_ats.h"
#include "ats/search.h"
#include "core/ip.h"
#include "core/trace.h"

/* No event tells of a changed record, so an answer is kept only briefly. */
#define ATS_TTL_S	5
#define DEFAULT_PREFIX	cpu_to_be64(0xfe80000000000000ULL)

struct ib_at_cache ib_at_ats_cache;

static const unsigned int cache_max = 4096;

/* A shared query's state. @found is NULL until a reply has been read. */
struct lookup {
	struct ib_at_ats_search search;
	struct ib_at_answer *found;
};

static struct lookup *lookup_of(const struct ib_at_shared_query *shared)
{
	return (struct lookup *)shared->state;
}

static bool asks_by_ip(const struct ib_at_shared_query *shared)
{
	return FIELD_GET(IB_AT_KEY_KIND, shared->key.flags) == IB_AT_KEY_ATS_BY_IP;
}

static void ats_submit(struct ib_at_shared_query *shared)
{
	bool by_ip = asks_by_ip(shared);

	ib_at_ats_search_init(&lookup_of(shared)->search, shared->port->ats_policy,
			      by_ip ? &shared->sgid : &shared->key.peer,
			      by_ip ? (const struct in6_addr *)&shared->key.peer : NULL,
			      shared->key.pkey);
	ib_at_sa_submit(&shared->query);
}

static void ats_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_ats_search_fill(&lookup_of(ib_at_shared_query_of(query))->search, query, mad);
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

/* Returns false without memory. What is kept between replies has room for every slot. */
static bool collect(const struct ib_at_shared_query *shared, struct ib_at_sa_reply *reply,
		    unsigned int room)
{
	struct lookup *lookup = lookup_of(shared);
	struct ib_at_ats_entry entry = {};
	struct ib_at_ats_record record;

	if (lookup->found)
		room = IB_AT_MAX_ADDRS;
	else
		lookup->found = ib_at_answer_alloc(room, sizeof(entry));
	while (lookup->found && reply->left)
		if (ib_at_ats_read(reply, &record) && entry_of(shared, &record, &entry))
			insert(lookup->found, room, &entry);
	return lookup->found;
}

static struct ib_at_answer *ats_parse(const struct ib_at_shared_query *shared,
				      struct ib_at_sa_reply *reply)
{
	struct ib_at_answer *answer = NULL;

	if (reply->left > IB_AT_ATS_REPLY_MAX)
		reply->reason = IB_AT_REPLY_TOO_LARGE;
	else if (collect(shared, reply, min_t(unsigned int, reply->left, IB_AT_MAX_ADDRS)))
		swap(answer, lookup_of(shared)->found);
	return answer;
}

static void ats_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_shared_query *shared = ib_at_shared_query_of(query);

	if (ib_at_ats_search_next(&lookup_of(shared)->search, reply)) {
		if (!reply->left || collect(shared, reply, IB_AT_MAX_ADDRS)) {
			ib_at_shared_query_resubmit(shared);
			return;
		}
		reply->reason = IB_AT_NO_MEMORY;
	}
	ib_at_shared_query_done(query, reply);
}

static void ats_free(struct kref *ref)
{
	kfree(lookup_of(container_of(ref, struct ib_at_shared_query, query.ref))->found);
	ib_at_shared_query_free(ref);
}

static const struct ib_at_query_type ats_type = {
	.query = {
		.fill = ats_fill,
		.done = ats_done,
		.release = ats_free,
		.record_size = sizeof(struct ib_at_service_record),
	},
	.parse = ats_parse,
	.submit = ats_submit,
	.cache = &ib_at_ats_cache,
	.cache_max = &cache_max,
	.item_size = sizeof(struct ib_at_ats_entry),
	.state_size = sizeof(struct lookup),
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
	if (attempt->req->flags & IB_AT_REQ_FRESH)
		question.flags |= IB_AT_FRESH;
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

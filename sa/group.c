// SPDX-License-Identifier: GPL-2.0
/* IPoIB's broadcast group as the SM has it: whether it exists, and whether a port has joined. */

#include "sa/group.h"

#define CODE_MASK 0x3f

/* The heads of an MCMemberRecord and of a PathRecord. */
union group_record {
	struct {
		union ib_gid mgid;
		union ib_gid port_gid;
	} member;
	struct {
		__be64 service_id;
		union ib_gid dgid;
		u8 unused[30];
		u8 mtu;
		u8 rate;
	} path;
};

/* As RFC 4391 has it, with link-local scope. */
static union ib_gid broadcast_gid(u16 pkey)
{
	union ib_gid mgid = { { 0xff, 0x12, 0x40, 0x1b, (pkey | IB_AT_PKEY_FULL) >> 8, pkey } };

	mgid.global.interface_id = cpu_to_be64(U32_MAX);
	return mgid;
}

static bool is_for_member(const struct ib_at_key *key)
{
	return key->gid.global.interface_id;
}

/*
 * OpenSM hides a group's MCMemberRecord from a port that it would refuse for its P_Key. So
 * whether the group exists is asked as a path to it, which it gives to anybody.
 */
static void group_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	const struct ib_at_key *key = &ib_at_keyed_query_of(query)->key;
	union group_record record;

	memset(&record, 0, sizeof(record));
	mad->mad_hdr.method = IB_MGMT_METHOD_GET;
	if (is_for_member(key)) {
		mad->mad_hdr.attr_id = cpu_to_be16(IB_SA_ATTR_MC_MEMBER_REC);
		mad->sa_hdr.comp_mask = IB_SA_MCMEMBER_REC_MGID | IB_SA_MCMEMBER_REC_PORT_GID;
		record.member.mgid = broadcast_gid(key->pkey);
		record.member.port_gid = key->gid;
	} else {
		mad->mad_hdr.attr_id = cpu_to_be16(IB_SA_ATTR_PATH_REC);
		mad->sa_hdr.comp_mask = IB_SA_PATH_REC_DGID;
		record.path.dgid = broadcast_gid(key->pkey);
	}
	memcpy(mad->data, &record, sizeof(record));
}

/* The SA leaves a member's GID out of its reply, so only the group can be checked. */
static struct ib_at_entry *group_parse(struct ib_at_shared_query *shared,
				       struct ib_at_sa_reply *reply)
{
	struct ib_at_keyed_query *query = ib_at_keyed_query_of(&shared->query);
	union ib_gid mgid = broadcast_gid(query->key.pkey);
	bool for_member = is_for_member(&query->key);
	union group_record record;

	if (!ib_at_keyed_query_alloc_answer(query, 1))
		return NULL;
	if (!reply->left)
		return &query->answer->entry;
	ib_at_sa_reply_read(reply, &record, sizeof(record));
	if (!ib_at_gid_equal(for_member ? &record.member.mgid : &record.path.dgid, &mgid)) {
		reply->reason = IB_AT_BAD_REPLY;
		return NULL;
	}
	if (!for_member)
		*(struct ib_at_group *)query->answer->items = (struct ib_at_group){
			record.path.mtu & CODE_MASK, record.path.rate & CODE_MASK
		};
	query->answer->entry.count = 1;
	return &query->answer->entry;
}

/* Only the doctor asks, and it wants the present state, so this has no cache. */
static const struct ib_at_keyed_type group_type = {
	.ops = {
		IB_AT_KEYED_OPS,
		.sa.fill = group_fill,
		.sa.done = ib_at_shared_query_done,
		.sa.record_size = sizeof(union group_record),
		.parse = group_parse,
	},
	.query_size = sizeof(struct ib_at_keyed_query),
	.item_size = sizeof(struct ib_at_group),
};

/*
 * As ib_at_ask(), in the partition of @local: one item if @member has joined the group. If @member
 * is zero, the item is the group's &struct ib_at_group.
 */
const struct ib_at_answer *ib_at_group_ask(struct ib_at_attempt *attempt,
					   const struct ib_at_port_state *state,
					   const struct ib_at_endpoint *local,
					   const union ib_gid *member)
{
	struct ib_at_question question = {
		.type = &group_type,
		.key = ib_at_key_from(attempt->desc->net, local, IB_AT_KEY_GROUP),
		.state = state,
		.local = local,
	};

	question.key.gid = *member;
	attempt->stage = IB_AT_STAGE_SA;
	return ib_at_ask(attempt, &question);
}

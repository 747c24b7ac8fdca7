// SPDX-License-Identifier: GPL-2.0
/*
 * Which queries find ATS records: one table or, if the SA drops those, single Gets.
 *
 * A dropped query looks like a dead SA. So resends alternate with a witness, a Get that
 * any SA allows. A slow SA answers the oldest send, which is the table; only one that
 * has lost or dropped the table answers the witness first.
 */

#include "ats/search.h"

/* Under the policy a publisher leaves no slot empty, but it may not know of it yet. */
#define EMPTY_SLOTS_MAX		4
/* By this send a table has had the two seconds that a lost segment costs. */
#define PATIENT_SENDS		4

/* For the records of @ip, or with NULL for those of @gid. */
void ib_at_ats_search_init(struct ib_at_ats_search *search, struct ib_at_ats_policy *policy,
			   const union ib_gid *gid, const struct in6_addr *ip, u16 pkey)
{
	*search = (struct ib_at_ats_search){
		.policy = policy,
		.wanted = { .gid = *gid, .pkey = pkey },
		.step = ib_at_ats_drops_tables(policy) ? IB_AT_SEARCH_SINGLY : IB_AT_SEARCH_TABLE,
		.by_ip = ip,
	};
	if (ip)
		search->wanted.ip = *ip;
	ib_at_ats_policy_check(policy);
}

static bool sends_witness(const struct ib_at_ats_search *search, const struct ib_at_sa_query *query)
{
	/* An SA that says "later" drops nothing. */
	return ib_at_ats_witness_due(query) && !READ_ONCE(query->busy) &&
	       (search->step != IB_AT_SEARCH_TABLE_AGAIN || query->sends >= PATIENT_SENDS);
}

void ib_at_ats_search_fill(const struct ib_at_ats_search *search,
			   const struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	if (search->step == IB_AT_SEARCH_SINGLY && search->by_ip)
		ib_at_ats_fill_get_ip(mad, &search->wanted);
	else if (search->step == IB_AT_SEARCH_SINGLY || sends_witness(search, query))
		ib_at_ats_fill_get_slot(mad, &search->wanted);
	else if (search->step == IB_AT_SEARCH_TEST)
		ib_at_ats_fill_empty_table(mad);
	else if (search->by_ip)
		ib_at_ats_fill_by_ip(mad, &search->wanted.ip);
	else
		ib_at_ats_fill_by_gid(mad, &search->wanted.gid);
}

static bool next_slot(struct ib_at_ats_search *search, bool found)
{
	/* A port that has any address has one in slot 0. */
	if (!found && !search->wanted.slot)
		return false;
	search->empty = found ? 0 : search->empty + 1;
	return search->empty < EMPTY_SLOTS_MAX && ++search->wanted.slot < IB_AT_ATS_SLOTS;
}

/* Returns true if another query is to follow. What is then left in @reply was searched for. */
bool ib_at_ats_search_next(struct ib_at_ats_search *search, struct ib_at_sa_reply *reply)
{
	bool singly = search->step == IB_AT_SEARCH_SINGLY;

	if (singly && reply->status == IB_AT_SA_STATUS_TOO_MANY)
		reply->reason = IB_AT_SA_RESTRICTED;
	if (reply->reason)
		return false;
	if (singly)
		return !search->by_ip && next_slot(search, reply->left);

	if (reply->method == IB_SA_METHOD_GET_TABLE) {
		if (search->step != IB_AT_SEARCH_TEST)
			return false;
		search->step = IB_AT_SEARCH_TABLE_AGAIN;
	} else if (ib_at_ats_drops_tables(search->policy)) {
		search->step = IB_AT_SEARCH_SINGLY;
	} else if (search->step == IB_AT_SEARCH_TEST) {
		ib_at_ats_table_dropped(search->policy);
		search->step = IB_AT_SEARCH_SINGLY;
	} else {
		search->step = IB_AT_SEARCH_TEST;
	}
	reply->left = 0;
	return true;
}

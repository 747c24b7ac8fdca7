/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_SEARCH_H
#define IB_AT_ATS_SEARCH_H

#include "ats/policy.h"
#include "ats/record.h"

enum ib_at_ats_search_step {
	IB_AT_SEARCH_TABLE,
	/* A witness has overtaken the table. Does an empty one come? */
	IB_AT_SEARCH_TEST,
	/* It came, so the table was only lost, or is long. */
	IB_AT_SEARCH_TABLE_AGAIN,
	IB_AT_SEARCH_SINGLY,
};

/**
 * struct ib_at_ats_search - finding the records of a GID or of an address
 * @policy: the port's
 * @wanted: the GID, or the address and any GID; the partition; the slot to get next
 * @step: an &enum ib_at_ats_search_step
 * @by_ip: it is for the address
 * @empty: how many slots in a row were empty
 */
struct ib_at_ats_search {
	struct ib_at_ats_policy *policy;
	struct ib_at_ats_record wanted;
	u8 step;
	bool by_ip;
	u8 empty;
};

/* Every second send of a query that the SA's policy may drop is a witness. */
static inline bool ib_at_ats_witness_due(const struct ib_at_sa_query *query)
{
	return !(query->sends % 2);
}

void ib_at_ats_search_init(struct ib_at_ats_search *search, struct ib_at_ats_policy *policy,
			   const union ib_gid *gid, const struct in6_addr *ip, u16 pkey);
void ib_at_ats_search_fill(const struct ib_at_ats_search *search,
			   const struct ib_at_sa_query *query, struct ib_sa_mad *mad);
bool ib_at_ats_search_next(struct ib_at_ats_search *search, struct ib_at_sa_reply *reply);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_GROUP_H
#define IB_AT_SA_GROUP_H

#include "sa/keyed_query.h"

/* What a port needs in order to join, by the codes of a PathRecord. */
struct ib_at_group {
	u8 mtu;
	u8 rate;
};

static inline const struct ib_at_group *ib_at_answer_group(const struct ib_at_answer *answer)
{
	return answer->entry.count ? (const void *)answer->items : NULL;
}

const struct ib_at_answer *ib_at_group_ask(struct ib_at_attempt *attempt,
					   const struct ib_at_port_state *state,
					   const struct ib_at_endpoint *local,
					   const union ib_gid *member);

#endif

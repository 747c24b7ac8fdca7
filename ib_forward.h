/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_FORWARD_H
#define IB_AT_FORWARD_H

#include "ib_route.h"

static inline bool ib_at_uses_ats(const struct ib_at_hop *hop, enum ib_at_method method)
{
	return method == IB_AT_METHOD_ATS || (method == IB_AT_METHOD_AUTO && hop->gateway);
}

static inline void ib_at_found_by_ats(struct ib_at_addr *result, const union ib_gid *gid)
{
	result->dgid = *gid;
	result->qpn = 0;
	result->connected_mode = false;
	result->method = IB_AT_METHOD_ATS;
}

int ib_at_forward(struct ib_at_step *step, const struct ib_at_hop *hop, enum ib_at_method method,
		  struct ib_at_addr *result);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_IP_TO_GID_H
#define IB_AT_IP_TO_GID_H

#include "host/ib_arp.h"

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

int ib_at_ip_to_gid_by_ats(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
			   struct ib_at_addr *result);
int ib_at_explain_silence(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
			  struct ib_at_addr *result, int ret);

/* Sets the remote half of @result. */
static inline int ib_at_ip_to_gid(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
				  enum ib_at_method method, struct ib_at_addr *result)
{
	int ret;

	if (unlikely(hop->owner))
		return ib_at_arp_self(attempt, hop, result);
	if (ib_at_uses_ats(hop, method))
		return ib_at_ip_to_gid_by_ats(attempt, hop, result);
	if (unlikely(hop->gateway))
		return ib_at_fail(attempt, IB_AT_GATEWAY);

	ret = ib_at_arp_resolve(attempt, hop, result);
	return likely(!ret) ? 0 : ib_at_explain_silence(attempt, hop, result, ret);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_FAILURES_H
#define IB_AT_FAILURES_H

#include "core/failure.h"

/* In ib_at_req.flags: the asker is only testing, so a failure is traced but not counted or kept. */
#define IB_AT_REQ_TESTING BIT(25)

void ib_at_failure_record(const struct net *net, const struct ib_at_failure *about,
			  const struct ib_at_req *req);
void ib_at_neighbour_failure_record(const struct net_device *dev, const struct in6_addr *ip,
				    enum ib_at_reason reason);
bool ib_at_failure_next(const struct net *net, unsigned long *cursor,
			struct ib_at_failure *failure);

#endif

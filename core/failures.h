/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_FAILURES_H
#define IB_AT_FAILURES_H

#include "ib_addr.h"

#define IB_AT_FAILURES_KEPT 256

/**
 * struct ib_at_failure - a request that failed
 * @net_cookie: its namespace
 * @time: when, in jiffies
 * @peer: its IP address or GID; zero if it did not get that far
 * @error: why
 */
struct ib_at_failure {
	u64 net_cookie;
	unsigned long time;
	struct in6_addr peer;
	struct ib_at_error error;
};

void ib_at_failure_record(const struct net *net, const struct in6_addr *peer,
			  const struct ib_at_req *req);
bool ib_at_failure_next(const struct net *net, unsigned long *cursor,
			struct ib_at_failure *failure);

#endif

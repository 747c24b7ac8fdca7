// SPDX-License-Identifier: GPL-2.0
/* Every failure is counted and traced, and the latest are kept for the operator. */

#include <net/net_namespace.h>

#include "compat/ib_at.h"
#include "core/events.h"
#include "core/failure_groups.h"
#include "core/failures.h"
#include "core/stats.h"
#include "core/trace.h"

/* Guards ring and recorded. */
static DEFINE_SPINLOCK(ring_lock);
static struct ib_at_failure ring[IB_AT_FAILURES_KEPT];
static unsigned long recorded;

/* @peer is an IP address or a GID, or NULL. */
void ib_at_failure_record(const struct net *net, const struct in6_addr *peer,
			  const struct ib_at_req *req)
{
	const struct ib_at_error *error = &req->error;
	struct ib_at_failure failure = {
		.net_cookie = net ? compat_net_cookie(net) : 0,
		.time = jiffies,
		.wall_ms = ib_at_wall_ms(),
		.error = *error,
	};

	if (peer)
		failure.peer = *peer;
	ib_at_stat_inc(IB_AT_STAT_FAILED + error->reason);
	trace_ib_at_fail(&failure.peer, error);
	/* Any user can cause these, and could wipe out the others with them. */
	if (req->flags & IB_AT_REQ_BACKGROUND)
		return;

	strscpy(failure.asker, req->client->name, sizeof(failure.asker));
	spin_lock_bh(&ring_lock);
	ring[recorded++ % IB_AT_FAILURES_KEPT] = failure;
	spin_unlock_bh(&ring_lock);
	ib_at_failure_group_add(&failure);
	if (net)
		ib_at_event_send(&(struct ib_at_event){
			.type = IB_AT_EVENT_FAILURE,
			.net = net->ns.inum,
			.failure = &failure,
		});
}

/* The oldest failure in @net from @cursor on. Leaves @cursor at it. */
bool ib_at_failure_next(const struct net *net, unsigned long *cursor,
			struct ib_at_failure *failure)
{
	bool found = false;

	spin_lock_bh(&ring_lock);
	if (recorded - *cursor > IB_AT_FAILURES_KEPT)
		*cursor = recorded - IB_AT_FAILURES_KEPT;
	for (; *cursor != recorded; ++*cursor) {
		*failure = ring[*cursor % IB_AT_FAILURES_KEPT];
		found = failure->net_cookie == compat_net_cookie(net);
		if (found)
			break;
	}
	spin_unlock_bh(&ring_lock);
	return found;
}

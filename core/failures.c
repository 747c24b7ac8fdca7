// SPDX-License-Identifier: GPL-2.0
/* Every failure is counted and traced, and the latest are kept for the operator. */

#include <linux/netdevice.h>
#include <net/net_namespace.h>

#include "compat/ib_at.h"
#include "core/error.h"
#include "core/events.h"
#include "core/failure_groups.h"
#include "core/failures.h"
#include "core/stats.h"
#include "core/trace.h"

/* Guards ring and recorded. */
static DEFINE_SPINLOCK(ring_lock);
static struct ib_at_failure ring[IB_AT_FAILURES_KEPT];
static unsigned long recorded;

/* The event comes last, so that whoever hears it finds the failure listed. */
static void failure_publish(const struct net *net, struct ib_at_failure *failure, const char *asker,
			    bool in_ring)
{
	failure->net_cookie = net ? compat_net_cookie(net) : 0;
	failure->time = jiffies;
	failure->wall_ms = ib_at_wall_ms();
	strscpy(failure->asker, asker, sizeof(failure->asker));
	ib_at_failure_group_add(failure);
	if (in_ring) {
		spin_lock_bh(&ring_lock);
		ring[recorded++ % IB_AT_FAILURES_KEPT] = *failure;
		spin_unlock_bh(&ring_lock);
	}
	if (net)
		ib_at_event_send(&(struct ib_at_event){
			.type = IB_AT_EVENT_FAILURE,
			.net = net->ns.inum,
			.failure = failure,
		});
}

/* Of @about, which may be NULL, only the peer, its address and the TCP port are read. */
void ib_at_failure_record(const struct net *net, const struct ib_at_failure *about,
			  const struct ib_at_req *req)
{
	struct ib_at_failure failure = about ? *about : (struct ib_at_failure){};

	failure.error = req->error;
	trace_ib_at_fail(&failure.peer, &failure.error);
	if (req->flags & IB_AT_REQ_TESTING)
		return;
	ib_at_stat_inc(IB_AT_STAT_FAILED + failure.error.reason);
	/* Any user can cause these, and could wipe out the others with them. */
	if (!(req->flags & IB_AT_REQ_BACKGROUND))
		failure_publish(net, &failure, req->client->name, true);
}

/* Any user's ping can cause these, so they are kept only in groups, where they hide no others. */
void ib_at_neighbour_failure_record(const struct net_device *dev, const struct in6_addr *ip,
				    enum ib_at_reason reason)
{
	struct ib_at_failure failure = { .peer = *ip };

	ib_at_error_set(&failure.error, IB_AT_STAGE_NEIGHBOUR, reason, dev);
	ib_at_stat_inc(IB_AT_STAT_NEIGHBOUR_FAILURES);
	failure_publish(dev_net(dev), &failure, "ipoib", false);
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

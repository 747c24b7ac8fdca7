// SPDX-License-Identifier: GPL-2.0
/*
 * The calls for watches. A watch is a request that stays pending, so cancelling it, the end of
 * its client and the end of its namespace all work as they do for any request.
 */

#include <linux/slab.h>
#include <net/net_namespace.h>

#include "core/error.h"
#include "core/ip.h"
#include "path/ib_sa_path.h"
#include "resolve/watch_check.h"
#include "resolve/watch_schedule.h"

static_assert(sizeof(struct ib_at_watch) <= 256);

/* A watch that has been started. Its callback may free @watch, so that is read beforehand. */
struct started_watch {
	struct ib_at_standing standing;
	struct ib_at_watch *watch;
	ib_at_watch_fn changed;
	struct ib_at_watched watched;
};

/* The request fails only when its namespace goes. */
static void watch_report(struct ib_at_standing *standing, int status)
{
	struct started_watch *started = container_of(standing, struct started_watch, standing);
	const struct ib_at_watched *watched = &started->watched;

	started->changed(started->watch, status ? IB_AT_CAUSE_LOCAL_PORT : watched->cause,
			 !status && watched->has_route ? &watched->route : NULL);
}

static bool args_valid(const struct ib_at_watch_args *args, const struct ib_at_path_opts *opts)
{
	const struct ib_at_addr_args *addr = &args->addr;
	struct in6_addr ip;

	if (addr->dst.sa.sa_family != AF_UNSPEC &&
	    !(ib_at_ip_from_sockaddr(&ip, &addr->dst) && ib_at_ip_is_unicast(&ip)))
		return false;
	return addr->net && addr->method <= IB_AT_METHOD_ATS && !(args->flags & ~IB_AT_WATCH_SA) &&
	       (!args->interval_ms || (args->interval_ms >= IB_AT_MIN_INTERVAL_MS &&
				       args->interval_ms <= IB_AT_MAX_INTERVAL_MS)) &&
	       args->grace_ms <= IB_AT_MAX_INTERVAL_MS &&
	       args->path.rec_type == SA_PATH_REC_TYPE_IB && args->path.ib.dlid &&
	       ib_at_gid_is_unicast(&args->path.dgid) && (!opts || ib_at_path_opts_valid(opts));
}

static enum ib_at_reason watched_init(struct ib_at_watched *watched,
				      const struct ib_at_watch_args *args,
				      const struct ib_at_path_opts *opts)
{
	const struct ib_at_port_state *state;
	struct ib_at_endpoint local;
	enum ib_at_reason reason;

	if (!args_valid(args, opts))
		return IB_AT_BAD_ARGUMENT;
	if (!check_net(args->addr.net))
		return IB_AT_NAMESPACE_GONE;
	watched->args = *args;
	watched->interval = msecs_to_jiffies(args->interval_ms ?: IB_AT_DEFAULT_INTERVAL_MS);
	watched->grace = msecs_to_jiffies(args->grace_ms ?: IB_AT_DEFAULT_GRACE_MS);
	if (opts)
		watched->opts = *opts;
	watched->opts.flags &= IB_AT_HAS_ANY;
	watched->opts.num_paths = 1;

	rcu_read_lock();
	reason = ib_at_port_by_gid(args->addr.net, &args->path.sgid, be16_to_cpu(args->path.pkey),
				   &local, &state);
	if (!reason) {
		watched->port_id = state->port->id;
		/* So that the first check learns the SA's SL and MTU. */
		watched->sa_generation = state->gens.latest - 1;
		watched->ats_generation = watched->sa_generation;
	}
	rcu_read_unlock();
	return reason;
}

int ib_at_watch_start(struct ib_at_watch *watch, const struct ib_at_watch_args *args,
		      const struct ib_at_path_opts *opts)
{
	struct started_watch *started = kzalloc(sizeof(*started), GFP_ATOMIC | __GFP_NOWARN);
	enum ib_at_reason reason;

	reason = started ? watched_init(&started->watched, args, opts) : IB_AT_NO_MEMORY;
	if (reason) {
		kfree(started);
		return atomic_read(&watch->req.state) & IB_AT_REQ_BUSY ? -EBUSY :
									 ib_at_reason_errno(reason);
	}
	started->standing.report = watch_report;
	started->watch = watch;
	started->changed = watch->changed;
	return ib_at_submit_standing(&watch->req, &(const struct ib_at_req_desc){
		.resolve = ib_at_watch_attempt,
		.net = args->addr.net,
		.args = args,
		.result = &started->watched,
		.timeout_ms = IB_AT_CHECK_TIMEOUT_MS,
	}, &started->standing);
}
EXPORT_SYMBOL_GPL(ib_at_watch_start);

bool ib_at_watch_try_cancel(struct ib_at_watch *watch)
{
	return ib_at_try_cancel(&watch->req);
}
EXPORT_SYMBOL_GPL(ib_at_watch_try_cancel);

bool ib_at_watch_cancel(struct ib_at_watch *watch)
{
	return ib_at_cancel(&watch->req);
}
EXPORT_SYMBOL_GPL(ib_at_watch_cancel);

void __ib_at_watch_init(struct ib_at_watch *watch, struct ib_at_client *client,
			ib_at_watch_fn changed)
{
	watch->changed = changed;
	__ib_at_req_init(&watch->req, client, NULL, IB_AT_REQ_STANDING | IB_AT_REQ_PACED);
}
EXPORT_SYMBOL_GPL(__ib_at_watch_init);

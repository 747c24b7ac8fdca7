/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_WATCH_CHECK_H
#define IB_AT_WATCH_CHECK_H

#include "core/request.h"
#include "host/route.h"

/* For so long a report may wait for the SA to give a new path, which allows several resends. */
#define IB_AT_CHECK_TIMEOUT_MS 3000
/* While a check waits for the SA, or the path is in doubt, the next comes at the default gap. */
#define IB_AT_RECHECK_GAP (IB_AT_DEFAULT_INTERVAL_MS * HZ / MSEC_PER_SEC)

/**
 * struct ib_at_watched - a watched path, and what its checks have found
 * @args: as the caller gave them
 * @opts: only those that decide which path the SA gives
 * @interval: between checks, in jiffies
 * @grace: for how long a doubt must last to be reported, likewise
 * @port_id: the path's port
 * @checked_generation: that port's generation at the latest check
 * @sa_generation: and when the SA was last asked
 * @ats_generation: and when ATS last answered for the peer's address
 * @sa_asked_at: when the SA was last asked, in jiffies
 * @sa_sl: the SL that the SA first gave
 * @sa_mtu: and the MTU; 0 until it has
 * @has_answered: the peer has answered a probe at some time
 * @in_doubt: every check since @doubt_since has found the path unusable, with no proof of a change
 * @doubt_since: when that was first seen
 * @lost: a probe along the path has been lost during the present check
 * @lost_sent_at: when the first of those left
 * @answered: the peer has answered during the present check
 * @fresh: the cache is not to be believed during the present check
 * @cause: an &enum ib_at_cause
 * @has_route: @route is set
 * @route: the path to use instead
 */
struct ib_at_watched {
	struct ib_at_watch_args args;
	struct ib_at_path_opts opts;
	u32 interval;
	u32 grace;
	u32 port_id;
	u32 checked_generation;
	u32 sa_generation;
	u32 ats_generation;
	unsigned long sa_asked_at;
	u8 sa_sl;
	u8 sa_mtu;
	bool has_answered;
	bool in_doubt;
	unsigned long doubt_since;
	bool lost;
	unsigned long lost_sent_at;
	bool answered;
	bool fresh;
	u8 cause;
	bool has_route;
	struct ib_at_route route;
};

/**
 * struct ib_at_check - what one attempt has in hand; valid under RCU
 * @attempt: the attempt
 * @watched: the watch
 * @path: its path
 * @state: the path's port
 * @local: its local end
 * @hop: the route to the peer's address, if there is one
 * @certain: the watch's cause is to be reported
 */
struct ib_at_check {
	struct ib_at_attempt *attempt;
	struct ib_at_watched *watched;
	const struct sa_path_rec *path;
	const struct ib_at_port_state *state;
	struct ib_at_endpoint local;
	struct ib_at_hop hop;
	bool certain;
};

static inline unsigned long ib_at_grace_end(const struct ib_at_watched *watched)
{
	return watched->doubt_since + watched->grace;
}

static inline bool ib_at_grace_is_over(const struct ib_at_check *check)
{
	return check->watched->in_doubt &&
	       time_after_eq(ib_at_started(check->attempt), ib_at_grace_end(check->watched));
}

void ib_at_check_keep_peer(const struct ib_at_check *check);
int ib_at_check_path(struct ib_at_check *check);

#endif

// SPDX-License-Identifier: GPL-2.0
/*
 * When a watch's checks run, and what carries over from one to the next.
 *
 * A check ends in one of three ways. If its cause is certain, the watch reports. If it has a cause
 * that may pass, the watch is in doubt: checks then come every second, and one begins just as the
 * grace ends. If it has none, any doubt is over.
 */

#include <linux/jhash.h>
#include <linux/once.h>
#include <linux/random.h>

#include "resolve/watch_check.h"
#include "resolve/watch_schedule.h"
#include "sa/key.h"

/* Has the path's port stayed as it was at the latest check? If so, the check has its state. */
static bool port_is_unchanged(struct ib_at_check *check)
{
	const struct ib_at_watched *watched = check->watched;

	return !ib_at_port_by_gid(check->attempt->desc->net, &check->path->sgid,
				  be16_to_cpu(check->path->pkey), &check->local, &check->state) &&
	       check->state->port->id == watched->port_id &&
	       !ib_at_generation_invalid(&check->state->gens, watched->checked_generation);
}

/*
 * Watches of one peer come due together and share a probe. Those of other peers, namespaces
 * and hosts are spread out at random.
 */
static unsigned long next_turn(const struct ib_at_check *check, u32 interval)
{
	static u32 seed;
	u64 now = get_jiffies_64();
	u32 offset, since;

	get_random_once(&seed, sizeof(seed));
	offset = jhash(&check->path->dgid, sizeof(check->path->dgid),
		       seed ^ ib_at_net_key(check->attempt->desc->net));
	div_u64_rem(now + offset, interval, &since);
	return now + interval - since;
}

/* @time, or the end of the grace if that is earlier, since a check must begin then. */
static unsigned long by_grace_end(const struct ib_at_check *check, unsigned long time)
{
	const struct ib_at_watched *watched = check->watched;

	if (!watched->in_doubt || ib_at_grace_is_over(check) ||
	    time_before(time, ib_at_grace_end(watched)))
		return time;
	return ib_at_grace_end(watched);
}

/* One that was cut short goes on in the next jiffy, with a new probe if one is due. */
static void plan_next_check(struct ib_at_check *check, bool unfinished)
{
	struct ib_at_watched *watched = check->watched;
	u32 interval = watched->in_doubt ? IB_AT_RECHECK_GAP : watched->interval;
	unsigned long time = by_grace_end(check, next_turn(check, interval));

	if (unfinished || !time_is_after_jiffies(time))
		time = jiffies + 1;

	/* A first loss may still be waiting for its late answer. */
	watched->lost &= unfinished && !watched->in_doubt && !watched->answered;
	watched->answered = false;
	watched->fresh = false;
	ib_at_start_over(check->attempt, time);
	check->attempt->wake_at = time;
	if (port_is_unchanged(check))
		ib_at_check_keep_peer(check);
	else if (!watched->in_doubt)
		check->attempt->wake_at = jiffies + 1;
}

/* A check that still @waits can end a doubt only if the peer has answered it. */
static void update_doubt(struct ib_at_watched *watched, bool waits)
{
	if (watched->cause && !watched->in_doubt) {
		watched->in_doubt = true;
		watched->doubt_since = watched->lost ? watched->lost_sent_at : jiffies;
	} else if (!watched->cause && (watched->answered || !waits)) {
		watched->in_doubt = false;
	}
}

/*
 * Each check runs as a request of its own would, from a start to a deadline. Between checks
 * that start lies in the future, and only a change of the port brings it forward.
 */
int ib_at_watch_attempt(struct ib_at_attempt *attempt)
{
	struct ib_at_watched *watched = attempt->desc->result;
	struct ib_at_check check = { attempt, watched, &watched->args.path };
	unsigned long cut_short_at;
	bool waits;

	if (!ib_at_reached(attempt, ib_at_started(attempt))) {
		if (port_is_unchanged(&check)) {
			ib_at_check_keep_peer(&check);
			return -EINPROGRESS;
		}
		ib_at_start_over(attempt, jiffies);
	}
	waits = ib_at_check_path(&check) == -EINPROGRESS && !attempt->expired;
	/* A path that has gone bad is the answer, and no failure of the request. */
	if (check.certain)
		return waits ? -EINPROGRESS : 0;

	update_doubt(watched, waits);
	cut_short_at = by_grace_end(&check, ib_at_started(attempt) + IB_AT_RECHECK_GAP);
	if (!waits || ib_at_reached(attempt, cut_short_at))
		plan_next_check(&check, waits);
	return -EINPROGRESS;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Is a watched path still right, and if not, what has happened?
 *
 * The port, the route and the neighbour table cost nothing to look at, and the peer is
 * probed. The SA is asked only if the peer does not answer, or if something hints
 * that it would now say otherwise. What cannot be found out is left to the next check.
 *
 * Proof of a change, such as another LID, is reported at once. Silence, "no path" and a link
 * that is down may pass, and a connection outlasts seconds of them. They only raise a doubt,
 * which is reported if a check that begins after the grace still finds it.
 */

#include <linux/slab.h>

#include "core/ip.h"
#include "path/ib_sa_path.h"
#include "path/probe.h"
#include "resolve/ip_to_gid.h"
#include "resolve/repair.h"
#include "resolve/watch_check.h"
#include "sa/info.h"

/* An address that is slow to resolve leaves the probe its time within that gap. */
#define ADDR_PATIENCE	((IB_AT_RECHECK_GAP - IB_AT_PROBE_PATIENCE) / 2)

enum liveness {
	PEER_ANSWERS,
	PEER_AWAITED,
	PEER_SILENT,
	/* It is in another subnet, or ignores probes. */
	PEER_UNPROBED,
};

/* Keeps what probes have shown of a peer from one check to the next, though it has no path. */
struct peer_holder {
	struct ib_at_waiter waiter;
	struct ib_at_port *port;
	struct ib_at_peer *peer;
};

static bool has_addr(const struct ib_at_watched *watched)
{
	return watched->args.addr.dst.sa.sa_family != AF_UNSPEC;
}

static int route_addr(struct ib_at_check *check)
{
	struct ib_at_watched *watched = check->watched;

	return ib_at_route_flow(check->attempt, &watched->args.addr, &check->hop,
				&watched->route.addr);
}

static int route_gid(struct ib_at_check *check)
{
	const struct ib_at_gid_args args = {
		.dgid = check->path->dgid,
		.sgid = check->path->sgid,
		.pkey = be16_to_cpu(check->path->pkey),
	};

	return ib_at_route_gid(check->attempt, &args, &check->local, &check->state);
}

static int find_gid(struct ib_at_check *check)
{
	return ib_at_ip_to_gid(check->attempt, &check->hop, check->watched->args.addr.method,
			       &check->watched->route.addr);
}

/* Ask for the paths between the ends that the watch's route names. */
static int ask(struct ib_at_check *check, const struct ib_at_port_state *state, u32 flags,
	       u8 num_paths, struct ib_at_found *found)
{
	struct ib_at_route *route = &check->watched->route;
	struct ib_at_path_opts opts = check->watched->opts;
	int ret;

	opts.flags |= flags;
	opts.num_paths = num_paths;
	ret = ib_at_path_ask(check->attempt, state, &route->addr.local, &route->addr.dgid, &opts,
			     found);
	if (!ret) {
		route->origin = found->origin;
		route->confirmed = found->confirmed;
	}
	return ret;
}

/* One end is no longer what it was. The watch's route has the ends as they are now. */
static int find_new_path(struct ib_at_check *check, const struct ib_at_port_state *state)
{
	struct ib_at_found found;
	int ret = ask(check, state, 0, 1, &found);

	check->watched->has_route = !ret && found.count;
	if (check->watched->has_route)
		ib_at_found_record(&found, 0, &check->watched->route.path);
	return ret;
}

static int leave_by_new_end(struct ib_at_check *check)
{
	struct ib_at_addr *addr = &check->watched->route.addr;
	int ret;

	if (!has_addr(check->watched)) {
		ret = route_gid(check);
		addr->local = check->local;
		addr->dgid = check->path->dgid;
		return ret ?: find_new_path(check, check->state);
	}
	ret = route_addr(check);
	if (ret)
		return ret;
	/* After a port event, ARP does not work until IPoIB has joined its group again. */
	if (find_gid(check))
		addr->dgid = check->path->dgid;
	return find_new_path(check, check->hop.state);
}

/* Returns -ESTALE, or another errno, if the local end is not that of the path. */
static int check_local(struct ib_at_check *check)
{
	const struct ib_at_watched *watched = check->watched;
	const struct sa_path_rec *path = check->path;
	int ret = route_gid(check);

	if (ret)
		return ret;
	if (check->state->port->id != watched->port_id ||
	    !ib_at_lids_of_one_port(be16_to_cpu(path->ib.slid), check->state->lid, check->state))
		return -ESTALE;
	if (!has_addr(watched))
		return 0;
	ret = route_addr(check);
	if (ret)
		return ret;
	return ib_at_gid_equal(&watched->route.addr.local.gid, &path->sgid) ? 0 : -ESTALE;
}

static void peer_holder_release(struct ib_at_waiter *waiter)
{
	struct peer_holder *holder = container_of(waiter, struct peer_holder, waiter);

	spin_lock_bh(&holder->port->lock);
	ib_at_peer_put(holder->port, holder->peer);
	spin_unlock_bh(&holder->port->lock);
	kfree(holder);
}

/* Go on holding the peer of an earlier attempt. That needs a place in its port's queue. */
static struct peer_holder *keep_peer(const struct ib_at_check *check)
{
	struct ib_at_waiter *waiter = ib_at_waiter_next(check->attempt, NULL, peer_holder_release);

	ib_at_uses_port(check->attempt, &check->state->port->requests);
	if (!waiter)
		return NULL;
	waiter->wanted = true;
	return container_of(waiter, struct peer_holder, waiter);
}

void ib_at_check_keep_peer(const struct ib_at_check *check)
{
	keep_peer(check);
}

/* Under the port's lock. NULL without memory. */
static struct ib_at_peer *hold_peer(const struct ib_at_check *check, const struct ib_at_key *key)
{
	struct peer_holder *holder = keep_peer(check);

	/* The port's tables may have been rearranged, which gives the peer another key. */
	if (holder && ib_at_key_equal(&holder->peer->key, key))
		return holder->peer;
	if (holder)
		holder->waiter.wanted = false;

	holder = kmalloc(sizeof(*holder), GFP_ATOMIC | __GFP_NOWARN);
	if (holder)
		holder->peer = ib_at_peer_get(check->state->port, key);
	if (!holder || !holder->peer) {
		kfree(holder);
		return NULL;
	}
	holder->port = check->state->port;
	ib_at_waiter_add(check->attempt, &holder->waiter, NULL, peer_holder_release);
	return holder->peer;
}

/* Under the port's lock. */
static enum liveness probe(struct ib_at_check *check, struct ib_at_probe_target *target)
{
	unsigned long began = ib_at_started(check->attempt);
	struct ib_at_watched *watched = check->watched;
	struct ib_at_peer *peer = target->peer;
	u16 route = ib_at_probe_route_id(target);
	enum ib_at_probe_state state;

	/* Anyone's probe along this route will do, but for that of this watch's previous check. */
	if (peer->answered_route == route &&
	    time_after_eq(peer->confirmed_at, watched->in_doubt ? watched->doubt_since :
								  began - watched->interval / 2))
		return PEER_ANSWERS;

	if (!watched->lost && peer->lost_route == route && ib_at_peer_lost_after(peer, began)) {
		watched->lost = true;
		watched->lost_sent_at = jiffies - IB_AT_PROBE_LOST_AFTER;
	}

	/* The first probe of a check ignores the peer's pause. In doubt it is the only one. */
	target->keeps_own_gaps = !watched->lost;
	state = ib_at_probe_state(check->attempt, target);
	if (state == IB_AT_PROBE_POSSIBLE && !(watched->lost && watched->in_doubt))
		state = ib_at_probe_join(check->attempt, target);
	if (state == IB_AT_PROBE_ANSWERED)
		return PEER_ANSWERS;
	if (!watched->lost)
		return state == IB_AT_PROBE_NONE ? PEER_UNPROBED : PEER_AWAITED;
	return ib_at_reached(check->attempt, watched->lost_sent_at + IB_AT_PROBE_PATIENCE) ?
	       PEER_SILENT : PEER_AWAITED;
}

/*
 * A ULP may have put its own SL or MTU into its path, so what the SA first gave counts too.
 * That may have come from the cache, and be older than the ULP's.
 */
static bool has_new_mtu(const struct ib_at_watched *watched, const struct sa_path_rec *now)
{
	return now->mtu != watched->sa_mtu && now->mtu != watched->args.path.mtu;
}

static enum ib_at_cause compare(const struct ib_at_check *check, const struct sa_path_rec *now)
{
	const struct ib_at_watched *watched = check->watched;
	bool new_sl = now->sl != watched->sa_sl && now->sl != check->path->sl &&
		      !ib_at_audits_found(check->state->port, IB_AT_FOUND_SL_VARIES);

	if (now->ib.dlid != check->path->ib.dlid)
		return IB_AT_CAUSE_PEER_LID;
	return new_sl || has_new_mtu(watched, now) ? IB_AT_CAUSE_PATH_CHANGED : IB_AT_CAUSE_NONE;
}

/* Has the SA told anyone else something new about this path? Under the port's lock. */
static bool cache_disagrees(const struct ib_at_check *check,
			    const struct ib_at_probe_target *target)
{
	struct ib_at_path_options options = target->question->key.options;
	const struct ib_at_path *cached;
	struct sa_path_rec rec;

	if (ib_at_last_had_no_qos(check->state->port))
		ib_at_options_make_plain(&options);
	else
		ib_at_share_unlisted(check->state->port, &options);
	cached = ib_at_peer_path(target->peer, &options);
	/* An older one has had its check. */
	if (!check->watched->sa_mtu || !cached || !cached->entry.count ||
	    cached->entry.generation != check->state->gens.latest ||
	    jiffies - cached->entry.time >
		    check->watched->interval + msecs_to_jiffies(IB_AT_CHECK_TIMEOUT_MS))
		return false;
	ib_at_record_expand(&rec, cached->records, &check->path->sgid, &check->path->dgid);
	/* Another LID proves nothing under LMC. */
	return compare(check, &rec) == IB_AT_CAUSE_PATH_CHANGED;
}

/* Of the SA's paths, the one that stands for the watched one. */
static void nearest(const struct sa_path_rec *watched, const struct ib_at_found *found,
		    struct sa_path_rec *rec)
{
	const struct ib_at_record *records = found->path->records;
	unsigned int i, best = 0;

	for (i = 0; i < found->count; i++) {
		if (records[i].dlid != watched->ib.dlid)
			continue;
		best = i;
		if (records[i].slid == watched->ib.slid)
			break;
	}
	ib_at_found_record(found, best, rec);
}

/* Set the cause by what the SA says. Returns an errno if that says nothing. */
static int consult_sa(struct ib_at_check *check)
{
	struct ib_at_watched *watched = check->watched;
	struct ib_at_found found;
	enum ib_at_cause cause;
	int ret;

	watched->route.addr.local = check->local;
	watched->route.addr.dgid = check->path->dgid;
	for (;;) {
		ret = ask(check, check->state,
			  watched->fresh ? IB_AT_FRESH : IB_AT_NO_STALE | IB_AT_NO_CONFIRM,
			  check->state->lmc ? IB_AT_MAX_PATHS : 1, &found);
		if (ret)
			return ret;
		cause = IB_AT_CAUSE_PEER_DEAD;
		if (found.count) {
			nearest(check->path, &found, &watched->route.path);
			if (!watched->sa_mtu) {
				watched->sa_sl = watched->route.path.sl;
				watched->sa_mtu = watched->route.path.mtu;
			}
			cause = compare(check, &watched->route.path);
		}
		if (!cause || watched->fresh || found.origin == IB_AT_FROM_SA)
			break;
		/* The ULP's path may be newer than the cached one. */
		watched->fresh = true;
	}
	if (cause == IB_AT_CAUSE_PATH_CHANGED && !has_new_mtu(watched, &watched->route.path)) {
		ret = ib_at_path_sl_varies(check->attempt, &found, &check->local, &watched->opts);
		if (ret < 0)
			return ret;
		if (ret)
			cause = IB_AT_CAUSE_NONE;
	}
	watched->cause = cause;
	watched->has_route = cause && found.count;
	return 0;
}

/* While nothing but the peer has spoken, the SA is asked only for one of these. */
static bool sa_may_differ(const struct ib_at_check *check, u32 asked_in_generation)
{
	return asked_in_generation != check->state->gens.latest ||
	       check->watched->args.flags & IB_AT_WATCH_SA;
}

/* If the SA gave no path at first, a change cannot be seen until it has given one. */
static bool needs_first_path(const struct ib_at_watched *watched)
{
	return !watched->sa_mtu && jiffies - watched->sa_asked_at >=
				   (unsigned long)READ_ONCE(ib_at_params.path_refresh_s) * HZ;
}

/* Returns PEER_UNPROBED without memory. */
static enum liveness consult_peer(struct ib_at_check *check)
{
	struct ib_at_watched *watched = check->watched;
	struct ib_at_path_question question = {
		.state = check->state,
		.local = &check->local,
	};
	struct ib_at_probe_target target = {
		.question = &question,
		.dlid = be16_to_cpu(check->path->ib.dlid),
		.slid = be16_to_cpu(check->path->ib.slid),
		.sl = check->path->sl,
		.for_watch = true,
	};
	enum liveness liveness = PEER_UNPROBED;

	ib_at_path_key_init(&question.key, check->attempt->desc->net, &check->local,
			    &check->path->dgid, &watched->opts);
	spin_lock_bh(&check->state->port->lock);
	target.peer = hold_peer(check, &question.key.peer);
	if (target.peer) {
		/* A peer that has ever answered is not one of those that ignore probes. */
		watched->has_answered |= target.peer->has_answered;
		target.insist = watched->has_answered;
		liveness = watched->answered ? PEER_ANSWERS : probe(check, &target);
		watched->answered = liveness == PEER_ANSWERS;
		if (liveness != PEER_AWAITED && cache_disagrees(check, &target))
			watched->fresh = true;
	}
	spin_unlock_bh(&check->state->port->lock);
	return liveness;
}

static int check_far_end(struct ib_at_check *check)
{
	struct ib_at_watched *watched = check->watched;
	enum liveness liveness = consult_peer(check);
	int ret;

	/* In doubt the SA is asked beside the probe, so that its answer falls in no gap. */
	if (liveness == PEER_SILENT || (liveness == PEER_AWAITED && watched->in_doubt))
		watched->fresh = true;
	else if (liveness == PEER_AWAITED)
		return -EINPROGRESS;
	if (liveness == PEER_ANSWERS && !watched->fresh && !needs_first_path(watched) &&
	    !sa_may_differ(check, watched->sa_generation))
		return 0;

	ret = consult_sa(check);
	/* The peer may only have another LID. */
	if (ret == -ENOMEM)
		return ret;
	if (ret != -EINPROGRESS && !check->attempt->expired) {
		watched->sa_generation = check->state->gens.latest;
		watched->sa_asked_at = jiffies;
	}
	check->certain = watched->cause && watched->cause != IB_AT_CAUSE_PEER_DEAD;
	if (check->certain)
		return 0;

	if (liveness == PEER_ANSWERS || liveness == PEER_AWAITED)
		watched->cause = IB_AT_CAUSE_NONE;
	/* The SA goes on listing a host that has crashed for as long as its link is up. */
	if (liveness == PEER_SILENT && watched->has_answered)
		watched->cause = IB_AT_CAUSE_PEER_DEAD;
	check->certain = watched->cause && ib_at_grace_is_over(check);
	if (check->certain) {
		/* Not before, since every client of the peer broadcasts. */
		ib_at_repair_neighbours(check->state->port, &check->path->dgid, check->local.pkey);
		return 0;
	}
	return liveness == PEER_AWAITED ? -EINPROGRESS : ret;
}

/* Returns -ESTALE if the address has moved, -EINPROGRESS, or else 0. */
static int check_addr(struct ib_at_check *check)
{
	bool by_ats = ib_at_uses_ats(&check->hop, check->watched->args.addr.method);
	const union ib_gid *found = &check->watched->route.addr.dgid;
	int ret;

	if (by_ats && !check->watched->fresh &&
	    !sa_may_differ(check, check->watched->ats_generation))
		return 0;
	ret = find_gid(check);
	if (ret != -EINPROGRESS && !check->attempt->expired)
		check->watched->ats_generation = check->state->gens.latest;
	if (!ret && found->global.interface_id != check->path->dgid.global.interface_id)
		return -ESTALE;
	/* The reply to an ARP request is the next check's to see. */
	if (ret == -EINPROGRESS && by_ats &&
	    !ib_at_reached(check->attempt, ib_at_started(check->attempt) + ADDR_PATIENCE))
		return ret;
	return 0;
}

static bool port_has_gone(const struct ib_at_check *check)
{
	const struct ib_at_port *port;

	ib_at_for_each_port(port)
		if (port->id == check->watched->port_id)
			return false;
	return true;
}

/* Sets the cause, if there is one. Returns -EINPROGRESS if more can be found out. */
int ib_at_check_path(struct ib_at_check *check)
{
	struct ib_at_watched *watched = check->watched;
	int ret = check_local(check);

	watched->cause = IB_AT_CAUSE_NONE;
	watched->has_route = false;
	if (ret == -EINPROGRESS || ret == -ENOMEM)
		return ret;
	if (ret) {
		watched->cause = IB_AT_CAUSE_LOCAL_PORT;
		check->certain = ret == -ESTALE || port_has_gone(check) ||
				 ib_at_grace_is_over(check);
		return check->certain ? leave_by_new_end(check) : 0;
	}

	watched->checked_generation = check->state->gens.latest;
	keep_peer(check);
	ret = has_addr(watched) ? check_addr(check) : 0;
	if (ret == -ESTALE) {
		watched->cause = IB_AT_CAUSE_ADDR_MOVED;
		check->certain = true;
		return find_new_path(check, check->hop.state);
	}
	return ret ?: check_far_end(check);
}

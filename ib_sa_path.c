// SPDX-License-Identifier: GPL-2.0
/*
 * GID pair to path.
 *
 * A young path of a confirmed peer is given out under RCU. For anything else the port's lock
 * is taken, the facts are gathered, path/decide.c decides, and that decision is carried out.
 */

#include "core/trace.h"
#include "path/audit.h"
#include "path/ib_sa_path.h"
#include "path/probe.h"
#include "path/table.h"

#define QOS_CLASS_MAX	0xfff
#define KNOWN_FLAGS	(IB_AT_HAS_ANY | IB_AT_FRESH | IB_AT_NO_STALE | IB_AT_CONFIRM | \
			 IB_AT_NO_CONFIRM)

/**
 * struct lookup - one attempt's way to a path; valid under the port's lock
 * @attempt: the attempt
 * @exact: the options as the caller gave them
 * @question: what it wants, less what the SA is taken to ignore
 * @is_unlisted: that is because of qos_service_ids
 * @sharing: whether it is because the SA has no QoS, and how sure that is
 * @facts: what that depends on
 * @query: the query that the request has joined, or NULL
 * @path: what is cached, or NULL
 * @target: how its peer is probed
 */
struct lookup {
	struct ib_at_attempt *attempt;
	struct ib_at_path_options exact;
	struct ib_at_path_question question;
	bool is_unlisted;
	enum ib_at_sharing sharing;
	struct ib_at_facts facts;
	struct ib_at_path_query *query;
	struct ib_at_path *path;
	struct ib_at_probe_target target;
};

bool ib_at_path_opts_valid(const struct ib_at_path_opts *opts)
{
	return !(opts->flags & ~KNOWN_FLAGS) && opts->qos_class <= QOS_CLASS_MAX &&
	       opts->min_mtu <= IB_MTU_4096 && opts->num_paths <= IB_AT_MAX_PATHS;
}

static __always_inline void path_key_init(struct ib_at_path_key *key, const struct net *net,
					  const struct ib_at_endpoint *local,
					  const union ib_gid *dgid,
					  const struct ib_at_path_opts *opts)
{
	struct ib_at_path_options *options = &key->options;

	key->peer = ib_at_key_from(net, local, IB_AT_KEY_PEER);
	ib_at_peer_gid(&key->peer.gid, dgid, &local->gid);
	*options = (struct ib_at_path_options){ .num_paths = 1 };
	if (!opts || !(opts->flags || opts->num_paths || opts->min_mtu))
		return;

	options->has = opts->flags & IB_AT_HAS_ANY;
	options->min_mtu = opts->min_mtu;
	options->num_paths = opts->num_paths ?: 1;
	if (opts->flags & IB_AT_HAS_SERVICE_ID)
		options->service_id = opts->service_id;
	if (opts->flags & IB_AT_HAS_QOS_CLASS)
		options->qos_class = opts->qos_class;
	if (opts->flags & IB_AT_HAS_TRAFFIC_CLASS)
		options->traffic_class = opts->traffic_class;
}

void ib_at_path_key_init(struct ib_at_path_key *key, const struct net *net,
			 const struct ib_at_endpoint *local, const union ib_gid *dgid,
			 const struct ib_at_path_opts *opts)
{
	path_key_init(key, net, local, dgid, opts);
}

/* As ib_at_sl_varies(), for the question that ib_at_path_ask() has just answered. */
int ib_at_path_sl_varies(struct ib_at_attempt *attempt, const struct ib_at_found *found,
			 const struct ib_at_endpoint *local, const struct ib_at_path_opts *opts)
{
	struct ib_at_path_question question = { .state = found->state, .local = local };

	ib_at_path_key_init(&question.key, attempt->desc->net, local, found->dgid, opts);
	return ib_at_sl_varies(attempt, &question);
}

static enum ib_at_path_state path_state(const struct ib_at_path *path,
					const struct ib_at_port_state *state)
{
	static const u8 states[] = {
		[IB_AT_YOUNG] = IB_AT_PATH_VALID,
		[IB_AT_REFRESH_DUE] = IB_AT_PATH_AGEING,
		[IB_AT_EXPIRED] = IB_AT_PATH_EXPIRED,
		[IB_AT_INVALID] = IB_AT_PATH_ABSENT,
	};
	struct ib_at_lifetimes lifetimes = ib_at_path_lifetimes();
	enum ib_at_freshness freshness;
	unsigned long age;

	if (!path)
		return IB_AT_PATH_ABSENT;
	freshness = ib_at_freshness(&path->entry, &lifetimes, &state->gens, jiffies);
	if (path->entry.count)
		return ib_at_lids_of_one_port(ib_at_path_dlid(path), path->peer->dlid, state) ?
		       states[freshness] : IB_AT_PATH_ABSENT;
	if (freshness == IB_AT_YOUNG)
		return IB_AT_PATH_FAILED;

	age = jiffies - path->entry.time;
	if (path->entry.generation != state->gens.latest ||
	    age >= (unsigned long)lifetimes.ttl * HZ || jiffies - path->peer->confirmed_at < age ||
	    ib_at_path_refresh_is_due(path))
		return IB_AT_PATH_ABSENT;
	return IB_AT_PATH_FAILED_EARLIER;
}

static void find_cached(struct lookup *lookup)
{
	const struct ib_at_path_question *question = &lookup->question;
	struct ib_at_peer *peer = ib_at_peer_find(question->state->port, &question->key.peer);

	lookup->path = peer ? ib_at_peer_path(peer, &question->key.options) : NULL;
	lookup->facts.path = path_state(lookup->path, question->state);
	/* Where each connection needs its own answer, a cached one serves only in an outage. */
	if (question->alone &&
	    (lookup->facts.path == IB_AT_PATH_VALID || lookup->facts.path == IB_AT_PATH_AGEING))
		lookup->facts.path = ib_at_path_lifetimes().serves_stale ? IB_AT_PATH_EXPIRED :
									   IB_AT_PATH_ABSENT;
}

static enum ib_at_query_state query_state(const struct ib_at_path_query *query)
{
	if (!query)
		return IB_AT_QUERY_NONE;
	if (!query->shared.ended)
		return IB_AT_QUERY_OPEN;
	return query->shared.answer ? IB_AT_QUERY_ANSWERED : IB_AT_QUERY_FAILED;
}

static enum ib_at_sa_state sa_state(struct ib_at_attempt *attempt, const struct ib_at_sa *sa)
{
	if (!ib_at_sa_silent_for(attempt, sa))
		return IB_AT_SA_ANSWERING;
	return ib_at_sa_silence(sa) < (unsigned long)READ_ONCE(ib_at_params.path_grace_s) * HZ ?
	       IB_AT_SA_OUTAGE : IB_AT_SA_LONG_OUTAGE;
}

/* After "no path", the probe goes to the LID that the peer last had. */
static void aim_probe(struct lookup *lookup)
{
	const struct ib_at_path *path = lookup->path;
	struct ib_at_probe_target *target = &lookup->target;
	struct sa_path_rec rec;

	target->question = &lookup->question;
	target->peer = path->peer;
	target->dlid = path->peer->dlid;
	/* With the SA silent, even a peer that has ignored probes is worth trying. */
	target->insist = lookup->facts.sa != IB_AT_SA_ANSWERING;
	if (!path->entry.count)
		return;
	ib_at_record_expand(&rec, path->records, &lookup->question.local->gid,
			    &path->peer->key.gid);
	target->dlid = be16_to_cpu(rec.ib.dlid);
	target->slid = be16_to_cpu(rec.ib.slid);
	target->sl = rec.sl;
}

static enum ib_at_probe_state probe_state(struct lookup *lookup)
{
	struct ib_at_attempt *attempt = lookup->attempt;
	unsigned long started = ib_at_started(attempt);

	/* Where waiting for peers is slowing a job down, the SA gets the first chance. */
	if (lookup->facts.sa == IB_AT_SA_ANSWERING &&
	    ib_at_probes_delay_callers(lookup->question.state->port->prober) &&
	    !ib_at_reached(attempt, started + msecs_to_jiffies(IB_AT_MIN_GAP_MS)))
		return IB_AT_PROBE_NONE;
	/* The kernel should hear soon that its peer is dead, and will ask again if it likes. */
	if (lookup->facts.fallback && ib_at_peer_fell_silent(lookup->target.peer, started))
		return IB_AT_PROBE_NONE;
	return ib_at_probe_state(attempt, &lookup->target);
}

/* Some facts have the request woken when they could change, so only those that matter are read. */
static void gather_facts(struct lookup *lookup)
{
	const struct ib_at_path_question *question = &lookup->question;
	struct ib_at_facts *facts = &lookup->facts;
	bool recalled = false;

	lookup->query = ib_at_path_query_joined(lookup->attempt, question);
	facts->query = query_state(lookup->query);
	if (facts->query == IB_AT_QUERY_ANSWERED)
		return;

	if (!facts->fresh) {
		find_cached(lookup);
		recalled = facts->path != IB_AT_PATH_VALID && facts->path != IB_AT_PATH_FAILED &&
			   ib_at_table_recall(question->state, &question->key, lookup->path,
					      !facts->background);
	}
	if (recalled)
		find_cached(lookup);
	if (facts->path != IB_AT_PATH_ABSENT || facts->fallback)
		facts->sa = sa_state(lookup->attempt, question->state->port->sa);
	if (facts->path == IB_AT_PATH_ABSENT)
		return;

	aim_probe(lookup);
	/* The kernel is connecting meanwhile, and probes would compete for the peer's QP1. */
	if (lookup->attempt->req->flags & IB_AT_REQ_OBSERVED) {
		facts->peer = IB_AT_PEER_CONFIRMED;
		facts->probe = IB_AT_PROBE_NONE;
		return;
	}
	facts->peer = ib_at_peer_state(&lookup->target);
	/* The first use of a path from a table is no sign that a second will follow soon. */
	if (recalled && facts->peer == IB_AT_PEER_PROBE_DUE)
		facts->peer = IB_AT_PEER_CONFIRMED;
	facts->probe = probe_state(lookup);
}

/*
 * Have a path that is being given out confirmed for the next request. If its peer cannot be
 * probed, the SA is asked: for a caller that never waits, every path_refresh_s.
 */
static void confirm_behind(struct lookup *lookup)
{
	struct ib_at_path *path = lookup->path;
	unsigned long refresh_age = 0;
	bool probed;

	lookup->target.insist = false;
	probed = ib_at_probe_behind(&lookup->target);
	if (lookup->facts.no_confirm)
		refresh_age = (unsigned long)READ_ONCE(ib_at_params.path_refresh_s) * HZ;
	/* A table cannot confirm anything, since it may be older than the doubt. */
	lookup->question.fresh = true;
	if (lookup->facts.path != IB_AT_PATH_EXPIRED &&
	    (ib_at_peer_is_suspect(path->peer) ||
	     (!probed && jiffies - path->entry.time >= refresh_age)))
		ib_at_path_refresh(&lookup->question, path);
}

/* Several paths may come in any order, so only a single one can be compared. */
static __always_inline bool may_be_audited(const struct ib_at_req *req,
					   const struct ib_at_path_options *options)
{
	return ib_at_is_for_connection(req) && options->num_paths == 1;
}

static void audit(struct lookup *lookup, const struct ib_at_path *path)
{
	/* While the SA's QoS claim is awaited, the path is held back from the caller. */
	if (path->entry.count && lookup->sharing != IB_AT_SHARING_AWAITED &&
	    may_be_audited(lookup->attempt->req, &lookup->exact))
		ib_at_audit_behind(&lookup->question, &lookup->exact, path);
}

/*
 * An audit is paid for by a query that was saved. But the operator's word that a service has no
 * rule is checked in any case, or a service with one connection at a time never would be.
 */
static void give_reply(struct lookup *lookup, struct ib_at_found *found)
{
	struct ib_at_path_query *query = lookup->query;

	found->path = query->path;
	found->dgid = &query->key.peer.gid;
	found->origin = IB_AT_FROM_SA;
	if (query->answer_taken || query->from_table || lookup->is_unlisted)
		audit(lookup, query->path);
	query->answer_taken = true;
}

static void give_cached(struct lookup *lookup, struct ib_at_decision decision,
			struct ib_at_found *found)
{
	struct ib_at_port *port = lookup->question.state->port;
	struct ib_at_path *path = lookup->path;

	found->path = path;
	found->dgid = &path->peer->key.gid;
	found->origin = lookup->facts.path == IB_AT_PATH_EXPIRED ? IB_AT_FROM_STALE :
								   IB_AT_FROM_CACHE;
	found->confirmed = !decision.unconfirmed;
	ib_at_cache_touch(&ib_at_path_cache, port, &path->entry);
	if (decision.probe_behind)
		confirm_behind(lookup);
	if (found->origin == IB_AT_FROM_CACHE)
		audit(lookup, path);
	/* As the SA's own "no path" would: the peer's address may have moved since. */
	if (lookup->facts.path == IB_AT_PATH_FAILED_EARLIER && lookup->question.repairs)
		port->peers->gone(port, found->dgid, path->peer->key.pkey);
}

static enum ib_at_reason why_handed_back(const struct ib_at_facts *facts)
{
	if (facts->no_memory)
		return IB_AT_NO_MEMORY;
	return facts->sa == IB_AT_SA_ANSWERING ? IB_AT_SA_BUSY : IB_AT_SA_SILENT;
}

static int look_up_locked(struct lookup *lookup, struct ib_at_found *found)
{
	struct ib_at_attempt *attempt = lookup->attempt;
	struct ib_at_facts *facts = &lookup->facts;
	struct ib_at_decision decision;

	gather_facts(lookup);
	decision = ib_at_decide(facts);
	/* A request's first try can join nothing. The second follows at once. */
	if (!attempt->pending && decision.verdict == IB_AT_WAIT)
		return -EINPROGRESS;
	if (attempt->pending && decision.probe && facts->probe == IB_AT_PROBE_POSSIBLE) {
		facts->probe = ib_at_probe_join(attempt, &lookup->target);
		decision = ib_at_decide(facts);
	}

	if (decision.refresh)
		ib_at_path_refresh(&lookup->question, lookup->path);
	if (attempt->pending && decision.ask && !lookup->query) {
		/* What is needed is a confirmation, which no table can give. */
		lookup->question.fresh |= facts->path == IB_AT_PATH_VALID ||
					  facts->path == IB_AT_PATH_AGEING;
		lookup->query = ib_at_path_query_join(attempt, &lookup->question);
		if (!lookup->query && !decision.probe && decision.verdict == IB_AT_WAIT)
			decision.verdict = IB_AT_FAIL;
	}
	if (facts->sa != IB_AT_SA_ANSWERING && !facts->background &&
	    (facts->path == IB_AT_PATH_EXPIRED || facts->fallback))
		ib_at_sa_poll(lookup->question.state->port->sa);

	switch (decision.verdict) {
	case IB_AT_GIVE_REPLY:
		give_reply(lookup, found);
		return 0;
	case IB_AT_GIVE_CACHED:
		give_cached(lookup, decision, found);
		return 0;
	case IB_AT_HAND_BACK:
		return ib_at_fail(attempt, why_handed_back(facts));
	case IB_AT_FAIL:
		return ib_at_shared_query_status(attempt,
						 lookup->query ? &lookup->query->shared : NULL);
	default:
		return -EINPROGRESS;
	}
}

/* Can the question take the path that other services share? If so, it gets that path's options. */
static enum ib_at_sharing share(struct lookup *lookup, bool as_it_stands)
{
	struct ib_at_path_question *question = &lookup->question;
	struct ib_at_path_options plain = question->key.options;
	struct ib_at_port *port = question->state->port;
	enum ib_at_sharing sharing;

	/* Also for a plain question: in an outage it is too late to find out for the others. */
	if (READ_ONCE(port->info->qos.value) == IB_AT_QOS_UNKNOWN)
		ib_at_info_prefetch(question->state, question->for_service);
	if (!as_it_stands)
		lookup->is_unlisted = ib_at_share_unlisted(port, &question->key.options);
	ib_at_options_make_plain(&plain);
	if (as_it_stands || plain.has == question->key.options.has ||
	    ib_at_path_query_has_joined(lookup->attempt, question))
		return IB_AT_SHARING_NO;

	sharing = ib_at_info_sharing(lookup->attempt, question->state);
	if (sharing == IB_AT_SHARING_STALE && (lookup->facts.no_stale || lookup->facts.fresh ||
					       !READ_ONCE(ib_at_params.path_grace_s)))
		return IB_AT_SHARING_NO;
	if (sharing != IB_AT_SHARING_NO)
		question->key.options = plain;
	return sharing;
}

static noinline int look_up_slowly(struct ib_at_attempt *attempt,
				   const struct ib_at_port_state *state,
				   const struct ib_at_endpoint *local,
				   const struct ib_at_path_key *key, u32 flags,
				   struct ib_at_found *found)
{
	const struct ib_at_req *req = attempt->req;
	struct ib_at_port *port = state->port;
	/* IPoIB asks as soon as it hears of a new SM, which may be before we do. */
	bool fresh = flags & IB_AT_FRESH || (ib_at_is_one_way(req) && ib_at_port_is_changing(port));
	struct lookup lookup = {
		.attempt = attempt,
		.exact = key->options,
		.question = {
			.key = *key,
			.state = state,
			.local = local,
			.fresh = fresh,
			.alone = ib_at_audits_found(port, IB_AT_FOUND_SL_VARIES) &&
				 ib_at_is_for_connection(req),
			.for_service = ib_at_has_fallback(req),
			.repairs = !(req->flags & (IB_AT_REQ_BACKGROUND | IB_AT_REQ_ONE_WAY |
						   IB_AT_REQ_STANDING | IB_AT_REQ_OBSERVED)),
		},
		.facts = {
			.fresh = fresh,
			.no_stale = flags & IB_AT_NO_STALE,
			.no_confirm = flags & IB_AT_NO_CONFIRM,
			.background = ib_at_in_background(req),
			.fallback = ib_at_has_fallback(req),
			.overdue = ib_at_waited(attempt) >= IB_AT_HAND_BACK_AFTER,
			.last_try = attempt->expired,
			.no_memory = attempt->no_memory,
		},
	};
	int ret;

	/* The watches of a peer that has died all ask at once, and one query will do for them. */
	lookup.sharing = share(&lookup, flags & IB_AT_FRESH && !(req->flags & IB_AT_REQ_STANDING));
	if (attempt->pending)
		ib_at_uses_port(attempt, &port->requests);
	spin_lock_bh(&port->lock);
	ret = look_up_locked(&lookup, found);
	spin_unlock_bh(&port->lock);

	if (!ret && lookup.sharing == IB_AT_SHARING_AWAITED)
		return ib_at_defer(attempt, IB_AT_SA_BUSY);
	if (lookup.sharing == IB_AT_SHARING_STALE)
		found->origin = IB_AT_FROM_STALE;
	return ret;
}

/* Would ib_at_decide() give the path out, with nothing to do that is not being done? */
static __always_inline bool is_warm(const struct ib_at_peer *peer, const struct ib_at_path *path,
				    const struct ib_at_port_state *state)
{
	/* Pairs with ib_at_peer_confirm(). */
	unsigned long confirmed_at = smp_load_acquire(&peer->confirmed_at), now = jiffies;
	unsigned long ttl = (unsigned long)READ_ONCE(ib_at_params.path_ttl_s) * HZ;
	unsigned long age = now - path->entry.time;

	/* A refresh is due after 3/4 of path_ttl_s, and a probe after half of path_confirm_ms. */
	return path->entry.generation == state->gens.latest && path->entry.count &&
	       ib_at_path_dlid(path) == READ_ONCE(peer->dlid) &&
	       (age < ttl - ttl / 4 || (age < ttl && READ_ONCE(path->entry.refreshing))) &&
	       now - confirmed_at < ib_at_confirm_window() >> !READ_ONCE(peer->probing_behind);
}

/* The path for @key if it can be given out under RCU alone, or else NULL. */
static __always_inline struct ib_at_path *find_warm(const struct ib_at_req *req,
						    const struct ib_at_port_state *state,
						    const struct ib_at_path_key *key)
{
	struct ib_at_path_options options = key->options;
	struct ib_at_port *port = state->port;
	const struct ib_at_peer *peer;
	struct ib_at_path *path;

	if (options.has && ib_at_has_no_qos(state))
		ib_at_options_make_plain(&options);
	else if (options.has)
		ib_at_share_unlisted(port, &options);
	peer = ib_at_peer_find(port, &key->peer);
	path = peer ? ib_at_peer_path(peer, &options) : NULL;
	if (unlikely(!path || !is_warm(peer, path, state) ||
		     ib_at_audits_found(port, IB_AT_FOUND_SL_VARIES)))
		return NULL;
	if (unlikely(ib_at_audit_is_wanted(port->auditor, &key->options, &options)) &&
	    may_be_audited(req, &options))
		return NULL;
	return path;
}

/*
 * Find the paths from @local to @dgid. Returns 0 also if the SA has none, and otherwise
 * what the attempt should return.
 */
int ib_at_path_ask(struct ib_at_attempt *attempt, const struct ib_at_port_state *state,
		   const struct ib_at_endpoint *local, const union ib_gid *dgid,
		   const struct ib_at_path_opts *opts, struct ib_at_found *found)
{
	u32 flags = opts ? opts->flags : 0;
	struct ib_at_path *path = NULL;
	struct ib_at_path_key key;

	path_key_init(&key, attempt->desc->net, local, dgid, opts);
	attempt->stage = IB_AT_STAGE_SA;
	found->state = state;
	found->sgid = &local->gid;
	found->confirmed = true;
	/* A request that has waited may have joined the query for its full question. */
	if (likely(!attempt->pending && !(flags & IB_AT_FRESH) &&
		   !ib_at_is_one_way(attempt->req)))
		path = find_warm(attempt->req, state, &key);
	if (likely(path)) {
		if (!READ_ONCE(path->entry.hit))
			WRITE_ONCE(path->entry.hit, true);
		found->path = path;
		found->dgid = &path->peer->key.gid;
		found->origin = IB_AT_FROM_CACHE;
	} else {
		int ret = look_up_slowly(attempt, state, local, &key, flags, found);

		if (ret)
			return ret;
	}

	found->count = found->path->entry.count;
	ib_at_count_answer(IB_AT_PATH_CACHE, found->origin);
	trace_ib_at_path(dgid, found->count, found->origin);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Comparing the cache with the SA, since no test of ours has seen a site's SM and policy.
 *
 * Behind a hit, the SA is asked the very question that the caller asked. If the answers differ,
 * the SA is asked the question that the cache used, and then the caller's again:
 *
 * What comes of it                              The cause             The port
 * --------------------------------------------  --------------------  ------------------------
 * the caller's question gets different SLs      the routing engine    asks for each connection
 * the two questions get different answers       a QoS rule            stops sharing
 * a table's record differed, as did the last    the SA's tables       stops using tables
 * a table's record differed                     probably a change     drops its tables
 * none of these                                 a change of policy    drops that peer's paths
 *
 * A finding stands until the next SM event or flush. LIDs are left to the probes.
 */

#include <linux/slab.h>

#include "core/events.h"
#include "path/audit.h"
#include "path/budget.h"
#include "path/table.h"

/* An SA that draws from only two SLs gives this many equal ones once in 4,096 times. */
#define SL_REPEATS	12
/* After so many equal SLs, a watch takes another for a change of policy for this long. */
#define STEADY_FOR	(60 * HZ)
#define ALL_FIELDS	(~(ib_sa_comp_mask)0)

enum step {
	IDLE,
	ASKING_EXACT,
	ASKING_SHARED,
	ASKING_AGAIN,
	/* The SA's reply is awaited, but no longer wanted. */
	ABANDONED,
};

struct answer {
	bool has_path;
	struct sa_path_rec path;
};

/**
 * struct audit - one comparison
 * @key: the caller's question
 * @shared: the options of the path that it was given
 * @local: its local end
 * @given: that path
 * @exact: the SA's first answer to @key
 * @repeats: how many more equal answers to @key are needed
 * @lacks_exact: @exact is yet to come, and is then taken for @given too
 * @tests_sl: there are as many as it takes to trust an SL
 * @from_table: @given came from a table
 * @sharing_differs: the SA's answer for @shared is not @exact
 */
struct audit {
	struct ib_at_path_key key;
	struct ib_at_path_options shared;
	struct ib_at_endpoint local;
	struct answer given;
	struct answer exact;
	unsigned int repeats;
	bool lacks_exact;
	bool tests_sl;
	bool from_table;
	bool sharing_differs;
};

/**
 * struct auditor - one port's audits, one at a time; under the port's lock
 * @public: what hits read
 * @port: the port
 * @query: asks for @asked; its memory lasts until the SA client has gone
 * @asked: stays as it is while @query is submitted
 * @audit: the present audit
 * @step: its &enum step
 * @first_left: how many more may start with no pause
 * @table_differed: the latest audit of a table's record differed
 * @is_steady: @steady_at is set
 * @stopped: nothing more is asked
 * @steady_at: when the SA last gave one SL %SL_REPEATS times
 * @unshared: with %IB_AT_FOUND_SHARING, the question that showed it
 * @waiters: the requests that wait to learn whether the SL varies
 */
struct auditor {
	struct ib_at_auditor public;
	struct ib_at_port *port;
	struct ib_at_sa_query query;
	struct ib_at_path_key asked;
	struct audit audit;
	u8 step;
	u8 first_left;
	bool table_differed;
	bool is_steady;
	bool stopped;
	unsigned long steady_at;
	struct ib_at_path_options unshared;
	struct ib_at_wait_queue waiters;
};

/* What is to be dropped once the port's lock has been released. */
enum mend { KEEP, DROP_PEER, DROP_TABLES, DROP_ALL };

static struct auditor *auditor_of(const struct ib_at_port *port)
{
	return container_of(port->auditor, struct auditor, public);
}

const char *ib_at_finding_name(enum ib_at_finding finding)
{
	static const char * const names[IB_AT_FINDINGS] = {
		[IB_AT_FOUND_SHARING] = "sharing",
		[IB_AT_FOUND_TABLES] = "tables",
		[IB_AT_FOUND_SL_VARIES] = "sl-varies",
	};

	return names[finding];
}

/* The service whose own path was not the shared one, if that is why sharing has stopped. */
bool ib_at_finding_service_id(struct ib_at_port *port, u64 *service_id)
{
	const struct auditor *auditor = auditor_of(port);
	bool known;

	spin_lock_bh(&port->lock);
	known = ib_at_audits_found(port, IB_AT_FOUND_SHARING) &&
		auditor->unshared.has & IB_AT_HAS_SERVICE_ID;
	*service_id = be64_to_cpu(auditor->unshared.service_id);
	spin_unlock_bh(&port->lock);
	return known;
}

static void report_finding(struct auditor *auditor, enum ib_at_finding finding)
{
	static const char * const words[IB_AT_FINDINGS] = {
		[IB_AT_FOUND_SHARING] = "a service has a path of its own, so none shares one now",
		[IB_AT_FOUND_TABLES] = "tables differ from single paths, so none is fetched now",
		[IB_AT_FOUND_SL_VARIES] = "the SA varies the SL, so each connection asks it now",
	};
	struct ib_at_port *port = auditor->port;

	WRITE_ONCE(port->info->findings, port->info->findings | BIT(finding));
	pr_notice_ratelimited("%s/%u: %s\n", port->device->name, port->num, words[finding]);
	ib_at_event_send(&(struct ib_at_event){
		.type = IB_AT_EVENT_AUDIT_FINDING,
		.port = port,
		.finding = ib_at_finding_name(finding),
	});
}

static ib_sa_comp_mask differences(const struct auditor *auditor, const struct answer *a,
				   const struct answer *b)
{
	if (!a->has_path || !b->has_path)
		return a->has_path != b->has_path ? ALL_FIELDS & ~IB_SA_PATH_REC_SL : 0;
	return ib_at_path_compare(&a->path, &b->path) &
	       ~(IB_SA_PATH_REC_DLID | IB_SA_PATH_REC_SLID | ib_at_varying_fields(auditor->port));
}

static bool sl_is_steady(const struct auditor *auditor)
{
	return auditor->is_steady && jiffies - auditor->steady_at < STEADY_FOR;
}

static void sl_set_steady(struct auditor *auditor)
{
	auditor->is_steady = true;
	auditor->steady_at = jiffies;
}

static void audit_ask(struct auditor *auditor, enum step step, long delay)
{
	struct ib_at_sa_effort *effort = &auditor->query.effort;

	lockdep_assert_held(&auditor->port->lock);

	auditor->step = step;
	WRITE_ONCE(auditor->public.open, false);
	auditor->asked = auditor->audit.key;
	if (step == ASKING_SHARED)
		auditor->asked.options = auditor->audit.shared;
	/* Any other hit will do for a first question, but a difference is worth pursuing. */
	effort->once = step == ASKING_EXACT;
	effort->resend_until = 0;
	if (!effort->once)
		effort->resend_until = jiffies + msecs_to_jiffies(IB_AT_GIVE_UP_MS) ?: 1;
	if (delay > 0)
		ib_at_sa_submit_later(&auditor->query, delay);
	else
		ib_at_sa_submit(&auditor->query);
}

static void audit_end(struct auditor *auditor)
{
	unsigned long gap = (unsigned long)READ_ONCE(ib_at_params.path_audit_s) * HZ;

	auditor->step = IDLE;
	WRITE_ONCE(auditor->public.due, jiffies + (auditor->first_left ? 0 : gap));
	WRITE_ONCE(auditor->public.open, gap && !auditor->stopped);
	ib_at_wake_up(&auditor->waiters);
}

/*
 * @differs is what has differed so far. If that is the SL, the SA may be drawing one for each
 * query, and only many equal answers rule that out.
 */
static void ask_again(struct auditor *auditor, ib_sa_comp_mask differs)
{
	struct audit *audit = &auditor->audit;

	audit->tests_sl = differs & IB_SA_PATH_REC_SL;
	audit->repeats = audit->tests_sl ? SL_REPEATS : 1;
	audit_ask(auditor, ASKING_AGAIN, 0);
}

/* The SA has given the same answer to the caller's question each time. */
static enum mend conclude(struct auditor *auditor)
{
	const struct audit *audit = &auditor->audit;

	if (audit->tests_sl)
		sl_set_steady(auditor);
	if (audit->sharing_differs) {
		auditor->unshared = audit->key.options;
		report_finding(auditor, IB_AT_FOUND_SHARING);
		return DROP_ALL;
	}
	/* A peer that has left since the hit is no fault of the cache's. */
	if (!audit->exact.has_path || !differences(auditor, &audit->given, &audit->exact))
		return KEEP;
	if (!audit->from_table)
		return DROP_PEER;
	if (auditor->table_differed) {
		report_finding(auditor, IB_AT_FOUND_TABLES);
		return DROP_ALL;
	}
	auditor->table_differed = true;
	return DROP_TABLES;
}

static enum mend take_answer(struct auditor *auditor, const struct answer *answer)
{
	struct audit *audit = &auditor->audit;
	enum mend mend = KEEP;
	ib_sa_comp_mask differs;

	if (audit->lacks_exact) {
		audit->lacks_exact = false;
		audit->exact = *answer;
		audit->given = *answer;
	}
	if (auditor->step == ASKING_EXACT) {
		ib_at_stat_inc(IB_AT_STAT_AUDITS);
		set_bit(ib_at_audited_bit(&audit->key.options), auditor->public.audited);
		audit->exact = *answer;
		differs = differences(auditor, &audit->given, answer);
		if (!differs) {
			auditor->table_differed &= !audit->from_table;
			audit_end(auditor);
		} else if (ib_at_options_equal(&audit->shared, &audit->key.options)) {
			ask_again(auditor, differs);
		} else {
			audit_ask(auditor, ASKING_SHARED, 0);
		}
		return KEEP;
	}

	differs = differences(auditor, &audit->exact, answer);
	if (auditor->step == ASKING_SHARED) {
		audit->sharing_differs = !!differs;
		ask_again(auditor, differs | differences(auditor, &audit->given, &audit->exact));
		return KEEP;
	}
	if (!differs && --audit->repeats) {
		audit_ask(auditor, ASKING_AGAIN, 0);
		return KEEP;
	}

	if (differs & IB_SA_PATH_REC_SL) {
		ib_at_stat_inc(IB_AT_STAT_AUDITS_DIFFERED);
		report_finding(auditor, IB_AT_FOUND_SL_VARIES);
	} else if (!differs) {
		mend = conclude(auditor);
		ib_at_stat_add(IB_AT_STAT_AUDITS_DIFFERED, mend != KEEP);
	} else if (audit->tests_sl) {
		/* Some other field changes, which must not have waiters ask for ever. */
		sl_set_steady(auditor);
	}
	audit_end(auditor);
	return mend;
}

static void mend_cache(struct ib_at_port *port, enum mend mend, const union ib_gid *peer)
{
	struct ib_at_cache_filter one_peer = { .peer = peer }, all = {};

	/* First, or a table could bring back the paths that are dropped. */
	ib_at_tables_drop(port, mend == DROP_PEER ? &one_peer : &all);
	ib_at_peers_drop(port, mend == DROP_ALL ? &all : &one_peer);
}

static void audit_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	const struct auditor *auditor = container_of(query, struct auditor, query);

	ib_at_stat_inc(IB_AT_STAT_AUDIT_QUERIES);
	ib_at_path_query_fill(mad, &auditor->asked, &auditor->audit.local.gid);
}

/* Returns false if the reply says nothing about the path. */
static bool answer_read(const struct auditor *auditor, struct ib_at_sa_reply *reply,
			struct answer *answer)
{
	const struct ib_at_endpoint *local = &auditor->audit.local;

	answer->has_path = reply->left;
	if (reply->reason || !ib_at_port_confirm_gid(auditor->port, local->gid_index, &local->gid))
		return false;
	return !answer->has_path ||
	       (ib_at_sa_reply_read_path(reply, &answer->path) &&
		ib_at_path_answers(&answer->path, &auditor->asked, &local->gid));
}

static void audit_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct auditor *auditor = container_of(query, struct auditor, query);
	union ib_gid peer = auditor->asked.peer.gid;
	enum mend mend = KEEP;
	struct answer answer;
	bool usable = answer_read(auditor, reply, &answer);

	spin_lock_bh(&auditor->port->lock);
	if (usable && auditor->step != ABANDONED) {
		mend = take_answer(auditor, &answer);
	} else {
		/* An SA that refuses would go on refusing, and waiters would ask for ever. */
		if (auditor->step == ASKING_AGAIN && auditor->audit.tests_sl &&
		    reply->reason == IB_AT_SA_REFUSED)
			sl_set_steady(auditor);
		audit_end(auditor);
	}
	spin_unlock_bh(&auditor->port->lock);
	if (mend != KEEP)
		mend_cache(auditor->port, mend, &peer);
}

static void audit_begin(struct auditor *auditor, const struct ib_at_path_question *question)
{
	auditor->audit = (struct audit){
		.key = question->key,
		.shared = question->key.options,
		.local = *question->local,
		.given.has_path = true,
	};
	auditor->query.effort.for_service = question->for_service;
}

/* The caller asked for @exact, and is getting @path, which answers @question. */
void ib_at_audit_behind(const struct ib_at_path_question *question,
			const struct ib_at_path_options *exact, const struct ib_at_path *path)
{
	struct ib_at_port *port = question->state->port;
	struct auditor *auditor = auditor_of(port);
	struct audit *audit = &auditor->audit;

	if (!ib_at_audit_is_wanted(port->auditor, exact, &question->key.options) ||
	    ib_at_sa_in_outage(port->sa))
		return;
	audit_begin(auditor, question);
	audit->key.options = *exact;
	audit->from_table = ib_at_table_gave(port, &question->key, path);
	ib_at_record_expand(&audit->given.path, path->records, &audit->local.gid,
			    &audit->key.peer.gid);
	auditor->first_left -= !!auditor->first_left;
	audit_ask(auditor, ASKING_EXACT, auditor->public.due - jiffies);
}

/* Give up the present audit, unless its query has left. Returns true if none is running. */
static bool audit_withdraw(struct auditor *auditor)
{
	if (auditor->step != IDLE && ib_at_sa_unqueue(&auditor->query))
		auditor->step = IDLE;
	return auditor->step == IDLE;
}

/*
 * The SA has just answered @question with another SL than the expected one. Returns 1
 * if it draws an SL for each query, and 0 if the SL has changed. Until that is known, the result
 * is -EINPROGRESS, or -ENOMEM if the request cannot be woken.
 */
int ib_at_sl_varies(struct ib_at_attempt *attempt, const struct ib_at_path_question *question)
{
	struct ib_at_port *port = question->state->port;
	struct auditor *auditor = auditor_of(port);
	int ret;

	spin_lock_bh(&port->lock);
	ret = ib_at_audits_found(port, IB_AT_FOUND_SL_VARIES);
	if (ret || sl_is_steady(auditor) || auditor->stopped)
		goto unlock;

	ret = -EINPROGRESS;
	if (!attempt->pending)
		goto unlock;
	ib_at_uses_port(attempt, &port->requests);
	if (!ib_at_wait_in(attempt, &auditor->waiters)) {
		ret = -ENOMEM;
	} else if (auditor->step <= ASKING_EXACT && audit_withdraw(auditor)) {
		audit_begin(auditor, question);
		auditor->audit.key.options.num_paths = 1;
		/* The caller's answer may be for another LID, a shared question or a former SM. */
		auditor->audit.lacks_exact = true;
		ask_again(auditor, IB_SA_PATH_REC_SL);
	}
unlock:
	spin_unlock_bh(&port->lock);
	return ret;
}

static void audit_abandon(struct auditor *auditor)
{
	if (audit_withdraw(auditor))
		audit_end(auditor);
	else
		auditor->step = ABANDONED;
}

/* path_audit_s has changed. What has been found stays true. */
void ib_at_audits_reschedule(struct ib_at_port *port)
{
	spin_lock_bh(&port->lock);
	audit_abandon(auditor_of(port));
	spin_unlock_bh(&port->lock);
}

/* The SM, its policy or the operator's list may have changed, so forget every finding. */
void ib_at_audits_restart(struct ib_at_port *port)
{
	struct auditor *auditor = auditor_of(port);
	unsigned int bit;

	spin_lock_bh(&port->lock);
	WRITE_ONCE(port->info->findings, 0);
	for_each_set_bit(bit, auditor->public.audited, IB_AT_AUDITED_SIZE)
		clear_bit(bit, auditor->public.audited);
	auditor->first_left = IB_AT_FIRST_AUDITS;
	auditor->table_differed = false;
	auditor->is_steady = false;
	audit_abandon(auditor);
	spin_unlock_bh(&port->lock);
}

static const struct ib_at_sa_query_ops audit_ops = {
	.fill = audit_fill,
	.done = audit_done,
	.record_size = IB_AT_PATH_REC_SIZE,
	.kind = IB_AT_SA_PATH,
};

/* To be freed with kfree(), after ib_at_auditor_stop() and the end of the port's SA client. */
struct ib_at_auditor *ib_at_auditor_create(struct ib_at_port *port)
{
	struct auditor *auditor = kzalloc(sizeof(*auditor), GFP_KERNEL);

	BUILD_BUG_ON(offsetof(struct auditor, public));
	if (!auditor)
		return NULL;
	auditor->port = port;
	ib_at_wait_queue_init(&auditor->waiters);
	ib_at_sa_query_init(&auditor->query, port->sa, &audit_ops);
	auditor->query.effort.class = IB_AT_SA_REFRESH;
	return &auditor->public;
}

/* Once no request can find the port. Sleeps. */
void ib_at_auditor_stop(struct ib_at_auditor *public)
{
	struct auditor *auditor = container_of(public, struct auditor, public);

	spin_lock_bh(&auditor->port->lock);
	auditor->stopped = true;
	auditor->step = ABANDONED;
	spin_unlock_bh(&auditor->port->lock);
	ib_at_sa_cancel(&auditor->query);
	ib_at_wait_queue_close(&auditor->waiters);
}

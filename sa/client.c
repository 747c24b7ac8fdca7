// SPDX-License-Identifier: GPL-2.0
/*
 * Which query goes to the SA, and when.
 *
 * ib_sa_path_rec_get() cannot serve: it hides the SA's status, resends at fixed
 * gaps, and would loop into our own local service. ib_sa cannot write a
 * ServiceRecord at all.
 *
 * A caller's path query is sent at once, as the kernel would send it. Other queries,
 * and all in an outage, wait for a place in a window of sa_window.
 */

#include <linux/random.h>
#include <linux/slab.h>

#include "core/events.h"
#include "core/params.h"
#include "sa/client.h"
#include "sa/resend.h"

static struct ib_at_sa_query *first_timed(struct ib_at_sa *sa)
{
	struct timerqueue_node *timer = timerqueue_getnext(&sa->timers);

	return timer ? container_of(timer, struct ib_at_sa_query, timer) : NULL;
}

static void restart_timeouts(struct ib_at_sa *sa)
{
	sa->quiet_since = jiffies;
	sa->timeouts = 0;
}

static void start_silence(struct ib_at_sa *sa)
{
	restart_timeouts(sa);
	WRITE_ONCE(sa->silent_since, sa->quiet_since ?: -1UL);
}

/* Take a query out of the list or timer queue that its state names. */
static void unlist(struct ib_at_sa_query *query)
{
	struct ib_at_sa *sa = query->sa;

	lockdep_assert_held(&sa->transport.lock);

	if (query->state == IB_AT_SA_TIMED)
		timerqueue_del(&sa->timers, &query->timer);
	else
		list_del(&query->node);
	sa->owed -= query->state == IB_AT_SA_SENT && ib_at_sa_always_answers(query);
}

static void set_timer(struct ib_at_sa_query *query, long delay)
{
	unlist(query);
	query->state = IB_AT_SA_TIMED;
	query->timer.expires = get_jiffies_64() + delay;
	timerqueue_add(&query->sa->timers, &query->timer);
}

static void enqueue(struct ib_at_sa_query *query)
{
	query->state = IB_AT_SA_QUEUED;
	WRITE_ONCE(query->sends, 0);
	WRITE_ONCE(query->busy, false);
	query->losses = 0;
	query->seq = query->sa->seq;
	query->sa->open[query->effort.class]++;
	list_add_tail(&query->node, &query->sa->queues[query->effort.class]);
}

/* Make a query idle. The client's reference is the caller's now. */
static void dequeue(struct ib_at_sa_query *query)
{
	struct ib_at_sa *sa = query->sa;

	unlist(query);
	sa->open[query->effort.class]--;
	sa->in_window -= !list_empty(&query->window_node);
	list_del_init(&query->window_node);
	ib_at_transport_cancel(&sa->transport, query);
	query->state = IB_AT_SA_IDLE;
}

static void query_send(struct ib_at_sa *sa, struct ib_at_sa_query *query, bool spare_slots)
{
	atomic64_t *counters = sa->port->stats.counters;

	if (!sa->silent_since && ib_at_sa_always_answers(query))
		start_silence(sa);
	else if (!sa->silent_since && !oldest_sent(sa) && !is_optional(query))
		restart_timeouts(sa);
	/* The next time-out will resend this query, so it must count from this send. */
	if (is_path(query) && list_empty(&sa->sent_paths))
		sa->quiet_since = jiffies;

	if (is_optional(query)) {
		set_timer(query, msecs_to_jiffies(max_gap_ms(query)));
	} else {
		unlist(query);
		query->state = IB_AT_SA_SENT;
		sa->owed += ib_at_sa_always_answers(query);
		list_add_tail(&query->node, is_path(query) ? &sa->sent_paths : &sa->sent_others);
	}
	query->seq = ++sa->seq;
	query->sent_at = ktime_get();
	query->side_by_side = max(sa->owed, 1U);

	atomic64_inc(&counters[IB_AT_STAT_SA_SENDS]);
	if (query->sends)
		atomic64_inc(&counters[IB_AT_STAT_SA_RESENDS]);
	if (query->effort.for_service)
		ib_at_stat_inc(IB_AT_STAT_LS_SA_SENDS);
	WRITE_ONCE(query->sends, query->sends + 1);
	ib_at_transport_send(&sa->transport, query, spare_slots);
}

/* Its MAD stays posted until the resend is due, in case the reply is only out of order. */
static void mark_lost(struct ib_at_sa *sa, struct ib_at_sa_query *query)
{
	set_timer(query, ib_at_resend_delay(sa, query));
	if (!sa->owed && !sa->outage_reported)
		WRITE_ONCE(sa->silent_since, 0);
}

/* The classes take turns, so that a long queue in one holds up no other. */
static struct ib_at_sa_query *next_for_window(struct ib_at_sa *sa)
{
	unsigned int i;

	for (i = 1; i <= IB_AT_SA_OPTIONAL; i++) {
		unsigned int class = (sa->turn + i) % IB_AT_SA_OPTIONAL;

		if (!list_empty(&sa->queues[class])) {
			sa->turn = class;
			return first_of(&sa->queues[class]);
		}
	}
	return NULL;
}

/* Deal with one query that has been overtaken or may be sent. Returns false if there is none. */
static bool advance_one(struct ib_at_sa *sa)
{
	struct ib_at_sa_query *query = ib_at_first_overtaken(sa);
	bool outage = ib_at_sa_in_outage(sa);

	if (query) {
		mark_lost(sa, query);
		return true;
	}

	query = first_of(&sa->queues[IB_AT_SA_URGENT]) ?: first_of(&sa->queues[IB_AT_SA_OPTIONAL]);
	if (!query || outage) {
		/* In an outage, one of the few MADs is kept for the watchdog. */
		if (sa->in_window >= READ_ONCE(ib_at_params.sa_window) ||
		    (outage && sa->transport.listening >= FEW_MADS - 1))
			return false;
		query = next_for_window(sa);
		if (!query)
			return false;
		if (ib_at_query_is_left_over(query)) {
			/* As if its one send were lost, so nobody can take it back as unsent. */
			WRITE_ONCE(query->sends, 1);
			set_timer(query, 0);
			return true;
		}
		list_add_tail(&query->window_node, &sa->window);
		sa->in_window++;
	}
	query_send(sa, query, false);
	return true;
}

/* Send what may be sent, and set the timer. Every change ends with this. */
static void advance(struct ib_at_sa *sa)
{
	const struct ib_at_sa_query *timed;
	unsigned int left = IB_AT_BATCH;

	lockdep_assert_held(&sa->transport.lock);

	if (!sa->transport.sm)
		return;
	while (left && advance_one(sa))
		left--;
	if (!left)
		ib_at_alarm_set(&sa->alarm, jiffies);

	timed = first_timed(sa);
	if (timed)
		ib_at_alarm_set(&sa->alarm, timed->timer.expires);
	if (sa->silent_since || oldest_sent(sa))
		ib_at_alarm_set(&sa->alarm, ib_at_next_timeout(sa));
	if (sa->silent_since && !sa->outage_reported)
		ib_at_alarm_set(&sa->alarm, sa->silent_since + IB_AT_OUTAGE_AFTER);
}

static void want_send_within(struct ib_at_sa *sa, unsigned int ms)
{
	WRITE_ONCE(sa->wanted_ms, min(sa->wanted_ms, ms));
}

/*
 * A new caller's query was sent long ago, or may not be sent now. Its deadline may be nearer
 * than the time-out that the silence has led to, and the SA may be back.
 */
static void hurry_for(const struct ib_at_sa_query *query)
{
	struct ib_at_sa *sa = query->sa;

	if (query->effort.class <= IB_AT_SA_CALLER && (sa->timeouts || sa->outage_reported))
		want_send_within(sa, CALLER_GAP_MS);
}

void ib_at_sa_query_init(struct ib_at_sa_query *query, struct ib_at_sa *sa,
			 const struct ib_at_sa_query_ops *ops)
{
	*query = (struct ib_at_sa_query){ .ops = ops, .sa = sa };
	kref_init(&query->ref);
	timerqueue_init(&query->timer);
	INIT_LIST_HEAD(&query->window_node);
	INIT_LIST_HEAD(&query->listeners);
}

void ib_at_sa_submit(struct ib_at_sa_query *query)
{
	struct ib_at_sa *sa = query->sa;

	kref_get(&query->ref);
	spin_lock_bh(&sa->transport.lock);
	enqueue(query);
	if (sa->outage_reported)
		hurry_for(query);
	advance(sa);
	spin_unlock_bh(&sa->transport.lock);
}

/* The query enters its queue after @delay jiffies. */
void ib_at_sa_submit_later(struct ib_at_sa_query *query, long delay)
{
	struct ib_at_sa *sa = query->sa;

	kref_get(&query->ref);
	spin_lock_bh(&sa->transport.lock);
	enqueue(query);
	set_timer(query, delay);
	advance(sa);
	spin_unlock_bh(&sa->transport.lock);
}

/* A query is optional from its start or never. */
void ib_at_sa_set_effort(struct ib_at_sa_query *query, struct ib_at_sa_effort effort)
{
	struct ib_at_sa *sa = query->sa;
	u8 former;

	spin_lock_bh(&sa->transport.lock);
	former = query->effort.class;
	query->effort = effort;
	if (query->state == IB_AT_SA_IDLE)
		goto unlock;

	sa->open[former]--;
	sa->open[effort.class]++;
	if (query->state == IB_AT_SA_QUEUED && effort.class != former)
		list_move_tail(&query->node, &sa->queues[effort.class]);
	/* A caller does not inherit the long gap of a query that nobody waited for. */
	if (query->state == IB_AT_SA_TIMED && effort.class < former) {
		query->losses = 0;
		set_timer(query, 0);
	} else if (effort.class < former) {
		hurry_for(query);
	}
	advance(sa);
unlock:
	spin_unlock_bh(&sa->transport.lock);
}

static bool withdraw(struct ib_at_sa_query *query, bool cancel)
{
	struct ib_at_sa *sa = query->sa;
	bool unsent, queued;

	spin_lock_bh(&sa->transport.lock);
	query->cancelled = cancel;
	unsent = !query->sends;
	queued = unsent && query->state != IB_AT_SA_IDLE;
	if (queued) {
		dequeue(query);
	} else if (cancel && query->state != IB_AT_SA_IDLE && !is_optional(query)) {
		/* Nobody waits for it any more, so it must not keep the time-outs short. */
		sa->open[query->effort.class]--;
		query->effort.class = IB_AT_SA_BACKGROUND;
		sa->open[query->effort.class]++;
	}
	spin_unlock_bh(&sa->transport.lock);
	if (queued)
		ib_at_sa_query_put(query);
	return unsent;
}

/* Take a query back if it has not left yet. Returns true also if it was never submitted. */
bool ib_at_sa_unqueue(struct ib_at_sa_query *query)
{
	return withdraw(query, false);
}

/*
 * What was sent keeps its place in the window. Otherwise, as the requests behind a long
 * queue timed out, each would free a place for the next, and all would be sent.
 */
void ib_at_sa_cancel(struct ib_at_sa_query *query)
{
	withdraw(query, true);
}

static void report_outage(struct ib_at_sa *sa, bool begins)
{
	sa->outage_reported = begins;
	if (begins)
		atomic64_inc(&sa->port->stats.sa_outages);
	ib_at_event_send(&(struct ib_at_event){
		.type = begins ? IB_AT_EVENT_SA_SILENT : IB_AT_EVENT_SA_BACK,
		.port = sa->port,
		.silence = ib_at_sa_silence(sa),
	});
}

static void send_watchdog(struct ib_at_sa *sa)
{
	if (sa->watchdog.state == IB_AT_SA_IDLE) {
		kref_get(&sa->watchdog.ref);
		enqueue(&sa->watchdog);
	}
	query_send(sa, &sa->watchdog, true);
}

/*
 * Resend the oldest query. The watchdog goes instead in an outage, and if that query is
 * not to be sent again.
 *
 * The first resend has a MAD of its own, so that its reply proves the earlier sends
 * lost. But ib_core may have no slot for that MAD, so later ones do without.
 */
static void time_out(struct ib_at_sa *sa)
{
	struct ib_at_sa_query *oldest = oldest_sent(sa);
	bool spare_slots = sa->timeouts && sa->transport.listening >= FEW_MADS;

	sa->timeouts++;
	sa->quiet_since = jiffies;
	sa->jitter = get_random_u32();
	WRITE_ONCE(sa->wanted_ms, IB_AT_MAX_GAP_MS);

	if (!oldest || ib_at_query_is_spent(oldest) || sa->outage_reported)
		send_watchdog(sa);
	else
		query_send(sa, oldest, spare_slots);
}

static void send_timed(struct ib_at_sa *sa, struct ib_at_sa_query *query)
{
	if (sa->outage_reported || !query->sends) {
		dequeue(query);
		enqueue(query);
		return;
	}
	if (is_path(query) && !ib_at_resend_take_credit(sa, query)) {
		set_timer(query, 1 + get_random_u32() % msecs_to_jiffies(LOST_GAP_MS));
		return;
	}
	/* A table of ServiceRecords may be overtaken while it is still arriving. */
	if (is_path(query))
		ib_at_transport_cancel(&sa->transport, query);
	query->losses++;
	query_send(sa, query, sa->transport.listening >= FEW_MADS);
}

/* Do one thing that is due, which may be to give a query up. Returns false if none is. */
static bool timer_step(struct ib_at_sa *sa, struct ib_at_sa_query **given_up)
{
	struct ib_at_sa_query *query = first_timed(sa);

	if (ib_at_sa_in_outage(sa) && !sa->outage_reported) {
		if (!ib_at_transport_trim(&sa->transport, FEW_MADS - 1)) {
			report_outage(sa, true);
			sa->timeouts = 0;
		}
	} else if (query && !time_is_after_jiffies64((u64)query->timer.expires)) {
		if (ib_at_query_is_spent(query))
			*given_up = query;
		else
			send_timed(sa, query);
	} else if ((sa->silent_since || oldest_sent(sa)) &&
		   time_after_eq(jiffies, ib_at_next_timeout(sa))) {
		time_out(sa);
	} else {
		return false;
	}
	return true;
}

static void timer_work(struct work_struct *work)
{
	struct ib_at_sa *sa = container_of(work, struct ib_at_sa, alarm.work.work);
	unsigned int left = IB_AT_BATCH;
	bool more;

	do {
		struct ib_at_sa_query *given_up = NULL;
		bool wanted;

		spin_lock_bh(&sa->transport.lock);
		more = left-- && sa->transport.sm && timer_step(sa, &given_up);
		wanted = given_up && !given_up->cancelled;
		if (given_up)
			dequeue(given_up);
		if (!more)
			advance(sa);
		spin_unlock_bh(&sa->transport.lock);

		if (wanted)
			given_up->ops->done(given_up,
					    &(struct ib_at_sa_reply){ .reason = IB_AT_SA_SILENT });
		if (given_up)
			ib_at_sa_query_put(given_up);
	} while (more);
}

static void end_silence(struct ib_at_sa *sa, const struct ib_at_sa_query *answered)
{
	if (sa->outage_reported || sa->timeouts)
		sa->recovered_seq = ++sa->seq;
	if (sa->outage_reported || shows_pace(sa, answered))
		restart_timeouts(sa);
	if (sa->outage_reported)
		report_outage(sa, false);
	sa->heard_at = jiffies;
	WRITE_ONCE(sa->wanted_ms, IB_AT_MAX_GAP_MS);
	WRITE_ONCE(sa->silent_since, sa->owed ? sa->heard_at ?: -1UL : 0);
}

/*
 * "Unsupported" is what a dead SM's host answers to everything, and what a living SA
 * answers about records that it lacks. It is a refusal only if the SA has answered
 * another query since this one first left. The watchdog can be that other query.
 */
static bool unsupported_is_refusal(struct ib_at_sa *sa, const struct ib_at_sa_query *query)
{
	if (ib_at_sa_always_answers(query) || is_optional(query) || ib_at_sa_silence(sa) >= HZ)
		return false;
	if (!query->losses && !sa->silent_since && sa->transport.sm)
		send_watchdog(sa);
	return query->losses;
}

static void replied(struct ib_at_sa_listener *listener, struct ib_at_sa_reply *reply)
{
	struct ib_at_sa_query *query = listener->query;
	struct ib_at_sa *sa = query->sa;
	bool ended = false, wanted = false;

	spin_lock_bh(&sa->transport.lock);
	if (!ib_at_transport_unlink(&sa->transport, listener))
		goto unlock;
	if (reply->reason == IB_AT_SA_SILENT && unsupported_is_refusal(sa, query))
		reply->reason = IB_AT_SA_REFUSED;

	if (reply->reason == IB_AT_SA_BUSY) {
		WRITE_ONCE(query->busy, true);
		if (query->state == IB_AT_SA_SENT)
			mark_lost(sa, query);
	} else if (reply->reason != IB_AT_SA_SILENT) {
		ended = true;
		wanted = !query->cancelled;
		dequeue(query);
		ib_at_resend_note_reply(sa, listener);
	}
	if (reply->reason != IB_AT_SA_SILENT)
		end_silence(sa, query);
	advance(sa);
unlock:
	spin_unlock_bh(&sa->transport.lock);

	if (wanted)
		query->ops->done(query, reply);
	if (ended)
		ib_at_sa_query_put(query);
}

/* For how many jiffies the SA has left us without an answer. */
unsigned long ib_at_sa_silence(const struct ib_at_sa *sa)
{
	unsigned long since = READ_ONCE(sa->silent_since);

	/* The two reads may be reordered, and another CPU may begin the silence between them. */
	return since ? max_t(long, jiffies - since, 0) : 0;
}

/* The mean; 0 if this SA has not answered yet. */
unsigned int ib_at_sa_round_trip_us(const struct ib_at_sa *sa)
{
	return READ_ONCE(sa->round_trip_us);
}

/*
 * How long the SA would take over @count queries that are sent together. The latest round trip
 * is shared among the queries that were open with it, so a burst that is over does not make
 * the SA look slow.
 */
u64 ib_at_sa_time_for_us(const struct ib_at_sa *sa, unsigned int count)
{
	return (u64)count * READ_ONCE(sa->per_query_us);
}

/* A request has done without the silent SA. See soon whether it is back. */
void ib_at_sa_poll(struct ib_at_sa *sa)
{
	if (READ_ONCE(sa->wanted_ms) <= POLL_GAP_MS)
		return;
	spin_lock_bh(&sa->transport.lock);
	if (sa->silent_since)
		want_send_within(sa, POLL_GAP_MS);
	advance(sa);
	spin_unlock_bh(&sa->transport.lock);
}

/* Find out whether the SA is there, unless it has answered after @since or owes a reply. */
void ib_at_sa_check(struct ib_at_sa *sa, unsigned long since)
{
	spin_lock_bh(&sa->transport.lock);
	if (sa->transport.sm && !sa->silent_since &&
	    !time_in_range(sa->heard_at, since + 1, jiffies)) {
		send_watchdog(sa);
		advance(sa);
	}
	spin_unlock_bh(&sa->transport.lock);
}

void ib_at_sa_window_changed(struct ib_at_sa *sa)
{
	spin_lock_bh(&sa->transport.lock);
	advance(sa);
	spin_unlock_bh(&sa->transport.lock);
}

/* Stop sending, and put what is in flight back into its queue. Sleeps. */
void ib_at_sa_pause(struct ib_at_sa *sa)
{
	struct ib_at_sa_query *query;
	struct ib_at_sm *sm;

	spin_lock_bh(&sa->transport.lock);
	sm = sa->transport.sm;
	sa->transport.sm = NULL;
	while ((query = first_timed(sa) ?: oldest_sent(sa))) {
		dequeue(query);
		if (query->cancelled || query == &sa->watchdog)
			ib_at_sa_query_put(query);
		else
			enqueue(query);
		spin_unlock_bh(&sa->transport.lock);
		cond_resched();
		spin_lock_bh(&sa->transport.lock);
	}
	spin_unlock_bh(&sa->transport.lock);

	if (sm)
		ib_at_sm_put(sm);
}

/* Returns false if the client stays paused though the port is active. */
bool ib_at_sa_resume(struct ib_at_sa *sa, const struct ib_at_port_state *state)
{
	bool usable = state->active && state->sm_lid && state->gid_count;
	struct ib_at_sm *sm = usable ? ib_at_sm_create(&sa->transport, state) : NULL;

	spin_lock_bh(&sa->transport.lock);
	sa->transport.sm = sm;
	/* This may be another SA. An outage goes on until it answers, unless the port is down. */
	sa->rtt = (struct ib_at_rtt){};
	WRITE_ONCE(sa->round_trip_us, 0);
	WRITE_ONCE(sa->per_query_us, 0);
	restart_timeouts(sa);
	if (!usable) {
		WRITE_ONCE(sa->silent_since, 0);
		sa->outage_reported = false;
	} else if (!sm && !sa->silent_since) {
		/* With no way to ask it, the SA is as good as silent. */
		start_silence(sa);
	}
	advance(sa);
	spin_unlock_bh(&sa->transport.lock);
	return sm || !usable;
}

static void watchdog_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_sa_fill_class_port_info(mad);
}

static void watchdog_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
}

static void watchdog_release(struct kref *ref)
{
	kfree(container_of(ref, struct ib_at_sa, watchdog.ref));
}

static const struct ib_at_sa_query_ops watchdog_ops = {
	.fill = watchdog_fill,
	.done = watchdog_done,
	.release = watchdog_release,
	.record_size = sizeof(struct ib_class_port_info),
	.kind = IB_AT_SA_CLASS_INFO,
};

/* It starts paused. */
struct ib_at_sa *ib_at_sa_create(struct ib_at_port *port)
{
	struct ib_at_sa *sa = kzalloc(sizeof(*sa), GFP_KERNEL);
	unsigned int class;
	int ret;

	if (!sa)
		return ERR_PTR(-ENOMEM);

	for (class = 0; class < IB_AT_SA_CLASSES; class++)
		INIT_LIST_HEAD(&sa->queues[class]);
	INIT_LIST_HEAD(&sa->sent_paths);
	INIT_LIST_HEAD(&sa->sent_others);
	timerqueue_init_head(&sa->timers);
	INIT_LIST_HEAD(&sa->window);
	INIT_DELAYED_WORK(&sa->alarm.work, timer_work);
	sa->port = port;
	sa->wanted_ms = IB_AT_MAX_GAP_MS;
	sa->jitter = get_random_u32();
	ib_at_sa_query_init(&sa->watchdog, sa, &watchdog_ops);
	sa->watchdog.effort.class = IB_AT_SA_BACKGROUND;

	ret = ib_at_transport_init(&sa->transport, port, replied);
	if (ret) {
		kfree(sa);
		return ERR_PTR(ret);
	}
	return sa;
}

/* It must be paused, with every query cancelled. Waits for their done functions. */
void ib_at_sa_destroy(struct ib_at_sa *sa)
{
	WARN_ON(sa->transport.sm || memchr_inv(sa->open, 0, sizeof(sa->open)));
	cancel_delayed_work_sync(&sa->alarm.work);
	ib_at_transport_destroy(&sa->transport);
	ib_at_sa_query_put(&sa->watchdog);
}

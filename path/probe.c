// SPDX-License-Identifier: GPL-2.0
/*
 * Asking a peer whether a path to it is still right, since no event tells a host that a
 * peer has died or changed its LID.
 *
 * A probe is queued until the port's window has room, and then sent. After a few round trips
 * it is late: it leaves the window, and its waiters ask the SA too. After 200 ms it is lost,
 * and the peer may get another. Its answer counts for 3 s all the same, unless other probes
 * need its place.
 */

#include <linux/random.h>
#include <linux/slab.h>

#include "compat/ib_at.h"
#include "core/workqueues.h"
#include "path/probe.h"
#include "path/probe_mad.h"
#include "sa/congestion.h"

/* From Linux 6.17 ib_core queues an agent's MADs beyond a quarter of its 512 receives. */
#define POSTED_MAX		128
/* Of those, half may be probes that are not late yet. */
#define PROBE_WINDOW		(POSTED_MAX / 2)
/* A peer answers from a work queue, which often takes 1 ms. A dead one may cost 10 ms. */
#define LATE_MIN_US		1000U
#define LATE_MAX_US		8000U
/* A busy peer's answer counts for this long, which is less than it takes to tell an outage. */
#define LISTEN_MS		3000
/* As ARP repeats itself. */
#define SILENT_GAP		HZ
/*
 * The aim is 1.25 x the stock kernel's time plus 25 ms. Probes may use half of that quarter,
 * and 5 ms at once. One that takes under 0.2 ms is as quick as any SA.
 */
#define DELAY_SHARE		8
#define DELAY_CREDIT_US		5000
#define QUICK_US		200U

/* A watch's probe is deferred: it is queued behind all others. */
enum phase { DEFERRED, QUEUED, SENT, LATE, LOST, ANSWERED, ABANDONED, NEVER_SENT };

/**
 * struct ib_at_prober - one port's probes; under its lock
 * @port: the port
 * @agent: its MAD agent; one that does RMPP may not send this class
 * @probes: those in each &enum phase up to %LOST, oldest first
 * @counts: their numbers
 * @rtt: of all peers together
 * @delay_counted_to: until when the callers' waiting has been counted
 * @delay_repaid_at: when that will be within its share again, in jiffies
 * @last_tid: the latest transaction ID
 * @stopped: nothing more is sent
 * @alarm: finds the late and the lost
 */
struct ib_at_prober {
	struct ib_at_port *port;
	struct ib_mad_agent *agent;
	struct list_head probes[ANSWERED];
	unsigned int counts[ANSWERED];
	struct ib_at_rtt rtt;
	ktime_t delay_counted_to;
	unsigned long delay_repaid_at;
	u32 last_tid;
	bool stopped;
	struct ib_at_alarm alarm;
};

/**
 * struct ib_at_probe - one MAD to a peer, which any number of requests wait for
 * @users: each waiter, and the prober until the MAD layer has let go
 * @phase: an &enum phase
 * @awaited: a connection waits, or waited, for it
 * @repairs: its loss is to have neighbour entries checked
 * @for_service: it runs behind a hit of the local service
 * @stray: it is for a LID that the peer does not have by the newest knowledge
 * @behind: it runs behind a hit, whose path is refreshed if it is late
 * @options: which of the peer's paths that is
 * @port: its port, whose lock guards it
 * @peer: the peer, of which it is a user
 * @route: the way that it takes
 * @route_id: see ib_at_probe_route_id()
 * @node: in its prober's list for its phase
 * @waiters: the requests' waiters
 * @buf: its MAD, until the send handler has run
 * @overdue_at: when its waiters stop relying on it, whether or not it has left; in jiffies
 * @sent_at: when it left
 * @sent_jiffies: the same, in jiffies
 * @late_at: when it gives up its place in the window, likewise
 */
struct ib_at_probe {
	unsigned int users;
	u8 phase;
	bool awaited;
	bool repairs;
	bool for_service;
	bool stray;
	bool behind;
	struct ib_at_path_options options;
	struct ib_at_port *port;
	struct ib_at_peer *peer;
	struct ib_at_probe_route route;
	u16 route_id;
	struct list_head node;
	struct ib_at_wait_queue waiters;
	struct ib_mad_send_buf *buf;
	unsigned long overdue_at;
	ktime_t sent_at;
	unsigned long sent_jiffies;
	unsigned long late_at;
};

struct probe_waiter {
	struct ib_at_waiter waiter;
	struct ib_at_probe *probe;
};

static void probe_put(struct ib_at_probe *probe)
{
	lockdep_assert_held(&probe->port->lock);

	if (--probe->users)
		return;
	ib_at_peer_put(probe->port, probe->peer);
	kfree(probe);
}

/* False once it is lost or has ended, and after the SA has given its peer another LID. */
static bool is_current(const struct ib_at_probe *probe)
{
	return probe->peer->probe == probe;
}

static struct ib_at_probe *oldest(struct ib_at_prober *prober, enum phase phase)
{
	return list_first_entry_or_null(&prober->probes[phase], struct ib_at_probe, node);
}

static struct ib_at_probe *next_to_send(struct ib_at_prober *prober)
{
	return oldest(prober, QUEUED) ?: oldest(prober, DEFERRED);
}

static void probe_enter_phase(struct ib_at_prober *prober, struct ib_at_probe *probe,
			      enum phase phase)
{
	probe->phase = phase;
	if (phase >= ANSWERED)
		return;
	list_add_tail(&probe->node, &prober->probes[phase]);
	prober->counts[phase]++;
}

static void probe_set_phase(struct ib_at_prober *prober, struct ib_at_probe *probe,
			    enum phase phase)
{
	lockdep_assert_held(&prober->port->lock);

	if (probe->phase < ANSWERED) {
		list_del(&probe->node);
		prober->counts[probe->phase]--;
	}
	probe_enter_phase(prober, probe, phase);
	if (phase >= LATE && is_current(probe))
		WRITE_ONCE(probe->peer->probing_behind, false);
	if (phase > LATE && is_current(probe))
		probe->peer->probe = NULL;
}

/* A few round trips from now. The present jiffy may be all but over. */
static unsigned long late_from_now(const struct ib_at_prober *prober)
{
	return jiffies + 1 +
	       usecs_to_jiffies(clamp(2 * ib_at_rtt_bound(&prober->rtt), LATE_MIN_US, LATE_MAX_US));
}

static bool probe_send(struct ib_at_prober *prober, struct ib_at_probe *probe)
{
	/* While it was queued, the SA may have answered those who waited for it. */
	if (prober->stopped || (probe->users == 1 && !probe->behind))
		return false;
	probe->buf = ib_at_probe_mad_create(prober->agent, &probe->route, ++prober->last_tid);
	if (!probe->buf)
		return false;
	probe->buf->timeout_ms = LISTEN_MS;
	probe->buf->context[0] = probe;
	if (ib_post_send_mad(probe->buf, NULL)) {
		ib_at_probe_mad_free(probe->buf);
		return false;
	}
	ib_at_stat_inc(IB_AT_STAT_PROBES);
	probe->sent_at = ktime_get();
	probe->sent_jiffies = jiffies;
	probe->late_at = late_from_now(prober);
	return true;
}

static void arm_timer(struct ib_at_prober *prober, unsigned long time)
{
	if (!prober->stopped)
		ib_at_alarm_set(&prober->alarm, time);
}

/*
 * May @next be sent? If need be, a lost probe is given up. For a watch that waits until the lost
 * one has had its time, or with many slow peers none of their answers would be heard.
 */
static bool make_room(struct ib_at_prober *prober, const struct ib_at_probe *next)
{
	struct ib_at_probe *lost = oldest(prober, LOST);

	if (prober->counts[SENT] >= PROBE_WINDOW)
		return false;
	if (prober->counts[SENT] + prober->counts[LATE] + prober->counts[LOST] < POSTED_MAX)
		return true;
	if (!lost)
		return false;
	if (next->phase == DEFERRED && jiffies - lost->sent_jiffies < IB_AT_PROBE_PATIENCE) {
		arm_timer(prober, lost->sent_jiffies + IB_AT_PROBE_PATIENCE);
		return false;
	}
	probe_set_phase(prober, lost, ABANDONED);
	ib_cancel_mad(lost->buf);
	return true;
}

/* Send what the window allows, and set the timer. Every change ends with this. */
static void advance(struct ib_at_prober *prober)
{
	unsigned int left = PROBE_WINDOW;
	struct ib_at_probe *probe;

	while ((probe = next_to_send(prober)) && (prober->stopped || make_room(prober, probe))) {
		/* Probes that are not sent fill no window, and the queue may be long. */
		if (!left--) {
			arm_timer(prober, jiffies);
			break;
		}
		if (probe_send(prober, probe)) {
			probe_set_phase(prober, probe, SENT);
			continue;
		}
		probe_set_phase(prober, probe, NEVER_SENT);
		ib_at_wake_up(&probe->waiters);
		probe_put(probe);
	}
	if (prober->counts[SENT])
		arm_timer(prober, oldest(prober, SENT)->late_at);
	if (prober->counts[LATE])
		arm_timer(prober, oldest(prober, LATE)->sent_jiffies + IB_AT_PROBE_LOST_AFTER);
}

/*
 * A probe is leaving the window, having spared its callers @saved_us of waiting for the SA.
 * Probes that ran side by side count only once.
 */
static void count_delay(struct ib_at_prober *prober, const struct ib_at_probe *probe, s64 saved_us)
{
	ktime_t now = ktime_get();
	s64 us;

	if (!probe->awaited)
		return;
	us = ktime_us_delta(now, max(probe->sent_at, prober->delay_counted_to)) - saved_us;
	prober->delay_counted_to = now;
	if (us <= 0)
		return;
	if (!time_in_range(prober->delay_repaid_at, jiffies, jiffies + HZ))
		prober->delay_repaid_at = jiffies;
	prober->delay_repaid_at += usecs_to_jiffies(DELAY_SHARE * min_t(s64, us, 2 * LATE_MAX_US));
}

/* Is waiting for slow or silent peers making callers slower than the SA alone would? */
bool ib_at_probes_delay_callers(const struct ib_at_prober *prober)
{
	return time_in_range(prober->delay_repaid_at,
			     jiffies + usecs_to_jiffies(DELAY_SHARE * DELAY_CREDIT_US),
			     jiffies + HZ);
}

/* Has a probe been late since the peer was last confirmed? */
bool ib_at_peer_is_suspect(const struct ib_at_peer *peer)
{
	return peer->unanswered || (peer->probe && peer->probe->phase == LATE && !peer->vouched);
}

/* The peer is slow to confirm a path that has been given out, so the SA is asked too. */
static void refresh_path_behind(const struct ib_at_probe *probe)
{
	struct ib_at_path *path = ib_at_peer_path(probe->peer, &probe->options);
	struct ib_at_path_question question = {
		.key = { probe->options, probe->peer->key },
		.state = rcu_dereference(probe->port->state),
		.local = &probe->route.local,
		.fresh = true,
		.for_service = probe->for_service,
		.repairs = probe->repairs,
	};

	if (path && path->entry.count)
		ib_at_path_refresh(&question, path);
}

static void probe_set_late(struct ib_at_prober *prober, struct ib_at_probe *probe)
{
	ib_at_stat_inc(IB_AT_STAT_PROBES_LATE);
	count_delay(prober, probe, 0);
	probe_set_phase(prober, probe, LATE);
	if (probe->behind && is_current(probe) && !probe->peer->vouched && !prober->stopped)
		refresh_path_behind(probe);
}

static void probe_set_lost(struct ib_at_prober *prober, struct ib_at_probe *probe)
{
	struct ib_at_port *port = prober->port;
	struct ib_at_peer *peer = probe->peer;

	atomic64_inc(&port->stats.counters[IB_AT_STAT_PROBES_UNANSWERED]);
	if (is_current(probe)) {
		peer->lost_at = jiffies;
		peer->lost_route = probe->route_id;
	}
	if (is_current(probe) && !probe->stray) {
		if (probe->repairs && !peer->vouched && !peer->ignored && !prober->stopped)
			port->peers->gone(port, &peer->key.gid, peer->key.pkey);
		if (peer->vouched)
			ib_at_peer_ignored_probe(peer);
		else if (peer->unanswered < IB_AT_UNANSWERED_MAX)
			peer->unanswered++;
	}
	probe_set_phase(prober, probe, LOST);
	ib_at_wake_up(&probe->waiters);
}

/* Returns false if no probe has become late or lost. */
static bool timer_step(struct ib_at_prober *prober)
{
	struct ib_at_probe *sent = oldest(prober, SENT), *late = oldest(prober, LATE);

	if (sent && time_after_eq(jiffies, sent->late_at))
		probe_set_late(prober, sent);
	else if (late && jiffies - late->sent_jiffies >= IB_AT_PROBE_LOST_AFTER)
		probe_set_lost(prober, late);
	else
		return false;
	return true;
}

static void timer_work(struct work_struct *work)
{
	struct ib_at_prober *prober = container_of(work, struct ib_at_prober, alarm.work.work);
	bool more;

	rcu_read_lock();
	do {
		spin_lock_bh(&prober->port->lock);
		more = timer_step(prober);
		if (!more)
			advance(prober);
		spin_unlock_bh(&prober->port->lock);
	} while (more);
	rcu_read_unlock();
}

/* An answer that was long under way may be older than what the SA has said meanwhile. */
static bool answer_is_outdated(const struct ib_at_probe *probe)
{
	if (probe->phase <= LATE && !is_current(probe))
		return true;
	return probe->phase >= LATE &&
	       time_in_range(probe->port->peers->path_changed_at, probe->sent_jiffies, jiffies);
}

/* How long the callers of the probes in the window would have waited for the SA instead. */
static s64 wait_for_sa_us(const struct ib_at_prober *prober)
{
	return max_t(s64, ib_at_sa_time_for_us(prober->port->sa, prober->counts[SENT]), QUICK_US);
}

static void recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			 struct ib_mad_recv_wc *wc)
{
	struct ib_at_probe *probe = buf ? buf->context[0] : NULL;
	struct ib_at_prober *prober = agent->context;
	struct ib_at_port *port = prober->port;
	s64 us;

	if (!probe || !ib_at_probe_mad_is_answer(wc, &probe->route))
		goto free;

	spin_lock_bh(&port->lock);
	us = ktime_us_delta(ktime_get(), probe->sent_at);
	ib_at_rtt_sample(&prober->rtt, us);
	ib_at_histogram_add(&port->stats.probe_round_trip, us);
	if (probe->phase == SENT)
		count_delay(prober, probe, wait_for_sa_us(prober));
	probe->peer->ignored = 0;
	if (answer_is_outdated(probe)) {
		probe_set_phase(prober, probe, ABANDONED);
	} else {
		ib_at_peer_confirm(probe->peer, probe->route.dlid, jiffies, probe->route_id);
		probe->peer->has_answered = true;
		probe_set_phase(prober, probe, ANSWERED);
	}
	advance(prober);
	spin_unlock_bh(&port->lock);
	ib_at_wake_up_here(&probe->waiters);
free:
	ib_free_recv_mad(wc);
}

/* The end of every probe that was sent, after its answer if it had one. */
static void send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct ib_at_probe *probe = wc->send_buf->context[0];
	struct ib_at_prober *prober = agent->context;

	spin_lock_bh(&prober->port->lock);
	if (probe->phase < LOST)
		probe_set_lost(prober, probe);
	if (probe->phase == LOST)
		probe_set_phase(prober, probe, ABANDONED);
	probe_put(probe);
	advance(prober);
	spin_unlock_bh(&prober->port->lock);
	ib_at_probe_mad_free(wc->send_buf);
}

/* Not by its hop limit, which also makes a GRH for a virtual function. */
static bool is_in_another_subnet(const struct ib_at_probe_target *target)
{
	return target->peer->key.gid.global.subnet_prefix !=
	       target->question->local->gid.global.subnet_prefix;
}

enum ib_at_peer_state ib_at_peer_state(const struct ib_at_probe_target *target)
{
	const struct ib_at_peer *peer = target->peer;
	unsigned long age = jiffies - peer->confirmed_at, window = ib_at_confirm_window();

	/* The next probe starts when half of the time is over, so a steady caller never waits. */
	if (age < window)
		return age < window / 2 ? IB_AT_PEER_CONFIRMED : IB_AT_PEER_PROBE_DUE;
	if (is_in_another_subnet(target) || (peer->ignored && !peer->has_answered))
		return IB_AT_PEER_UNCONFIRMABLE;
	return IB_AT_PEER_UNCONFIRMED;
}

static bool is_paused(const struct ib_at_probe_target *target)
{
	return !target->keeps_own_gaps &&
	       ib_at_peer_fell_silent(target->peer, jiffies - SILENT_GAP);
}

static bool may_probe(const struct ib_at_probe_target *target)
{
	const struct ib_at_peer *peer = target->peer;

	if (!target->dlid || is_in_another_subnet(target) || is_paused(target))
		return false;
	return target->insist || !peer->ignored ||
	       ib_at_peer_since_loss(peer) > (unsigned long)HZ << peer->ignored;
}

/* Tells the routes to one peer apart, since one LID or SL can fail alone. Never 0. */
u16 ib_at_probe_route_id(const struct ib_at_probe_target *target)
{
	/* The LIDs of one port differ only in their low seven bits. */
	u32 route = (target->dlid & 0x7f) << 11 | (target->slid & 0x7f) << 4 | target->sl;

	return route % U16_MAX + 1;
}

static bool serves(const struct ib_at_probe *probe, const struct ib_at_probe_target *target)
{
	return probe->route.dlid == target->dlid &&
	       (!target->for_watch || probe->route_id == ib_at_probe_route_id(target));
}

/* The peer's probe, or else a new one. NULL if it may have none, or without memory. */
static struct ib_at_probe *probe_find_or_queue(const struct ib_at_probe_target *target)
{
	const struct ib_at_port_state *state = target->question->state;
	struct ib_at_peer *peer = target->peer;
	const struct ib_at_pkey_entry *pkey;
	struct ib_at_probe *probe;

	if (peer->probe && peer->probe->phase == DEFERRED && !target->for_watch)
		probe_set_phase(state->port->prober, peer->probe, QUEUED);
	if (peer->probe || !may_probe(target))
		return peer->probe;
	probe = kzalloc(sizeof(*probe), GFP_ATOMIC | __GFP_NOWARN);
	if (!probe)
		return NULL;
	probe->route = (struct ib_at_probe_route){
		.local = *target->question->local,
		.dgid = peer->key.gid,
		.dlid = target->dlid,
		.path_bits = target->slid & (BIT(state->lmc) - 1),
		.sl = target->sl,
	};
	pkey = ib_at_port_find_pkey(state, peer->key.pkey);
	probe->route.local.pkey_index = pkey ? pkey->index : 0;
	probe->route_id = ib_at_probe_route_id(target);
	probe->stray = peer->dlid && !ib_at_lids_of_one_port(peer->dlid, target->dlid, state);
	probe->users = 1;
	probe->port = state->port;
	probe->peer = peer;
	probe->overdue_at = late_from_now(state->port->prober);
	ib_at_wait_queue_init(&probe->waiters);
	probe_enter_phase(state->port->prober, probe, target->for_watch ? DEFERRED : QUEUED);
	peer->users++;
	peer->probe = probe;
	peer->vouched = false;
	return probe;
}

/* Check a path that has been given out already. Returns false if no probe can. */
bool ib_at_probe_behind(const struct ib_at_probe_target *target)
{
	struct ib_at_probe *probe = probe_find_or_queue(target);

	if (!probe)
		return false;
	if (!probe->behind)
		probe->options = target->question->key.options;
	probe->behind = true;
	probe->for_service |= target->question->for_service;
	probe->repairs |= target->question->repairs;
	WRITE_ONCE(target->peer->probing_behind, probe->phase < LATE && !target->peer->unanswered);
	advance(probe->port->prober);
	return true;
}

static void probe_waiter_release(struct ib_at_waiter *waiter)
{
	struct probe_waiter *ours = container_of(waiter, struct probe_waiter, waiter);
	struct ib_at_port *port = ours->probe->port;

	spin_lock_bh(&port->lock);
	probe_put(ours->probe);
	spin_unlock_bh(&port->lock);
	kfree(ours);
}

/*
 * Of the probes that earlier attempts joined, one that is answered, or else one that is not
 * lost. The request goes on waiting for those that are lost, in case their answers are late.
 * A probe along another route is waited for only until it makes way for ours.
 */
static struct ib_at_probe *probe_joined(struct ib_at_attempt *attempt,
					const struct ib_at_probe_target *target)
{
	struct ib_at_probe *probe, *found = NULL;
	struct ib_at_waiter *waiter = NULL;

	while ((waiter = ib_at_waiter_next(attempt, waiter, probe_waiter_release))) {
		probe = container_of(waiter, struct probe_waiter, waiter)->probe;
		if (probe->peer != target->peer || probe->phase == ABANDONED ||
		    (!serves(probe, target) && !is_current(probe)))
			continue;
		waiter->wanted = true;
		if (probe->phase == ANSWERED || (!found && probe->phase != LOST))
			found = probe;
	}
	return found;
}

static enum ib_at_probe_state state_of(struct ib_at_attempt *attempt,
				       const struct ib_at_probe *probe)
{
	if (probe->phase == ANSWERED)
		return IB_AT_PROBE_ANSWERED;
	if (probe->phase == NEVER_SENT)
		return IB_AT_PROBE_NONE;
	if (ib_at_peer_is_suspect(probe->peer) || probe->peer->ignored ||
	    ib_at_reached(attempt, probe->overdue_at))
		return IB_AT_PROBE_LATE;
	return IB_AT_PROBE_RUNNING;
}

/* The request runs again whenever the result could change. */
enum ib_at_probe_state ib_at_probe_state(struct ib_at_attempt *attempt,
					 const struct ib_at_probe_target *target)
{
	struct ib_at_probe *probe = attempt->pending ? probe_joined(attempt, target) : NULL;
	const struct ib_at_peer *peer = target->peer;

	if (probe)
		return state_of(attempt, probe);
	if (is_paused(target) && !peer->probe &&
	    !ib_at_reached(attempt, jiffies + SILENT_GAP - ib_at_peer_since_loss(peer)))
		return IB_AT_PROBE_PAUSED;
	return peer->probe || may_probe(target) ? IB_AT_PROBE_POSSIBLE : IB_AT_PROBE_NONE;
}

/* After %IB_AT_PROBE_POSSIBLE: join or start the peer's probe, and return the new state. */
enum ib_at_probe_state ib_at_probe_join(struct ib_at_attempt *attempt,
					const struct ib_at_probe_target *target)
{
	struct probe_waiter *ours = kmalloc(sizeof(*ours), GFP_ATOMIC | __GFP_NOWARN);
	struct ib_at_probe *probe = ours ? probe_find_or_queue(target) : NULL;

	if (!probe) {
		kfree(ours);
		return IB_AT_PROBE_NONE;
	}
	ib_at_waiter_add(attempt, &ours->waiter, &probe->waiters, probe_waiter_release);
	ours->probe = probe;
	probe->users++;
	/* For a peer that has lost probes, nobody waits for this alone. */
	probe->awaited |= !(attempt->req->flags & (IB_AT_REQ_BACKGROUND | IB_AT_REQ_PACED)) &&
			  !target->peer->unanswered;
	probe->repairs |= target->question->repairs;
	advance(probe->port->prober);
	return state_of(attempt, probe);
}

struct ib_at_prober *ib_at_prober_create(struct ib_at_port *port)
{
	struct ib_at_prober *prober = kzalloc(sizeof(*prober), GFP_KERNEL);
	struct ib_mad_agent *agent;
	enum phase phase;

	if (!prober)
		return ERR_PTR(-ENOMEM);
	prober->port = port;
	prober->last_tid = get_random_u32();
	for (phase = DEFERRED; phase < ANSWERED; phase++)
		INIT_LIST_HEAD(&prober->probes[phase]);
	INIT_DELAYED_WORK(&prober->alarm.work, timer_work);

	agent = ib_register_mad_agent(port->device, port->num, IB_QPT_GSI, NULL, 0, send_handler,
				      recv_handler, prober, 0);
	if (IS_ERR(agent)) {
		kfree(prober);
		return ERR_CAST(agent);
	}
	prober->agent = agent;
	return prober;
}

/* Once no request can find the port. Ends every probe. Sleeps. */
void ib_at_prober_destroy(struct ib_at_prober *prober)
{
	bool queued;

	do {
		spin_lock_bh(&prober->port->lock);
		prober->stopped = true;
		advance(prober);
		queued = next_to_send(prober);
		spin_unlock_bh(&prober->port->lock);
		cond_resched();
	} while (queued);
	cancel_delayed_work_sync(&prober->alarm.work);
	ib_unregister_mad_agent(prober->agent);
	kfree(prober);
}

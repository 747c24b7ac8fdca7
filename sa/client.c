// SPDX-License-Identifier: GPL-2.0
/*
 * The only code that sends MADs: window, back-off and following the SM.
 *
 * ib_sa_path_rec_get() cannot serve: it hides the SA's status, resends at fixed
 * gaps, and would loop into our own local service. ib_sa cannot write a
 * ServiceRecord at all.
 *
 * Each send takes a new transaction ID, because a reused one can splice two
 * RMPP tables into one that looks good. Earlier sends stay posted, so that a
 * slow reply still counts.
 */

#include <linux/random.h>
#include <linux/slab.h>

#include "core/params.h"
#include "core/stats.h"
#include "core/trace.h"
#include "core/workqueues.h"
#include "sa/client.h"

#define SA_CLASS_VERSION	2
#define SEND_LIFE_MS		20000

/**
 * struct sm - the way to the SM during one generation of a port
 * @ref: the client, and each send sent this way
 * @ah: its address handle
 * @generation: the generation
 * @lid: its LID
 * @pkey_index: the default partition's place in the port's table
 */
struct sm {
	struct kref ref;
	struct ib_ah *ah;
	u32 generation;
	u16 lid;
	u16 pkey_index;
};

/**
 * struct ib_at_sa - one port's SA client
 * @port: the port
 * @agent: our own MAD agent, which hears only replies
 * @lock: guards all below, and the queries
 * @sm: NULL while the port is down or changing; queries then wait
 * @urgent: queued queries that a caller waits for
 * @background: the other queued queries
 * @window: queries that are sent
 * @in_window: their number
 * @last_tid: the latest transaction ID
 * @silent_since: the first send since the SA last answered, or 0
 * @timer: resends
 * @timer_at: when it is due, if pending
 */
struct ib_at_sa {
	struct ib_at_port *port;
	struct ib_mad_agent *agent;
	spinlock_t lock;	/* taken with softirqs off */
	struct sm *sm;
	struct list_head urgent;
	struct list_head background;
	struct list_head window;
	unsigned int in_window;
	u32 last_tid;
	unsigned long silent_since;
	struct delayed_work timer;
	unsigned long timer_at;
};

static void sm_free(struct kref *ref)
{
	struct sm *sm = container_of(ref, struct sm, ref);

	rdma_destroy_ah(sm->ah, 0);
	kfree(sm);
}

static struct sm *sm_create(struct ib_at_sa *sa, const struct ib_at_port_state *state)
{
	const struct ib_at_pkey_entry *pkey = ib_at_port_find_pkey(state, IB_DEFAULT_PKEY_FULL);
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct ib_at_port *port = sa->port;
	struct sm *sm;

	rdma_ah_set_dlid(&attr, state->sm_lid);
	rdma_ah_set_sl(&attr, state->sm_sl);
	rdma_ah_set_port_num(&attr, port->num);
	if (rdma_is_grh_required(port->device, port->num)) {
		rdma_ah_set_ah_flags(&attr, IB_AH_GRH);
		rdma_ah_set_subnet_prefix(&attr, state->gids[0].gid.global.subnet_prefix);
		rdma_ah_set_interface_id(&attr, cpu_to_be64(IB_SA_WELL_KNOWN_GUID));
	}

	sm = kmalloc(sizeof(*sm), GFP_NOIO);
	if (!sm)
		return NULL;
	sm->ah = rdma_create_ah(sa->agent->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(sm->ah)) {
		kfree(sm);
		return NULL;
	}
	kref_init(&sm->ref);
	sm->generation = state->gens.latest;
	sm->lid = state->sm_lid;
	sm->pkey_index = pkey ? pkey->index : 0;
	return sm;
}

static void arm_timer(struct ib_at_sa *sa, unsigned long time)
{
	if (delayed_work_pending(&sa->timer) && time_before_eq(sa->timer_at, time))
		return;
	sa->timer_at = time;
	mod_delayed_work(ib_at_wq, &sa->timer, max_t(long, time - jiffies, 0));
}

/* A send is freed in send_handler(), which first takes the lock. */
static void send_cancel(struct ib_mad_send_buf **send)
{
	if (*send)
		ib_cancel_mad(*send);
	*send = NULL;
}

static bool send_unlink(struct ib_at_sa_query *query, struct ib_mad_send_buf *send)
{
	unsigned int i;

	lockdep_assert_held(&query->sa->lock);

	for (i = 0; i < IB_AT_SA_POSTED; i++) {
		if (query->posted[i] == send) {
			query->posted[i] = NULL;
			return true;
		}
	}
	return false;
}

static struct ib_mad_send_buf *send_post(struct ib_at_sa *sa, struct ib_at_sa_query *query)
{
	struct ib_mad_send_buf *send;
	struct ib_sa_mad *mad;

	send = ib_create_send_mad(sa->agent, 1, sa->sm->pkey_index, 0, IB_MGMT_SA_HDR,
				  IB_MGMT_SA_DATA, GFP_ATOMIC | __GFP_NOWARN, IB_MGMT_BASE_VERSION);
	if (IS_ERR(send))
		return NULL;

	mad = send->mad;
	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = IB_MGMT_CLASS_SUBN_ADM;
	mad->mad_hdr.class_version = SA_CLASS_VERSION;
	mad->mad_hdr.tid = cpu_to_be64((u64)sa->agent->hi_tid << 32 | ++sa->last_tid);
	query->ops->fill(query, mad);
	send->ah = sa->sm->ah;
	send->timeout_ms = SEND_LIFE_MS;
	send->context[0] = query;
	send->context[1] = sa->sm;
	trace_ib_at_sa_send(sa->agent, &mad->mad_hdr, query->sends);

	if (ib_post_send_mad(send, NULL)) {
		ib_free_send_mad(send);
		return NULL;
	}
	kref_get(&query->ref);
	kref_get(&sa->sm->ref);
	return send;
}

/* A send that cannot be posted is treated as one that was lost. */
static void query_send(struct ib_at_sa *sa, struct ib_at_sa_query *query)
{
	struct ib_mad_send_buf **slot = &query->posted[query->sends % IB_AT_SA_POSTED];
	unsigned int gap;

	lockdep_assert_held(&sa->lock);

	ib_at_stat_inc(IB_AT_STAT_SA_SENDS);
	if (query->sends++)
		ib_at_stat_inc(IB_AT_STAT_SA_RESENDS);
	send_cancel(slot);
	*slot = send_post(sa, query);

	if (!sa->silent_since)
		WRITE_ONCE(sa->silent_since, jiffies ?: 1);
	gap = ib_at_sa_backoff_ms(query->ops->first_gap_ms, query->sends, get_random_u32());
	query->resend_at = jiffies + msecs_to_jiffies(gap);
	arm_timer(sa, query->resend_at);
}

/* Background work gets half the window, so that a caller rarely waits behind it. */
static struct ib_at_sa_query *next_to_send(struct ib_at_sa *sa, unsigned int window)
{
	struct ib_at_sa_query *query;
	unsigned int background = 0;

	if (!list_empty(&sa->urgent))
		return list_first_entry(&sa->urgent, struct ib_at_sa_query, node);
	if (list_empty(&sa->background))
		return NULL;
	list_for_each_entry(query, &sa->window, node)
		background += !query->urgent;
	if (background >= DIV_ROUND_UP(window, 2))
		return NULL;
	return list_first_entry(&sa->background, struct ib_at_sa_query, node);
}

static void fill_window(struct ib_at_sa *sa)
{
	unsigned int window = READ_ONCE(ib_at_params.sa_window);
	struct ib_at_sa_query *query;

	lockdep_assert_held(&sa->lock);

	while (sa->sm && sa->in_window < window && (query = next_to_send(sa, window))) {
		list_move_tail(&query->node, &sa->window);
		sa->in_window++;
		query->state = IB_AT_SA_SENT;
		query_send(sa, query);
	}
}

static struct list_head *queue_of(struct ib_at_sa_query *query)
{
	return query->urgent ? &query->sa->urgent : &query->sa->background;
}

/* This may free an abandoned query. */
static void query_set_idle(struct ib_at_sa_query *query)
{
	bool abandoned = query->state == IB_AT_SA_ABANDONED;
	unsigned int i;

	lockdep_assert_held(&query->sa->lock);

	if (query->state != IB_AT_SA_QUEUED)
		query->sa->in_window--;
	for (i = 0; i < IB_AT_SA_POSTED; i++)
		send_cancel(&query->posted[i]);
	list_del(&query->node);
	query->state = IB_AT_SA_IDLE;
	query->sends = 0;
	if (abandoned)
		ib_at_sa_query_put(query);
}

/* Returns true if the query left at once, and false if it is queued. */
bool ib_at_sa_submit(struct ib_at_sa_query *query)
{
	struct ib_at_sa *sa = query->sa;
	bool sent;

	spin_lock_bh(&sa->lock);
	query->state = IB_AT_SA_QUEUED;
	list_add_tail(&query->node, queue_of(query));
	fill_window(sa);
	sent = query->state == IB_AT_SA_SENT;
	spin_unlock_bh(&sa->lock);
	return sent;
}

void ib_at_sa_set_effort(struct ib_at_sa_query *query, bool urgent, u8 max_sends)
{
	struct ib_at_sa *sa = query->sa;

	spin_lock_bh(&sa->lock);
	query->max_sends = max_sends;
	if (query->urgent != urgent) {
		query->urgent = urgent;
		if (query->state == IB_AT_SA_QUEUED) {
			list_move_tail(&query->node, queue_of(query));
			fill_window(sa);
		}
	}
	spin_unlock_bh(&sa->lock);
}

/* Take a query back if it has not left yet. */
bool ib_at_sa_unqueue(struct ib_at_sa_query *query)
{
	bool queued;

	spin_lock_bh(&query->sa->lock);
	queued = query->state == IB_AT_SA_QUEUED;
	if (queued)
		query_set_idle(query);
	spin_unlock_bh(&query->sa->lock);
	return queued;
}

/*
 * What was sent still loads the SA, and keeps its place in the window. Else a
 * long queue that expires would be sent whole, each in the place of the last.
 */
void ib_at_sa_cancel(struct ib_at_sa_query *query)
{
	struct ib_at_sa *sa = query->sa;

	spin_lock_bh(&sa->lock);
	if (query->state == IB_AT_SA_QUEUED) {
		query_set_idle(query);
	} else if (query->state == IB_AT_SA_SENT) {
		query->state = IB_AT_SA_ABANDONED;
		kref_get(&query->ref);
	}
	spin_unlock_bh(&sa->lock);
}

/* Resend what is due, up to a query that has no sends left; return that one. */
static struct ib_at_sa_query *resend_due(struct ib_at_sa *sa)
{
	struct ib_at_sa_query *query, *next, *spent = NULL;

	spin_lock_bh(&sa->lock);
	list_for_each_entry_safe(query, next, &sa->window, node) {
		if (time_before(jiffies, query->resend_at)) {
			arm_timer(sa, query->resend_at);
		} else if (query->state == IB_AT_SA_ABANDONED) {
			query_set_idle(query);
		} else if (!query->max_sends || query->sends < query->max_sends) {
			query_send(sa, query);
		} else {
			spent = query;
			kref_get(&spent->ref);
			query_set_idle(spent);
			break;
		}
	}
	fill_window(sa);
	spin_unlock_bh(&sa->lock);
	return spent;
}

static void timer_work(struct work_struct *work)
{
	struct ib_at_sa *sa = container_of(to_delayed_work(work), struct ib_at_sa, timer);
	struct ib_at_sa_query *spent;

	while ((spent = resend_due(sa))) {
		struct ib_at_sa_reply reply = { .reason = IB_AT_SA_SILENT };

		spent->ops->done(spent, &reply);
		ib_at_sa_query_put(spent);
	}
}

static void recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *send,
			 struct ib_mad_recv_wc *wc)
{
	struct ib_at_sa *sa = agent->context;
	struct ib_at_sa_query *query;
	struct ib_at_sa_reply reply;
	bool answered;
	struct sm *sm;

	/* Anyone can send us a request with our own transaction ID in it. */
	if (!send)
		goto free;
	query = send->context[0];
	sm = send->context[1];
	/* The MAD layer compares the LID only when there is no GRH. */
	if (wc->wc->slid != sm->lid) {
		ib_at_stat_inc(IB_AT_STAT_SA_FOREIGN);
		goto free;
	}

	ib_at_sa_reply_open(&reply, send->mad, wc, query->ops->record_size);
	reply.generation = sm->generation;
	trace_ib_at_sa_reply(agent, send->mad, reply.status);
	ib_at_stat_inc(reply.reason == IB_AT_SA_BUSY ? IB_AT_STAT_SA_BUSY : IB_AT_STAT_SA_REPLIES);

	spin_lock_bh(&sa->lock);
	answered = send_unlink(query, send);
	if (reply.reason == IB_AT_SA_BUSY || reply.reason == IB_AT_SA_SILENT) {
		WRITE_ONCE(query->busy, reply.reason == IB_AT_SA_BUSY);
		answered = false;
	} else if (answered) {
		WRITE_ONCE(sa->silent_since, 0);
		answered = query->state == IB_AT_SA_SENT;
		query_set_idle(query);
		fill_window(sa);
	}
	spin_unlock_bh(&sa->lock);

	if (answered)
		query->ops->done(query, &reply);
free:
	ib_free_recv_mad(wc);
}

/* The end of every send, after its reply if it had one. */
static void send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct ib_mad_send_buf *send = wc->send_buf;
	struct ib_at_sa_query *query = send->context[0];
	struct sm *sm = send->context[1];
	struct ib_at_sa *sa = agent->context;

	spin_lock_bh(&sa->lock);
	send_unlink(query, send);
	spin_unlock_bh(&sa->lock);

	ib_free_send_mad(send);
	kref_put(&sm->ref, sm_free);
	ib_at_sa_query_put(query);
}

/* For how many jiffies the SA has left us without an answer. */
unsigned long ib_at_sa_silence(const struct ib_at_sa *sa)
{
	unsigned long since = READ_ONCE(sa->silent_since);

	return since ? jiffies - since : 0;
}

void ib_at_sa_window_changed(struct ib_at_sa *sa)
{
	spin_lock_bh(&sa->lock);
	fill_window(sa);
	spin_unlock_bh(&sa->lock);
}

/* Stop sending, and put what is in flight back at the head of its queue. */
void ib_at_sa_pause(struct ib_at_sa *sa)
{
	struct ib_at_sa_query *query, *next;
	struct sm *sm;

	spin_lock_bh(&sa->lock);
	sm = sa->sm;
	sa->sm = NULL;
	list_for_each_entry_safe_reverse(query, next, &sa->window, node) {
		bool wanted = query->state == IB_AT_SA_SENT;

		query_set_idle(query);
		if (!wanted)
			continue;
		query->state = IB_AT_SA_QUEUED;
		list_add(&query->node, queue_of(query));
	}
	spin_unlock_bh(&sa->lock);

	if (sm)
		kref_put(&sm->ref, sm_free);
}

/* Returns false if the client stays paused though the port is active. */
bool ib_at_sa_resume(struct ib_at_sa *sa, const struct ib_at_port_state *state)
{
	struct sm *sm;

	if (!state->active || !state->sm_lid)
		return true;
	sm = sm_create(sa, state);
	if (!sm)
		return false;

	spin_lock_bh(&sa->lock);
	sa->sm = sm;
	fill_window(sa);
	spin_unlock_bh(&sa->lock);
	return true;
}

/* It starts paused. */
struct ib_at_sa *ib_at_sa_create(struct ib_at_port *port)
{
	struct ib_at_sa *sa = kzalloc(sizeof(*sa), GFP_KERNEL);
	struct ib_mad_agent *agent;

	if (!sa)
		return ERR_PTR(-ENOMEM);

	sa->port = port;
	sa->last_tid = get_random_u32();
	spin_lock_init(&sa->lock);
	INIT_LIST_HEAD(&sa->urgent);
	INIT_LIST_HEAD(&sa->background);
	INIT_LIST_HEAD(&sa->window);
	INIT_DELAYED_WORK(&sa->timer, timer_work);

	agent = ib_register_mad_agent(port->device, port->num, IB_QPT_GSI, NULL,
				      IB_MGMT_RMPP_VERSION, send_handler, recv_handler, sa, 0);
	if (IS_ERR(agent)) {
		kfree(sa);
		return ERR_CAST(agent);
	}
	sa->agent = agent;
	return sa;
}

/* It must be paused, with every query cancelled. Waits for their done functions. */
void ib_at_sa_destroy(struct ib_at_sa *sa)
{
	WARN_ON(sa->sm || !list_empty(&sa->urgent) || !list_empty(&sa->background));
	cancel_delayed_work_sync(&sa->timer);
	ib_unregister_mad_agent(sa->agent);
	kfree(sa);
}

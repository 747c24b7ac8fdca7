// SPDX-License-Identifier: GPL-2.0
/*
 * What a port knows of its SA: whether it claims QoS, and how large its subnet is.
 *
 * An SA without QoS ignores service ID and QoS class, so one path serves all of a peer's
 * services. The size sets the price of a table of paths. No attribute gives it, but every
 * switch knows the highest LID in use, and the port's LinkRecord names a switch.
 */

#include <linux/slab.h>

#include "sa/info.h"
#include "sa/shared_query.h"

/* In CapabilityMask2 of the SA's ClassPortInfo. */
#define CAP_MASK2_QOS		BIT(1)
/*
 * After so many losses of the question, beside other answers, the SA is taken to have QoS.
 * With one packet in ten lost, that is wrong once in 10,000 times, and costs only queries.
 */
#define QOS_TRIES		4
/* A hardened SA withholds the size, so tries are 2 s apart at first and an hour at last. */
#define SIZE_DOUBLINGS		12
/* Of both records: LinkRecord's FromLID, and SwitchInfoRecord's LID. */
#define COMP_MASK_LID		IB_SA_COMP_MASK(0)

/* The heads of the two records. Each starts with the LID that it is asked for by. */
union size_record {
	__be16 lid;
	struct {
		u8 unused[4];
		__be16 to_lid;
	} link;
	struct {
		u8 unused[10];
		__be16 linear_fdb_top;
	} switch_info;
};

static void fact_ask(struct ib_at_sa_fact *fact)
{
	WRITE_ONCE(fact->asking, true);
	ib_at_stat_inc(IB_AT_STAT_INFO_QUERIES);
	ib_at_sa_submit(&fact->query);
}

static void fact_set(struct ib_at_sa_fact *fact, unsigned int value, u32 generation)
{
	WRITE_ONCE(fact->value, value);
	/* A reader that finds the fact young must not go on to read its former value. */
	smp_wmb();
	WRITE_ONCE(fact->time, jiffies);
	WRITE_ONCE(fact->generation, generation);
	WRITE_ONCE(fact->asking, false);
	fact->failures = 0;
}

/* Returns false if no answer is to be expected soon. Under the port's lock. */
bool ib_at_info_ask_size(const struct ib_at_port_state *state, bool for_service)
{
	struct ib_at_sa_info *info = state->port->info;
	struct ib_at_sa_fact *size = &info->size;

	lockdep_assert_held(&info->port->lock);

	if (size->asking)
		return true;
	if (info->stopped)
		return false;
	if (size->failures && jiffies - info->size_failed_at < (unsigned long)HZ << size->failures)
		return false;
	if (size->generation != state->gens.latest)
		info->switch_lid = 0;
	info->port_lid = state->lid;
	size->query.effort.for_service = for_service;
	fact_ask(size);
	return true;
}

static void size_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	const struct ib_at_sa_info *info = container_of(query, struct ib_at_sa_info, size.query);
	union size_record *record = (void *)mad->data;

	mad->mad_hdr.method = IB_MGMT_METHOD_GET;
	mad->mad_hdr.attr_id =
		cpu_to_be16(info->switch_lid ? IB_SA_ATTR_SWITCH_REC : IB_SA_ATTR_LINK_REC);
	mad->sa_hdr.comp_mask = COMP_MASK_LID;
	record->lid = cpu_to_be16(info->switch_lid ?: info->port_lid);
}

/* The switch's LID or the highest one, whichever was asked for; 0 if the reply has none. */
static u16 size_read(const struct ib_at_sa_info *info, struct ib_at_sa_reply *reply)
{
	union size_record record;
	u16 lid;

	if (reply->reason || !reply->left)
		return 0;
	ib_at_sa_reply_read(reply, &record, sizeof(record));
	if (be16_to_cpu(record.lid) != (info->switch_lid ?: info->port_lid))
		return 0;
	lid = be16_to_cpu(info->switch_lid ? record.switch_info.linear_fdb_top :
					     record.link.to_lid);
	if (info->switch_lid && lid < max(info->switch_lid, info->port_lid))
		return 0;
	return lid < be16_to_cpu(IB_MULTICAST_LID_BASE) ? lid : 0;
}

static void size_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_sa_info *info = container_of(query, struct ib_at_sa_info, size.query);
	struct ib_at_sa_fact *size = &info->size;
	u16 lid;

	spin_lock_bh(&info->port->lock);
	if (info->stopped)
		goto unlock;
	lid = size_read(info, reply);
	if (lid && !info->switch_lid) {
		info->switch_lid = lid;
		fact_ask(size);
		goto unlock;
	}

	rcu_read_lock();
	if (lid) {
		fact_set(size, lid >> rcu_dereference(info->port->state)->lmc, reply->generation);
	} else {
		WRITE_ONCE(size->value, 0);
		WRITE_ONCE(size->asking, false);
		size->failures = min(size->failures + 1, SIZE_DOUBLINGS);
		info->size_failed_at = jiffies;
		info->switch_lid = 0;
	}
	info->size_ended(info->port);
	rcu_read_unlock();
unlock:
	spin_unlock_bh(&info->port->lock);
}

static void qos_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_sa_fill_class_port_info(mad);
}

/* An SA that will not say is taken to have QoS. */
static enum ib_at_qos_claim qos_read(struct ib_at_sa_reply *reply)
{
	struct ib_class_port_info info;

	if (reply->reason || !reply->left)
		return IB_AT_QOS_ON;
	ib_at_sa_reply_read(reply, &info, sizeof(info));
	return ib_get_cpi_capmask2(&info) & CAP_MASK2_QOS ? IB_AT_QOS_ON : IB_AT_QOS_OFF;
}

static void qos_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_sa_info *info = container_of(query, struct ib_at_sa_info, qos.query);
	bool lost = reply->reason == IB_AT_SA_SILENT;
	const struct ib_at_port_state *state;

	spin_lock_bh(&info->port->lock);
	if (info->stopped)
		goto unlock;
	if (lost && ++info->qos.failures < QOS_TRIES) {
		/* Once there is a value, the next request that needs a newer one asks again. */
		if (info->qos.value == IB_AT_QOS_UNKNOWN)
			fact_ask(&info->qos);
		else
			WRITE_ONCE(info->qos.asking, false);
		goto wake;
	}

	rcu_read_lock();
	state = rcu_dereference(info->port->state);
	fact_set(&info->qos, qos_read(reply), lost ? state->gens.latest : reply->generation);
	/* Only now, since a new SM announces itself before its SA answers anything. */
	if (info->size.generation != state->gens.latest && ib_at_may_use_tables(state))
		ib_at_info_ask_size(state, query->effort.for_service);
	rcu_read_unlock();
wake:
	ib_at_wake_up(&info->qos_waiters);
unlock:
	spin_unlock_bh(&info->port->lock);
}

/* It is sent once, so that qos_done() sees each loss. */
static void qos_ask(struct ib_at_sa_info *info, enum ib_at_sa_class class, bool for_service)
{
	struct ib_at_sa_effort effort = { class, .once = true, .for_service = for_service };
	struct ib_at_sa_fact *qos = &info->qos;

	lockdep_assert_held(&info->port->lock);

	if (info->stopped || (qos->asking && class >= qos->query.effort.class))
		return;
	ib_at_sa_set_effort(&qos->query, effort);
	if (!qos->asking)
		fact_ask(qos);
}

/* Have the QoS claim and then the size asked for, with nobody waiting. */
void ib_at_info_prefetch(const struct ib_at_port_state *state, bool for_service)
{
	struct ib_at_sa_info *info = state->port->info;

	if (!state->active || READ_ONCE(info->qos.asking))
		return;
	spin_lock_bh(&info->port->lock);
	qos_ask(info, IB_AT_SA_REFRESH, for_service);
	spin_unlock_bh(&info->port->lock);
}

/*
 * Under QoS, ask whether the SA still has it. This is called once the path for a service has
 * come, and not before: the answer can only save later queries, and on a slow SA it would delay
 * that path. Under the port's lock.
 */
void ib_at_info_recheck_qos(const struct ib_at_port_state *state, bool for_service)
{
	struct ib_at_sa_info *info = state->port->info;

	if (!ib_at_last_had_no_qos(info->port) && !ib_at_fact_is_young(&info->qos, state, 4))
		qos_ask(info, IB_AT_SA_REFRESH, for_service);
}

/* Returns false without memory. */
static bool qos_wait(struct ib_at_attempt *attempt, struct ib_at_sa_info *info)
{
	ib_at_uses_port(attempt, &info->port->requests);
	if (!ib_at_wait_in(attempt, &info->qos_waiters))
		return false;
	qos_ask(info, ib_at_sa_class_of(attempt->req), ib_at_has_fallback(attempt->req));
	return true;
}

/* An answer that came during the request counts for it, even if path_ttl_s is 0. */
static bool qos_is_current(const struct ib_at_attempt *attempt,
			   const struct ib_at_port_state *state)
{
	const struct ib_at_sa_fact *qos = &state->port->info->qos;

	return ib_at_fact_is_young(qos, state, 4) ||
	       (qos->generation == state->gens.latest &&
		time_in_range(qos->time, ib_at_started(attempt), jiffies));
}

/* For a question with a service ID or a class. Asks for the claim if that is due. */
enum ib_at_sharing ib_at_info_sharing(struct ib_at_attempt *attempt,
				      const struct ib_at_port_state *state)
{
	enum ib_at_sharing sharing = IB_AT_SHARING_YES;
	struct ib_at_sa_info *info = state->port->info;
	bool for_service = ib_at_has_fallback(attempt->req);
	struct ib_at_sa *sa = info->port->sa;

	if (ib_at_has_no_qos(state))
		return sharing;

	spin_lock_bh(&info->port->lock);
	if (!ib_at_last_had_no_qos(info->port)) {
		sharing = IB_AT_SHARING_NO;
	} else if (qos_is_current(attempt, state)) {
		if (time_before(info->qos.time, ib_at_started(attempt)))
			qos_ask(info, IB_AT_SA_REFRESH, for_service);
	} else if (ib_at_sa_silent_for(attempt, sa)) {
		sharing = IB_AT_SHARING_STALE;
		ib_at_sa_poll(sa);
	} else if (!attempt->pending || qos_wait(attempt, info)) {
		sharing = IB_AT_SHARING_AWAITED;
	} else {
		sharing = IB_AT_SHARING_NO;
	}
	spin_unlock_bh(&info->port->lock);
	return sharing;
}

/* As an SM event would. The values stay, for an outage and until they are replaced. */
void ib_at_info_expire(struct ib_at_sa_info *info)
{
	u32 former;

	rcu_read_lock();
	former = rcu_dereference(info->port->state)->gens.latest - 1;
	rcu_read_unlock();

	spin_lock_bh(&info->port->lock);
	WRITE_ONCE(info->qos.generation, former);
	WRITE_ONCE(info->size.generation, former);
	info->size.failures = 0;
	spin_unlock_bh(&info->port->lock);
}

static const struct ib_at_sa_query_ops qos_ops = {
	.fill = qos_fill,
	.done = qos_done,
	.record_size = sizeof(struct ib_class_port_info),
	.kind = IB_AT_SA_CLASS_INFO,
};

static const struct ib_at_sa_query_ops size_ops = {
	.fill = size_fill,
	.done = size_done,
	.record_size = sizeof(union size_record),
};

/* To be freed with kfree(), after ib_at_info_stop() and the end of the port's SA client. */
struct ib_at_sa_info *ib_at_info_create(struct ib_at_port *port,
					void (*size_ended)(struct ib_at_port *port))
{
	struct ib_at_sa_info *info = kzalloc(sizeof(*info), GFP_KERNEL);

	if (!info)
		return NULL;
	info->port = port;
	info->size_ended = size_ended;
	ib_at_wait_queue_init(&info->qos_waiters);
	ib_at_sa_query_init(&info->qos.query, port->sa, &qos_ops);
	ib_at_sa_query_init(&info->size.query, port->sa, &size_ops);
	info->size.query.effort =
		(struct ib_at_sa_effort){ IB_AT_SA_OPTIONAL, .max_gap_ms = IB_AT_GIVE_UP_MS };
	ib_at_info_expire(info);
	return info;
}

/* Once no request can find the port. Sleeps. */
void ib_at_info_stop(struct ib_at_sa_info *info)
{
	spin_lock_bh(&info->port->lock);
	info->stopped = true;
	spin_unlock_bh(&info->port->lock);
	ib_at_sa_cancel(&info->qos.query);
	ib_at_sa_cancel(&info->size.query);
	ib_at_wait_queue_close(&info->qos_waiters);
}

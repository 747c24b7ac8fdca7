/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_INFO_H
#define IB_AT_SA_INFO_H

#include "core/params.h"
#include "core/request.h"
#include "core/service_ids.h"
#include "sa/client.h"
#include "sa/path_record.h"

enum ib_at_qos_claim {
	IB_AT_QOS_UNKNOWN,
	IB_AT_QOS_ON,
	IB_AT_QOS_OFF,
};

/**
 * enum ib_at_finding - a way of answering that audits have found wrong for this SA
 * @IB_AT_FOUND_SHARING: a service's own path is not the one that it shared
 * @IB_AT_FOUND_TABLES: a table's record is not what a single query gives
 * @IB_AT_FOUND_SL_VARIES: one question gets different SLs in turn
 * @IB_AT_FINDINGS: their number
 */
enum ib_at_finding {
	IB_AT_FOUND_SHARING,
	IB_AT_FOUND_TABLES,
	IB_AT_FOUND_SL_VARIES,
	IB_AT_FINDINGS
};

/**
 * struct ib_at_sa_fact - one thing that the SA has said of itself or of its subnet
 * @query: asks for it; its memory lasts until the SA client has gone
 * @value: the latest answer, however old; 0 if there is none
 * @time: when that came
 * @generation: the port's generation when it was asked for; changed by a flush
 * @failures: how many tries since then got no answer
 * @asking: @query is submitted
 *
 * All but @failures are also read without the lock.
 */
struct ib_at_sa_fact {
	struct ib_at_sa_query query;
	unsigned int value;
	unsigned long time;
	u32 generation;
	u8 failures;
	bool asking;
};

/**
 * struct ib_at_sa_info - what a port knows of its SA; under the port's lock
 * @port: the port
 * @qos: an &enum ib_at_qos_claim
 * @qos_waiters: the requests that wait for @qos
 * @size: an upper bound of the subnet's ports
 * @size_ended: called under the lock when a try for @size has ended
 * @size_failed_at: when the latest such try failed
 * @port_lid: the port's LID, as @size is being asked for
 * @switch_lid: that of the switch at the other end of its link, or 0
 * @findings: a bit for each &enum ib_at_finding; also read without the lock
 * @stopped: nothing more is asked
 */
struct ib_at_sa_info {
	struct ib_at_port *port;
	struct ib_at_sa_fact qos;
	struct ib_at_wait_queue qos_waiters;
	struct ib_at_sa_fact size;
	void (*size_ended)(struct ib_at_port *port);
	unsigned long size_failed_at;
	u16 port_lid;
	u16 switch_lid;
	u8 findings;
	bool stopped;
};

/**
 * enum ib_at_sharing - may a question take the path that all services share?
 * @IB_AT_SHARING_NO: it is to be asked as it stands
 * @IB_AT_SHARING_YES: the SA has lately said that it has no QoS
 * @IB_AT_SHARING_STALE: it last said so, and is silent now
 * @IB_AT_SHARING_AWAITED: it last said so, and the request is woken when it has spoken again
 */
enum ib_at_sharing {
	IB_AT_SHARING_NO,
	IB_AT_SHARING_YES,
	IB_AT_SHARING_STALE,
	IB_AT_SHARING_AWAITED,
};

/* Is it from the present SM, and younger than so many quarters of path_ttl_s? */
static inline bool ib_at_fact_is_young(const struct ib_at_sa_fact *fact,
				       const struct ib_at_port_state *state, unsigned int quarters)
{
	return READ_ONCE(fact->generation) == state->gens.latest &&
	       jiffies - READ_ONCE(fact->time) <
		       READ_ONCE(ib_at_params.path_ttl_s) * (HZ * quarters / 4UL);
}

static inline bool ib_at_audits_found(const struct ib_at_port *port, enum ib_at_finding finding)
{
	return READ_ONCE(port->info->findings) & BIT(finding);
}

/* The claim is believed only until an audit has shown that it is false. */
static inline bool ib_at_last_had_no_qos(const struct ib_at_port *port)
{
	return READ_ONCE(port->info->qos.value) == IB_AT_QOS_OFF &&
	       !ib_at_audits_found(port, IB_AT_FOUND_SHARING);
}

/* Leave out a service ID that has no rule by qos_service_ids, and return true if so. Under RCU. */
static inline bool ib_at_share_unlisted(const struct ib_at_port *port,
					struct ib_at_path_options *options)
{
	const struct ib_at_service_ids *listed = rcu_dereference(ib_at_params.qos_service_ids);

	if (!listed || !(options->has & IB_AT_HAS_SERVICE_ID) ||
	    ib_at_audits_found(port, IB_AT_FOUND_SHARING) ||
	    ib_at_service_ids_have(listed, be64_to_cpu(options->service_id)))
		return false;
	ib_at_options_drop_service_id(options);
	return true;
}

/* The fields in which two answers to one question may differ though nothing has changed. */
static inline ib_sa_comp_mask ib_at_varying_fields(const struct ib_at_port *port)
{
	return ib_at_audits_found(port, IB_AT_FOUND_SL_VARIES) ? IB_SA_PATH_REC_SL : 0;
}

/* Has the SA said that it has no QoS, so lately that it need not be asked again yet? */
static inline bool ib_at_has_no_qos(const struct ib_at_port_state *state)
{
	/* In this order, which pairs with the barrier in fact_set(). */
	bool young = ib_at_fact_is_young(&state->port->info->qos, state, 3);

	smp_rmb(); /* see above */
	return young && ib_at_last_had_no_qos(state->port);
}

/* OpenSM logs an error for each port that a table leaves out, so only a full view will do. */
static inline bool ib_at_may_use_tables(const struct ib_at_port_state *state)
{
	const struct ib_at_pkey_entry *member = ib_at_port_find_pkey(state, IB_DEFAULT_PKEY_FULL);

	if (ib_at_audits_found(state->port, IB_AT_FOUND_TABLES) ||
	    ib_at_audits_found(state->port, IB_AT_FOUND_SL_VARIES))
		return false;
	return READ_ONCE(ib_at_params.path_batch) && member && member->pkey == IB_DEFAULT_PKEY_FULL;
}

enum ib_at_sharing ib_at_info_sharing(struct ib_at_attempt *attempt,
				      const struct ib_at_port_state *state);
void ib_at_info_prefetch(const struct ib_at_port_state *state, bool for_service);
void ib_at_info_recheck_qos(const struct ib_at_port_state *state, bool for_service);
bool ib_at_info_ask_size(const struct ib_at_port_state *state, bool for_service);
void ib_at_info_expire(struct ib_at_sa_info *info);

struct ib_at_sa_info *ib_at_info_create(struct ib_at_port *port,
					void (*size_ended)(struct ib_at_port *port));
void ib_at_info_stop(struct ib_at_sa_info *info);

#endif

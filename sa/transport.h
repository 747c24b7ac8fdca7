/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_TRANSPORT_H
#define IB_AT_SA_TRANSPORT_H

#include <linux/kref.h>

#include "host/port.h"
#include "sa/wire.h"

struct ib_at_sa_query;

/* Every SA answers the last two, so only silence after those can be an outage. */
enum ib_at_sa_kind {
	IB_AT_SA_OTHER,
	IB_AT_SA_PATH,
	IB_AT_SA_CLASS_INFO,
};

/**
 * struct ib_at_sa_query_ops - one kind of query
 * @fill: writes method, attribute, mask and data into a zeroed MAD, under the
 *	client's lock, for each send
 * @done: gets the reply, or %IB_AT_SA_SILENT when the sends have run out. It
 *	is called in process context with no lock held, at most once for each
 *	submission, and may still come after a cancel.
 * @release: frees the query, in any context, once the MAD layer has let go. NULL if its
 *	owner keeps it until the client has been destroyed.
 * @record_size: the size of one record of the attribute
 * @kind: an &enum ib_at_sa_kind
 */
struct ib_at_sa_query_ops {
	void (*fill)(struct ib_at_sa_query *query, struct ib_sa_mad *mad);
	void (*done)(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply);
	void (*release)(struct kref *ref);
	unsigned int record_size;
	u8 kind;
};

/**
 * enum ib_at_sa_class - who wants a query, the least patient first; each has a queue
 * @IB_AT_SA_URGENT: a ULP waits for a path. It needs a place in the window only in an outage.
 * @IB_AT_SA_CALLER: anybody else waits, or a ULP waits for something else
 * @IB_AT_SA_LEASE: the publisher
 * @IB_AT_SA_REFRESH: a cache, whose next hit would ask again
 * @IB_AT_SA_BACKGROUND: a background request, or nobody any more
 * @IB_AT_SA_OPTIONAL: an SA may take long over it or ignore it, and still be well. So it
 *	goes beside the window, is sent once, and is given up after its longest gap.
 * @IB_AT_SA_CLASSES: their number
 */
enum ib_at_sa_class {
	IB_AT_SA_URGENT,
	IB_AT_SA_CALLER,
	IB_AT_SA_LEASE,
	IB_AT_SA_REFRESH,
	IB_AT_SA_BACKGROUND,
	IB_AT_SA_OPTIONAL,
	IB_AT_SA_CLASSES
};

/**
 * struct ib_at_sa_effort - how much an answer is wanted
 * @class: an &enum ib_at_sa_class
 * @once: after its first send, only listen
 * @for_service: its sends count as a cost of the local service
 * @max_gap_ms: the longest wait before a resend; 0 for what suits its class
 * @resend_until: after this time in jiffies, only listen; 0 for no limit
 */
struct ib_at_sa_effort {
	u8 class;
	bool once;
	bool for_service;
	unsigned int max_gap_ms;
	unsigned long resend_until;
};

enum ib_at_sa_query_state {
	IB_AT_SA_IDLE,
	IB_AT_SA_QUEUED,
	/* It may be in the SA's queue. */
	IB_AT_SA_SENT,
	/* It waits for a set time: it was overtaken, met BUSY, is optional, or was postponed. */
	IB_AT_SA_TIMED,
};

/**
 * struct ib_at_sa_query - a question to the SA; its client's lock guards it
 * @ref: the owner, the client unless it is idle, and each MAD that is posted
 * @ops: its kind
 * @sa: its client
 * @node: in a queue, or among those that are sent
 * @timer: in %IB_AT_SA_TIMED, when it is due, in 64-bit jiffies
 * @window_node: in the window, or empty
 * @listeners: its posted MADs, oldest first
 * @effort: how much it is wanted
 * @sent_at: the time of its latest send
 * @seq: the number of its latest send among the port's; before that, of the port's latest
 *	when it was queued
 * @side_by_side: how many queries the SA owed a reply after its latest send; at least 1
 * @sends: how many since the port last changed
 * @losses: how many of those were lost beside an SA that answers others
 * @state: an &enum ib_at_sa_query_state
 * @cancelled: its owner has left, but what was sent still loads the SA
 * @busy: the SA has said "later"
 */
struct ib_at_sa_query {
	struct kref ref;
	const struct ib_at_sa_query_ops *ops;
	struct ib_at_sa *sa;
	struct list_head node;
	struct timerqueue_node timer;
	struct list_head window_node;
	struct list_head listeners;
	struct ib_at_sa_effort effort;
	ktime_t sent_at;
	u64 seq;
	unsigned int side_by_side;
	unsigned int sends;
	unsigned int losses;
	u8 state;
	bool cancelled;
	bool busy;
};

/**
 * struct ib_at_sa_listener - a posted MAD, which hears the reply to its transaction ID
 * @node: in its transport's list; empty once its reply no longer counts
 * @query_node: in its query's list, until then
 * @buf: the MAD
 * @query: what it asks
 * @sm: where it went
 * @sent_at: when
 * @seq: its query's number at that time
 * @untimed: its reply tells no round trip: a later send took its ID, or an outage began
 * @failed: ends it, if it got no reply
 */
struct ib_at_sa_listener {
	struct list_head node;
	struct list_head query_node;
	struct ib_mad_send_buf *buf;
	struct ib_at_sa_query *query;
	struct ib_at_sm *sm;
	ktime_t sent_at;
	u64 seq;
	bool untimed;
	struct work_struct failed;
};

/**
 * struct ib_at_sa_transport - one port's MADs to the SA
 * @agent: our own MAD agent, which hears only replies
 * @replied: called in process context for each reply, without @lock
 * @lock: the client's lock; guards all below
 * @sm: NULL while the port is down or changing
 * @listeners: oldest first
 * @listening: their number
 * @last_tid: the latest transaction ID
 */
struct ib_at_sa_transport {
	struct ib_mad_agent *agent;
	void (*replied)(struct ib_at_sa_listener *listener, struct ib_at_sa_reply *reply);
	spinlock_t lock;	/* taken with softirqs off */
	struct ib_at_sm *sm;
	struct list_head listeners;
	unsigned int listening;
	u32 last_tid;
};

static inline bool ib_at_sa_always_answers(const struct ib_at_sa_query *query)
{
	return query->ops->kind != IB_AT_SA_OTHER;
}

/* The owner cancels the query first, unless it is done. */
static inline void ib_at_sa_query_put(struct ib_at_sa_query *query)
{
	kref_put(&query->ref, query->ops->release);
}

struct ib_at_sm *ib_at_sm_create(struct ib_at_sa_transport *transport,
				 const struct ib_at_port_state *state);
void ib_at_sm_put(struct ib_at_sm *sm);

void ib_at_transport_send(struct ib_at_sa_transport *transport, struct ib_at_sa_query *query,
			  bool spare_slots);
bool ib_at_transport_trim(struct ib_at_sa_transport *transport, unsigned int keep);
bool ib_at_transport_unlink(struct ib_at_sa_transport *transport,
			    struct ib_at_sa_listener *listener);
void ib_at_transport_cancel(struct ib_at_sa_transport *transport,
			    const struct ib_at_sa_query *query);
int ib_at_transport_init(struct ib_at_sa_transport *transport, struct ib_at_port *port,
			 void (*replied)(struct ib_at_sa_listener *listener,
					 struct ib_at_sa_reply *reply));
void ib_at_transport_destroy(struct ib_at_sa_transport *transport);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_CLIENT_H
#define IB_AT_SA_CLIENT_H

#include <linux/kref.h>

#include "host/port.h"
#include "sa/wire.h"

/* Earlier sends that can still be answered. */
#define IB_AT_SA_POSTED	4
#define IB_AT_SA_FIRST_GAP_MS	300

struct ib_at_sa_query;

/**
 * struct ib_at_sa_query_ops - one kind of query
 * @fill: writes method, attribute, mask and data into a zeroed MAD, under the
 *	client's lock, for each send
 * @done: gets the reply, or %IB_AT_SA_SILENT when the sends have run out. It
 *	is called in process context with no lock held, at most once for each
 *	submission, and may still come after a cancel.
 * @release: frees the query, in any context, once the MAD layer has let go
 * @record_size: the size of one record of the attribute
 * @first_gap_ms: how long to wait after the first send
 */
struct ib_at_sa_query_ops {
	void (*fill)(struct ib_at_sa_query *query, struct ib_sa_mad *mad);
	void (*done)(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply);
	void (*release)(struct kref *ref);
	unsigned int record_size;
	unsigned int first_gap_ms;
};

enum ib_at_sa_query_state {
	IB_AT_SA_IDLE,
	IB_AT_SA_QUEUED,
	IB_AT_SA_SENT,
	/* Cancelled, but in the window until its reply or its time comes. */
	IB_AT_SA_ABANDONED,
};

/**
 * struct ib_at_sa_query - a question to the SA; its client's lock guards it
 * @ref: the owner, each send that the MAD layer has, and the window once abandoned
 * @ops: its kind
 * @sa: its client
 * @node: in a queue, or in the window
 * @posted: the sends whose replies count
 * @resend_at: when the latest is given up
 * @sends: how many since the port last changed
 * @max_sends: when to stop; 0 for never
 * @state: an &enum ib_at_sa_query_state
 * @urgent: a caller is waiting
 * @busy: the SA has said "later"
 */
struct ib_at_sa_query {
	struct kref ref;
	const struct ib_at_sa_query_ops *ops;
	struct ib_at_sa *sa;
	struct list_head node;
	struct ib_mad_send_buf *posted[IB_AT_SA_POSTED];
	unsigned long resend_at;
	unsigned int sends;
	u8 max_sends;
	u8 state;
	bool urgent;
	bool busy;
};

static inline void ib_at_sa_query_init(struct ib_at_sa_query *query, struct ib_at_sa *sa,
				       const struct ib_at_sa_query_ops *ops)
{
	*query = (struct ib_at_sa_query){ .ops = ops, .sa = sa };
	kref_init(&query->ref);
}

/* The owner cancels the query first, unless it is done. */
static inline void ib_at_sa_query_put(struct ib_at_sa_query *query)
{
	kref_put(&query->ref, query->ops->release);
}

bool ib_at_sa_submit(struct ib_at_sa_query *query);
void ib_at_sa_set_effort(struct ib_at_sa_query *query, bool urgent, u8 max_sends);
bool ib_at_sa_unqueue(struct ib_at_sa_query *query);
void ib_at_sa_cancel(struct ib_at_sa_query *query);

unsigned long ib_at_sa_silence(const struct ib_at_sa *sa);
void ib_at_sa_window_changed(struct ib_at_sa *sa);
void ib_at_sa_pause(struct ib_at_sa *sa);
bool ib_at_sa_resume(struct ib_at_sa *sa, const struct ib_at_port_state *state);
struct ib_at_sa *ib_at_sa_create(struct ib_at_port *port);
void ib_at_sa_destroy(struct ib_at_sa *sa);

#endif

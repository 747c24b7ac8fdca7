/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_SHARED_QUERY_H
#define IB_AT_SA_SHARED_QUERY_H

#include "core/request.h"
#include "sa/cache.h"
#include "sa/client.h"

/* For so long a request that has a fallback lets its lost query be resent. */
#define IB_AT_HAND_BACK_AFTER IB_AT_OUTAGE_AFTER

struct ib_at_shared_query;

/**
 * struct ib_at_shared_query_ops - one kind of shared query
 * @sa: its done function ends in ib_at_shared_query_done()
 * @parse: makes an entry of a reply, which lasts until the query is released. Returns NULL
 *	without memory, or having set the reply's reason.
 * @ended: under the port's lock; unlinks the query, and caches its answer if it has one
 * @key_size: of the key by which a request finds the query again
 */
struct ib_at_shared_query_ops {
	struct ib_at_sa_query_ops sa;
	struct ib_at_entry *(*parse)(struct ib_at_shared_query *shared,
				     struct ib_at_sa_reply *reply);
	void (*ended)(struct ib_at_shared_query *shared);
	size_t key_size;
};

/**
 * struct ib_at_shared_query - one query that any number of requests wait for
 * @query: referenced until the shared query ends, and by each waiter
 * @ops: its kind
 * @port: its port, which is there until it has ended and its waiters have left
 * @key: what is asked
 * @sgid: the local GID
 * @gid_index: its place in the port's table
 * @waiters: the requests' waiters
 * @node: in its port's list, until it ends
 * @waiter_counts: the waiters that have not been released, by &enum ib_at_sa_class
 * @resend_until: as in &struct ib_at_sa_effort
 * @refresh: a cache entry wants it, even with no waiter
 * @trusted: it is, or was, wanted by more than background requests
 * @for_service: it is, or was, wanted by the local service
 * @ended: it is over. With no answer and no reason, ask again.
 * @reason: why it failed
 * @sa_status: the MAD's status
 * @answer: what the SA said
 *
 * The port's lock guards all from @node on. The outcome does not change after @ended.
 */
struct ib_at_shared_query {
	struct ib_at_sa_query query;
	const struct ib_at_shared_query_ops *ops;
	struct ib_at_port *port;
	const void *key;
	union ib_gid sgid;
	u8 gid_index;
	struct ib_at_wait_queue waiters;
	struct list_head node;
	unsigned int waiter_counts[IB_AT_SA_OPTIONAL];
	unsigned long resend_until;
	bool refresh;
	bool trusted;
	bool for_service;
	bool ended;
	u8 reason;
	u16 sa_status;
	const struct ib_at_entry *answer;
};

static inline struct ib_at_shared_query *ib_at_shared_query_of(struct ib_at_sa_query *query)
{
	return container_of(query, struct ib_at_shared_query, query);
}

/* How urgent a path query is that this request waits for. */
static inline enum ib_at_sa_class ib_at_sa_class_of(const struct ib_at_req *req)
{
	if (ib_at_in_background(req))
		return IB_AT_SA_BACKGROUND;
	return req->flags & IB_AT_REQ_PACED ? IB_AT_SA_CALLER : IB_AT_SA_URGENT;
}

/* These are under the port's lock. */
void ib_at_shared_query_init(struct ib_at_shared_query *shared,
			     const struct ib_at_shared_query_ops *ops, struct ib_at_port *port,
			     const void *key, const struct ib_at_endpoint *local);
void ib_at_shared_query_make_refresh(struct ib_at_shared_query *shared);
bool ib_at_shared_query_join(struct ib_at_attempt *attempt, struct ib_at_shared_query *shared);
struct ib_at_shared_query *ib_at_shared_query_joined(struct ib_at_attempt *attempt,
						     const struct ib_at_port_state *state,
						     const struct ib_at_shared_query_ops *ops,
						     const void *key);
void ib_at_shared_query_answer(struct ib_at_shared_query *shared, const struct ib_at_entry *answer);
void ib_at_shared_query_end_if_unwanted(struct ib_at_shared_query *shared);
int ib_at_shared_query_status(struct ib_at_attempt *attempt,
			      const struct ib_at_shared_query *shared);

bool ib_at_shared_query_has_joined(struct ib_at_attempt *attempt, const struct ib_at_port *port,
				   const struct ib_at_shared_query_ops *ops, const void *key);
void ib_at_shared_query_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply);
void ib_at_shared_query_resubmit(struct ib_at_shared_query *shared);
void ib_at_shared_queries_restart(struct ib_at_port *port);
bool ib_at_sa_silent_for(struct ib_at_attempt *attempt, const struct ib_at_sa *sa);

#endif

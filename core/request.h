/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_REQUEST_H
#define IB_AT_REQUEST_H

#include "core/failures.h"
#include "core/stats.h"
#include "core/wait.h"

/* In ib_at_req.state: one bit, and above it the number of ib_at_cancel() calls. */
#define IB_AT_REQ_BUSY		1
#define IB_AT_REQ_CANCELLER	2

/*
 * In ib_at_req.flags, for the local service: the asker has another way to the SA. It
 * would rather fail at once than wait in vain, or take a path that is not confirmed.
 */
#define IB_AT_REQ_FALLBACK	BIT(31)
/* Likewise: the asker is IPoIB or SRP. */
#define IB_AT_REQ_ONE_WAY	BIT(30)
/* For netlink: take no ATS answer from the cache. */
#define IB_AT_REQ_FRESH		BIT(29)
/* For netlink and watches: no connection waits, so even path queries go by sa_window. */
#define IB_AT_REQ_PACED		BIT(28)
/* For watches: it has a &struct ib_at_standing, in place of a callback of its own. */
#define IB_AT_REQ_STANDING	BIT(27)
/* For local_service=observe: nobody gets the answer, and no peer may notice the request. */
#define IB_AT_REQ_OBSERVED	BIT(26)
/* The next is IB_AT_REQ_TESTING, in core/failures.h. */

struct ib_at_attempt;

/**
 * struct ib_at_req_desc - what a request is to do
 * @resolve: tries to answer from what is known now. It runs under RCU, never
 *	sleeps, and starts from the top each time, so an answer never mixes two
 *	states of the host. Returns 0, ib_at_fail() or ib_at_defer().
 * @find_addr: optional; for a failure that names a GID, finds the peer's IP address
 * @net: the namespace
 * @args: arguments, copied if the request has to wait
 * @args_size: their size
 * @opts: path options or NULL, copied likewise
 * @result: the caller's memory
 * @timeout_ms: the deadline, or 0
 */
struct ib_at_req_desc {
	int (*resolve)(struct ib_at_attempt *attempt);
	void (*find_addr)(const struct ib_at_attempt *attempt, struct in6_addr *addr);
	struct net *net;
	const void *args;
	size_t args_size;
	const struct ib_at_path_opts *opts;
	void *result;
	u32 timeout_ms;
};

/**
 * struct ib_at_attempt - one try at an answer
 * @desc: what is asked
 * @req: who asks
 * @pending: the waiting request. NULL on the first try, which can add no waiter:
 *	if that must wait, a second follows at once.
 * @dev: the interface that a failure would name
 * @peer: the IP address or GID that a failure would name
 * @wake_at: when to try again unprompted; valid with @pending
 * @stage: the stage that a failure would name
 * @expired: this is the last try
 * @no_memory: nothing can be waited for, so an answer that is stale or unconfirmed will do
 */
struct ib_at_attempt {
	const struct ib_at_req_desc *desc;
	struct ib_at_req *req;
	struct ib_at_pending *pending;
	const struct net_device *dev;
	struct in6_addr peer;
	unsigned long wake_at;
	u8 stage;
	bool expired;
	bool no_memory;
};

/**
 * struct ib_at_waiter - a pending request's place in the queue of what it waits for
 * @entry: in that queue, unless it only keeps something for the request
 * @node: in its request's list
 * @release: frees it, once it has left the queue
 * @wanted: set by an attempt that still needs it; the others are released
 */
struct ib_at_waiter {
	struct ib_at_wait_entry entry;
	struct list_head node;
	void (*release)(struct ib_at_waiter *waiter);
	bool wanted;
};

/**
 * struct ib_at_standing - the head of what a request with no deadline keeps
 * @report: takes the place of the callback. The request is idle again, as for one.
 *
 * It is from kmalloc(), and is freed when the request has ended.
 */
struct ib_at_standing {
	void (*report)(struct ib_at_standing *standing, int status);
};

/* Our part of a namespace is the wait queue of the requests that are pending there. */
extern unsigned int ib_at_net_id;

void ib_at_attempt_failed(const struct ib_at_attempt *attempt);
int ib_at_submit_refuse(struct ib_at_req *req, const struct ib_at_req_desc *desc, int state);
int ib_at_submit_slowly(struct ib_at_req *req, const struct ib_at_req_desc *desc, int ret);

static inline void ib_at_req_set_idle(struct ib_at_req *req)
{
	atomic_fetch_sub_release(IB_AT_REQ_BUSY, &req->state);
}

static inline int ib_at_run_attempt(int (*run)(struct ib_at_attempt *attempt),
				    struct ib_at_attempt *attempt)
{
	int ret;

	rcu_read_lock();
	ret = run(attempt);
	if (likely(!ret))
		attempt->req->error.reason = IB_AT_OK;
	else if (ret != -EINPROGRESS)
		ib_at_attempt_failed(attempt);
	rcu_read_unlock();
	return ret;
}

/* Inline, so that a warm hit calls its attempt directly. */
static __always_inline int ib_at_submit(struct ib_at_req *req, const struct ib_at_req_desc *desc)
{
	int (*run)(struct ib_at_attempt *attempt) = desc->resolve;
	struct ib_at_attempt attempt = { .desc = desc, .req = req };
	int ret, state;

	ib_at_stat_inc(IB_AT_STAT_REQUESTS);
	state = atomic_cmpxchg_acquire(&req->state, 0, IB_AT_REQ_BUSY);
	if (unlikely(state || !desc->net || desc->timeout_ms > IB_AT_MAX_TIMEOUT_MS ||
		     READ_ONCE(req->client->dead)))
		return ib_at_submit_refuse(req, desc, state);

	ret = ib_at_run_attempt(run, &attempt);
	if (unlikely(ret == -EINPROGRESS || (!ret && req->flags & IB_AT_REQ_ALWAYS_CALLBACK)))
		return ib_at_submit_slowly(req, desc, ret);
	ib_at_req_set_idle(req);
	return ret;
}

static inline bool ib_at_in_background(const struct ib_at_req *req)
{
	return req->flags & IB_AT_REQ_BACKGROUND;
}

static inline bool ib_at_has_fallback(const struct ib_at_req *req)
{
	return req->flags & IB_AT_REQ_FALLBACK;
}

static inline bool ib_at_is_one_way(const struct ib_at_req *req)
{
	return req->flags & IB_AT_REQ_ONE_WAY;
}

/* Would the stock kernel have sent a query for this? Not for ibat, a watch or a prefetch. */
static inline bool ib_at_is_for_connection(const struct ib_at_req *req)
{
	return ib_at_has_fallback(req) || !(req->flags & (IB_AT_REQ_BACKGROUND | IB_AT_REQ_PACED));
}

static inline u32 ib_at_timeout_ms(const struct ib_at_req_desc *desc)
{
	return desc->timeout_ms ?: IB_AT_DEFAULT_TIMEOUT_MS;
}

int ib_at_submit_standing(struct ib_at_req *req, const struct ib_at_req_desc *desc,
			  struct ib_at_standing *standing);
void ib_at_start_over(struct ib_at_attempt *attempt, unsigned long time);
int ib_at_fail(struct ib_at_attempt *attempt, enum ib_at_reason reason);
int ib_at_defer(struct ib_at_attempt *attempt, enum ib_at_reason if_expired);
bool ib_at_reached(struct ib_at_attempt *attempt, unsigned long time);
unsigned long ib_at_started(const struct ib_at_attempt *attempt);
unsigned long ib_at_waited(const struct ib_at_attempt *attempt);

void ib_at_waiter_add(struct ib_at_attempt *attempt, struct ib_at_waiter *waiter,
		      struct ib_at_wait_queue *queue, void (*release)(struct ib_at_waiter *waiter));
struct ib_at_waiter *ib_at_waiter_next(struct ib_at_attempt *attempt, struct ib_at_waiter *prev,
				       void (*release)(struct ib_at_waiter *waiter));
bool ib_at_wait_in(struct ib_at_attempt *attempt, struct ib_at_wait_queue *queue);
void ib_at_uses_port(struct ib_at_attempt *attempt, struct ib_at_wait_queue *port_queue);

void ib_at_requests_wake(const struct net *net);
void ib_at_requests_end(const struct net *net);

int ib_at_requests_init(void);
void ib_at_requests_exit(void);

#endif

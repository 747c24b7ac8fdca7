// SPDX-License-Identifier: GPL-2.0
/*
 * A request's life: wait, deadline, complete once, cancel.
 *
 * The caller owns struct ib_at_req and may free it once it is idle. All that a
 * timer or an event can reach is therefore in struct ib_at_pending, which is
 * ours. The two are tied and untied under a lock that is part of neither.
 */

#include <linux/hash.h>
#include <linux/slab.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "core/error.h"
#include "core/request.h"
#include "core/workqueues.h"

/* Enough that the CPUs of a large host seldom meet on one. */
#define REQ_LOCK_BITS	8

/**
 * struct ib_at_pending - a request that waits
 * @sleeper: runs an attempt, when woken or when its time comes
 * @lock: the request's lock; guards all from @req to @port_queue
 * @req: NULL once the request has ended
 * @waiters: its &struct ib_at_waiter
 * @in_net: in its namespace's queue
 * @on_port: in the queue of the port that its waiters belong to
 * @port_queue: where the present attempt wants @on_port
 * @started: when it was submitted
 * @deadline: when it fails
 * @desc: what is asked, pointing into @opts and @args
 * @opts: the caller's path options
 * @args: the caller's arguments
 */
struct ib_at_pending {
	struct ib_at_sleeper sleeper;
	spinlock_t *lock;	/* one of req_locks */
	struct ib_at_req *req;
	struct list_head waiters;
	struct ib_at_wait_entry in_net;
	struct ib_at_wait_entry on_port;
	struct ib_at_wait_queue *port_queue;
	unsigned long started;
	unsigned long deadline;
	struct ib_at_req_desc desc;
	struct ib_at_path_opts opts;
	u64 args[];
};

/* Each guards the pending state, node and status of the requests that hash to it. */
static spinlock_t req_locks[1 << REQ_LOCK_BITS];

unsigned int ib_at_net_id;

static spinlock_t *req_lock(const struct ib_at_req *req)
{
	return &req_locks[hash_ptr(req, REQ_LOCK_BITS)];
}

static struct ib_at_wait_queue *net_queue(const struct net *net)
{
	return net_generic(net, ib_at_net_id);
}

static void client_put(struct ib_at_client *client)
{
	if (refcount_dec_and_test(&client->users))
		complete(&client->unused);
}

static bool has_callback(const struct ib_at_req *req)
{
	return req->done || req->flags & IB_AT_REQ_STANDING;
}

/* The counters are for look-ups. A watch would be pending for ever. */
static void count_request(const struct ib_at_req *req, enum ib_at_stat stat, long change)
{
	if (!(req->flags & IB_AT_REQ_STANDING))
		ib_at_stat_add(stat, change);
}

/* Make the request one that its client must cancel or wait for. */
static enum ib_at_reason req_enlist(struct ib_at_req *req)
{
	struct ib_at_client *client = req->client;
	enum ib_at_reason reason = IB_AT_OK;

	lockdep_assert_held(req_lock(req));

	spin_lock(&client->lock);
	if (client->dead || atomic_read(&req->state) != IB_AT_REQ_BUSY) {
		reason = IB_AT_CANCELLED;
	} else if (refcount_read(&client->users) > IB_AT_MAX_PENDING) {
		reason = IB_AT_TOO_MANY;
	} else {
		refcount_inc(&client->users);
		list_add_tail(&req->node, &client->requests);
	}
	spin_unlock(&client->lock);

	if (!has_callback(req))
		reinit_completion(&req->completion);
	return reason;
}

static void req_delist(struct ib_at_req *req)
{
	lockdep_assert_held(req_lock(req));

	spin_lock(&req->client->lock);
	list_del_init(&req->node);
	spin_unlock(&req->client->lock);
}

/* End an enlisted request with no callback. It may be freed from here on. */
static void req_end(struct ib_at_req *req, int status)
{
	struct ib_at_client *client = req->client;
	bool waited_for = !has_callback(req);

	kfree(req->standing);
	req->standing = NULL;
	req->status = status;
	req_delist(req);
	ib_at_req_set_idle(req);
	if (waited_for)
		complete(&req->completion);
	client_put(client);
}

static void req_callback(struct work_struct *work)
{
	struct ib_at_req *req = container_of(work, struct ib_at_req, work);
	struct ib_at_client *client = req->client;
	spinlock_t *lock = req_lock(req);
	ib_at_done_fn done = req->done;
	struct ib_at_standing *standing = NULL;
	int status;

	spin_lock_bh(lock);
	swap(standing, req->standing);
	status = req->status;
	req_delist(req);
	ib_at_req_set_idle(req);
	spin_unlock_bh(lock);

	if (standing)
		standing->report(standing, status);
	else
		done(req, status);
	kfree(standing);
	client_put(client);
}

static void req_complete(struct ib_at_req *req, int status)
{
	if (has_callback(req)) {
		req->status = status;
		queue_work(ib_at_callback_wq, &req->work);
	} else {
		req_end(req, status);
	}
}

static void pending_put(struct ib_at_pending *pending)
{
	if (refcount_dec_and_test(&pending->sleeper.ref))
		kfree(pending);
}

static void pending_release_waiters(struct ib_at_pending *pending, bool all)
{
	struct ib_at_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &pending->waiters, node) {
		if (waiter->wanted && !all) {
			waiter->wanted = false;
			continue;
		}
		list_del(&waiter->node);
		ib_at_wait_leave(&waiter->entry);
		waiter->release(waiter);
	}
}

/* Afterwards nothing wakes the pending request, and only a run that was due keeps it. */
static void pending_detach(struct ib_at_pending *pending)
{
	lockdep_assert_held(pending->lock);

	/* The port and the namespace stay until it has left their queues. */
	pending_release_waiters(pending, true);
	ib_at_wait_leave(&pending->on_port);
	ib_at_wait_leave(&pending->in_net);
	ib_at_sleeper_clear_timer(&pending->sleeper);

	count_request(pending->req, IB_AT_STAT_PENDING, -1);
	pending->req->pending = NULL;
	pending->req = NULL;
	pending_put(pending);
}

/* Fail for a reason that no attempt gave. */
static int req_refuse(struct ib_at_req *req, const struct ib_at_req_desc *desc,
		      enum ib_at_reason reason)
{
	int ret = ib_at_error_set(&req->error, IB_AT_STAGE_REQUEST, reason, NULL);

	ib_at_failure_record(desc->net, NULL, req);
	return ret;
}

/* A storage ULP may be reconnecting in order to free memory. */
static int resolve_without_memory(struct ib_at_attempt *attempt)
{
	int ret;

	*attempt = (struct ib_at_attempt){
		.desc = attempt->desc,
		.req = attempt->req,
		.no_memory = true,
	};
	ret = attempt->desc->resolve(attempt);
	return ret == -EINPROGRESS ? ib_at_fail(attempt, IB_AT_NO_MEMORY) : ret;
}

static int pending_resolve(struct ib_at_attempt *attempt)
{
	struct ib_at_pending *pending = attempt->pending;
	int ret;

	pending->port_queue = NULL;
	ret = pending->desc.resolve(attempt);
	if (ret != -EINPROGRESS)
		return ret == -ENOMEM ? resolve_without_memory(attempt) : ret;

	/* Still under RCU, so that a change of the port finds the request in its queue. */
	pending_release_waiters(pending, false);
	if (pending->port_queue != pending->on_port.queue) {
		ib_at_wait_leave(&pending->on_port);
		if (pending->port_queue)
			ib_at_wait_enter(&pending->on_port, &pending->sleeper, pending->port_queue);
	}
	return ret;
}

/* Unless this returns -EINPROGRESS, the pending request is detached. */
static int pending_retry(struct ib_at_pending *pending)
{
	struct ib_at_attempt attempt = {
		.desc = &pending->desc,
		.req = pending->req,
		.pending = pending,
		.wake_at = pending->deadline,
		.expired = time_after_eq(jiffies, pending->deadline),
	};
	int ret;

	lockdep_assert_held(pending->lock);

	if (READ_ONCE(pending->in_net.queue->closed))
		ret = req_refuse(pending->req, &pending->desc, IB_AT_NAMESPACE_GONE);
	else
		ret = ib_at_run_attempt(pending_resolve, &attempt);
	if (ret == -EINPROGRESS)
		ib_at_sleeper_set_timer(&pending->sleeper, attempt.wake_at);
	else
		pending_detach(pending);
	return ret;
}

static void pending_work(struct work_struct *work)
{
	struct ib_at_pending *pending = container_of(work, struct ib_at_pending, sleeper.work);
	struct ib_at_waiter *waiter;
	struct ib_at_req *req;

	spin_lock_bh(pending->lock);
	req = pending->req;
	if (req) {
		int ret;

		ib_at_wait_relay(&pending->in_net);
		ib_at_wait_relay(&pending->on_port);
		list_for_each_entry(waiter, &pending->waiters, node)
			ib_at_wait_relay(&waiter->entry);
		ret = pending_retry(pending);
		if (ret != -EINPROGRESS)
			req_complete(req, ret);
	}
	spin_unlock_bh(pending->lock);
	pending_put(pending);
}

/* The first jiffy may be all but over, so it does not count. */
static void pending_start_clock(struct ib_at_pending *pending, unsigned long time)
{
	pending->started = time;
	pending->deadline = time + 1 + msecs_to_jiffies(ib_at_timeout_ms(&pending->desc));
}

static struct ib_at_pending *pending_alloc(struct ib_at_req *req, const struct ib_at_req_desc *desc)
{
	struct ib_at_pending *pending =
		kmalloc(sizeof(*pending) + desc->args_size, GFP_ATOMIC | __GFP_NOWARN);

	if (!pending)
		return NULL;

	ib_at_sleeper_init(&pending->sleeper, pending_work);
	INIT_LIST_HEAD(&pending->waiters);
	pending->lock = req_lock(req);
	pending->req = req;
	pending->on_port.queue = NULL;
	pending->desc = *desc;
	pending_start_clock(pending, jiffies);
	pending->desc.args = memcpy(pending->args, desc->args, desc->args_size);
	if (desc->opts) {
		pending->opts = *desc->opts;
		pending->desc.opts = &pending->opts;
	}
	return pending;
}

/* Returns false, having freed it, if the namespace is dying. */
static bool pending_attach(struct ib_at_pending *pending)
{
	if (!ib_at_wait_enter(&pending->in_net, &pending->sleeper, net_queue(pending->desc.net))) {
		kfree(pending);
		return false;
	}
	pending->req->pending = pending;
	count_request(pending->req, IB_AT_STAT_PENDING, 1);
	return true;
}

/* Returns the first attempt's result, with the pending request attached only if it waits. */
static int pending_start(struct ib_at_req *req, const struct ib_at_req_desc *desc)
{
	struct ib_at_pending *pending = pending_alloc(req, desc);

	if (!pending)
		return ib_at_run_attempt(resolve_without_memory,
					 &(struct ib_at_attempt){ .desc = desc, .req = req });

	if (!pending_attach(pending))
		return req_refuse(req, desc, IB_AT_NAMESPACE_GONE);
	return pending_retry(pending);
}

/* The first try, which gave @ret, must wait or be reported by callback. */
int ib_at_submit_slowly(struct ib_at_req *req, const struct ib_at_req_desc *desc, int ret)
{
	spinlock_t *lock = req_lock(req);
	enum ib_at_reason reason;

	spin_lock_bh(lock);
	reason = req_enlist(req);
	if (reason) {
		ret = req_refuse(req, desc, reason);
		ib_at_req_set_idle(req);
		goto unlock;
	}

	if (ret)
		ret = pending_start(req, desc);
	if (!ret && req->flags & IB_AT_REQ_ALWAYS_CALLBACK) {
		req_complete(req, 0);
		ret = -EINPROGRESS;
	} else if (ret != -EINPROGRESS) {
		req_end(req, ret);
	}
unlock:
	spin_unlock_bh(lock);
	return ret;
}

/*
 * Start a request whose attempts call ib_at_start_over() until one has something to report.
 * The first is in the next jiffy, or a report that starts the request again could spin.
 * Returns 0 or an errno. @standing is taken over in any case.
 */
int ib_at_submit_standing(struct ib_at_req *req, const struct ib_at_req_desc *desc,
			  struct ib_at_standing *standing)
{
	int state = atomic_cmpxchg_acquire(&req->state, 0, IB_AT_REQ_BUSY);
	spinlock_t *lock = req_lock(req);
	struct ib_at_pending *pending;
	enum ib_at_reason reason;

	if (state) {
		kfree(standing);
		return state & IB_AT_REQ_BUSY ? -EBUSY : -ECANCELED;
	}

	spin_lock_bh(lock);
	reason = req_enlist(req);
	if (reason) {
		kfree(standing);
		ib_at_req_set_idle(req);
		goto unlock;
	}
	req->standing = standing;
	pending = pending_alloc(req, desc);
	if (pending && pending_attach(pending)) {
		ib_at_sleeper_set_timer(&pending->sleeper, jiffies + 1);
		goto unlock;
	}
	reason = pending ? IB_AT_NAMESPACE_GONE : IB_AT_NO_MEMORY;
	req_end(req, ib_at_reason_errno(reason));
unlock:
	spin_unlock_bh(lock);
	return ib_at_reason_errno(reason);
}

/* Go on as a request that is submitted at @time, and that has wanted no waiter yet. */
void ib_at_start_over(struct ib_at_attempt *attempt, unsigned long time)
{
	struct ib_at_pending *pending = attempt->pending;
	struct ib_at_waiter *waiter;

	list_for_each_entry(waiter, &pending->waiters, node)
		waiter->wanted = false;
	pending_start_clock(pending, time);
	attempt->wake_at = pending->deadline;
	attempt->expired = false;
}

/* Why a request cannot even be tried. @state is what claiming it found. */
int ib_at_submit_refuse(struct ib_at_req *req, const struct ib_at_req_desc *desc, int state)
{
	enum ib_at_reason reason = IB_AT_CANCELLED;
	int ret;

	if (state & IB_AT_REQ_BUSY)
		return -EBUSY;
	if (state)
		return ib_at_error_set(&req->error, IB_AT_STAGE_REQUEST, reason, NULL);

	if (!desc->net)
		reason = IB_AT_BAD_ARGUMENT;
	else if (desc->timeout_ms > IB_AT_MAX_TIMEOUT_MS)
		reason = IB_AT_BAD_TIMEOUT;
	ret = req_refuse(req, desc, reason);
	ib_at_req_set_idle(req);
	return ret;
}

int ib_at_fail(struct ib_at_attempt *attempt, enum ib_at_reason reason)
{
	return ib_at_error_set(&attempt->req->error, attempt->stage, reason, attempt->dev);
}

/* rdma_cm's service ID is its port space, followed by the port. */
static u16 tcp_port_of(const struct ib_at_path_opts *opts)
{
	u64 id = opts && opts->flags & IB_AT_HAS_SERVICE_ID ? be64_to_cpu(opts->service_id) : 0;

	return id >> 16 == RDMA_PS_TCP ? id & U16_MAX : 0;
}

void ib_at_attempt_failed(const struct ib_at_attempt *attempt)
{
	const struct ib_at_req_desc *desc = attempt->desc;
	struct ib_at_failure about = { .peer = attempt->peer, .tcp_port = tcp_port_of(desc->opts) };

	if (desc->find_addr)
		desc->find_addr(attempt, &about.addr);
	ib_at_failure_record(desc->net, &about, attempt->req);
}

/* Wait to be woken, or give up if the deadline has come. */
int ib_at_defer(struct ib_at_attempt *attempt, enum ib_at_reason if_expired)
{
	return attempt->expired ? ib_at_fail(attempt, if_expired) : -EINPROGRESS;
}

/* Has @time come? If not, a waiting request tries again then. */
bool ib_at_reached(struct ib_at_attempt *attempt, unsigned long time)
{
	if (time_after_eq(jiffies, time))
		return true;
	if (time_before(time, attempt->wake_at))
		attempt->wake_at = time;
	return false;
}

unsigned long ib_at_started(const struct ib_at_attempt *attempt)
{
	return attempt->pending ? attempt->pending->started : jiffies;
}

/* In jiffies. Subtracting ib_at_started() would wrap if the clock ticked during a first try. */
unsigned long ib_at_waited(const struct ib_at_attempt *attempt)
{
	return attempt->pending ? jiffies - attempt->pending->started : 0;
}

/* With no @queue, the waiter only keeps something until an attempt no longer wants it. */
void ib_at_waiter_add(struct ib_at_attempt *attempt, struct ib_at_waiter *waiter,
		      struct ib_at_wait_queue *queue, void (*release)(struct ib_at_waiter *waiter))
{
	lockdep_assert_held(attempt->pending->lock);

	waiter->entry.queue = NULL;
	if (queue)
		ib_at_wait_enter(&waiter->entry, &attempt->pending->sleeper, queue);
	waiter->release = release;
	waiter->wanted = true;
	list_add(&waiter->node, &attempt->pending->waiters);
}

/* The request's waiters of one kind, newest first; start with NULL. */
struct ib_at_waiter *ib_at_waiter_next(struct ib_at_attempt *attempt, struct ib_at_waiter *prev,
				       void (*release)(struct ib_at_waiter *waiter))
{
	struct ib_at_waiter *waiter = list_prepare_entry(prev, &attempt->pending->waiters, node);

	list_for_each_entry_continue(waiter, &attempt->pending->waiters, node)
		if (waiter->release == release)
			return waiter;
	return NULL;
}

static void plain_waiter_release(struct ib_at_waiter *waiter)
{
	kfree(waiter);
}

/* Wait in a queue that is closed before it is freed. Returns false without memory. */
bool ib_at_wait_in(struct ib_at_attempt *attempt, struct ib_at_wait_queue *queue)
{
	struct ib_at_waiter *waiter = NULL;

	while ((waiter = ib_at_waiter_next(attempt, waiter, plain_waiter_release))) {
		if (waiter->entry.queue == queue) {
			waiter->wanted = true;
			return true;
		}
	}
	waiter = kmalloc(sizeof(*waiter), GFP_ATOMIC | __GFP_NOWARN);
	if (waiter)
		ib_at_waiter_add(attempt, waiter, queue, plain_waiter_release);
	return waiter;
}

/* An attempt that waits for anything of a port says so, and runs again if the port changes. */
void ib_at_uses_port(struct ib_at_attempt *attempt, struct ib_at_wait_queue *port_queue)
{
	attempt->pending->port_queue = port_queue;
}

/* Something changed under the requests of @net. */
void ib_at_requests_wake(const struct net *net)
{
	ib_at_wake_up(net_queue(net));
}

/* Fail a dying namespace's requests, and wait until none can touch it. */
void ib_at_requests_end(const struct net *net)
{
	ib_at_wait_queue_close(net_queue(net));
}

static bool req_try_cancel(struct ib_at_req *req)
{
	struct ib_at_pending *pending = req->pending;

	lockdep_assert_held(req_lock(req));

	if (pending)
		pending_detach(pending);
	else if (!has_callback(req) || !cancel_work(&req->work))
		return false;
	count_request(req, IB_AT_STAT_CANCELLED, 1);
	req_end(req, ib_at_error_set(&req->error, IB_AT_STAGE_REQUEST, IB_AT_CANCELLED, NULL));
	return true;
}

bool ib_at_try_cancel(struct ib_at_req *req)
{
	spinlock_t *lock = req_lock(req);
	bool suppressed;

	spin_lock_bh(lock);
	suppressed = req_try_cancel(req);
	spin_unlock_bh(lock);
	return suppressed;
}
EXPORT_SYMBOL_GPL(ib_at_try_cancel);

bool ib_at_cancel(struct ib_at_req *req)
{
	bool suppressed;

	might_sleep();

	/* While this is counted, nothing can be submitted or start to wait. */
	atomic_add(IB_AT_REQ_CANCELLER, &req->state);
	suppressed = ib_at_try_cancel(req);
	if (has_callback(req) && current_work() != &req->work)
		cancel_work_sync(&req->work);
	atomic_fetch_sub_release(IB_AT_REQ_CANCELLER, &req->state);
	return suppressed;
}
EXPORT_SYMBOL_GPL(ib_at_cancel);

int ib_at_wait(int ret, struct ib_at_req *req)
{
	if (WARN_ON_ONCE(req->done))
		return -EINVAL;
	if (ret != -EINPROGRESS)
		return ret;
	if (wait_for_completion_killable(&req->completion))
		ib_at_cancel(req);
	return req->status;
}
EXPORT_SYMBOL_GPL(ib_at_wait);

void __ib_at_req_init(struct ib_at_req *req, struct ib_at_client *client,
		      ib_at_done_fn done, unsigned int flags)
{
	req->error = (struct ib_at_error){};
	atomic_set(&req->state, 0);
	req->flags = flags;
	req->client = client;
	req->done = done;
	req->pending = NULL;
	req->standing = NULL;
	INIT_LIST_HEAD(&req->node);
	if (has_callback(req))
		req->work.func = req_callback;
}
EXPORT_SYMBOL_GPL(__ib_at_req_init);

void __ib_at_register_client(struct ib_at_client *client, const char *name)
{
	client->name = name;
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->requests);
	client->dead = false;
	refcount_set(&client->users, 1);
	init_completion(&client->unused);
}
EXPORT_SYMBOL_GPL(__ib_at_register_client);

static struct ib_at_req *client_first_request(struct ib_at_client *client)
{
	struct ib_at_req *req;

	spin_lock_bh(&client->lock);
	req = list_first_entry_or_null(&client->requests, struct ib_at_req, node);
	spin_unlock_bh(&client->lock);
	return req;
}

void ib_at_unregister_client(struct ib_at_client *client)
{
	struct ib_at_req *req;

	spin_lock_bh(&client->lock);
	WRITE_ONCE(client->dead, true);
	spin_unlock_bh(&client->lock);

	while ((req = client_first_request(client))) {
		spinlock_t *lock = req_lock(req);

		/* Until it is seen on the list under its own lock, it may be freed. */
		spin_lock_bh(lock);
		if (client_first_request(client) == req && !req_try_cancel(req))
			req_delist(req);
		spin_unlock_bh(lock);
		cond_resched();
	}

	client_put(client);
	wait_for_completion(&client->unused);
}
EXPORT_SYMBOL_GPL(ib_at_unregister_client);

static int net_init(struct net *net)
{
	ib_at_wait_queue_init(net_queue(net));
	return 0;
}

static struct pernet_operations net_ops = {
	.init = net_init,
	.id = &ib_at_net_id,
	.size = sizeof(struct ib_at_wait_queue),
};

int ib_at_requests_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(req_locks); i++)
		spin_lock_init(&req_locks[i]);
	return register_pernet_subsys(&net_ops);
}

void ib_at_requests_exit(void)
{
	unregister_pernet_subsys(&net_ops);
}

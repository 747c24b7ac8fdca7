// SPDX-License-Identifier: GPL-2.0
/*
 * A request's life: wait, deadline, complete once, cancel.
 *
 * The caller owns struct ib_at_req and may free it once it is idle. All that a
 * timer or an event can reach is therefore in struct ib_at_op, which is ours,
 * and which only its own work item frees. The two are tied and untied under a
 * lock that is part of neither.
 */

#include <linux/hash.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>
#include <net/net_namespace.h>

#include "compat/ib_at.h"
#include "core/error.h"
#include "core/request.h"

#define REQ_LOCK_BITS	8

/**
 * struct ib_at_op - a request that waits
 * @work: runs a step, when woken or when its time comes
 * @lock: the request's lock; guards @req and @holds
 * @req: NULL once the request has ended
 * @holds: its &struct ib_at_hold
 * @node: in ops
 * @started: when it was submitted
 * @deadline: when it fails
 * @net_gone: its namespace is waiting for it to end; set under ops_lock
 * @call: what is asked, pointing into @opts and @args
 * @opts: the caller's path options
 * @args: the caller's arguments
 */
struct ib_at_op {
	struct delayed_work work;
	spinlock_t *lock;	/* one of req_locks */
	struct ib_at_req *req;
	struct list_head holds;
	struct list_head node;
	unsigned long started;
	unsigned long deadline;
	bool net_gone;
	struct ib_at_call call;
	struct ib_at_path_opts opts;
	u64 args[];
};

struct workqueue_struct *ib_at_engine_wq;
static struct workqueue_struct *callback_wq;

/* Each guards the op, node and status of the requests that hash to it. */
static spinlock_t req_locks[1 << REQ_LOCK_BITS];

static DEFINE_SPINLOCK(ops_lock);
static LIST_HEAD(ops);
static atomic_t ops_in_dead_nets;

static spinlock_t *req_lock(const struct ib_at_req *req)
{
	return &req_locks[hash_ptr(req, REQ_LOCK_BITS)];
}

static void client_put(struct ib_at_client *client)
{
	if (refcount_dec_and_test(&client->users))
		complete(&client->unused);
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

	if (!req->done)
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
	bool waited_for = !req->done;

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
	int status;

	spin_lock_bh(lock);
	status = req->status;
	req_delist(req);
	ib_at_req_set_idle(req);
	spin_unlock_bh(lock);

	done(req, status);
	client_put(client);
}

static void req_complete(struct ib_at_req *req, int status)
{
	if (req->done) {
		req->status = status;
		queue_work(callback_wq, &req->work);
	} else {
		req_end(req, status);
	}
}

static void op_wake(struct ib_at_op *op)
{
	mod_delayed_work(ib_at_engine_wq, &op->work, 0);
}

static void op_release_holds(struct ib_at_op *op, bool all)
{
	struct ib_at_hold *hold, *next;

	list_for_each_entry_safe(hold, next, &op->holds, node) {
		if (hold->wanted && !all) {
			hold->wanted = false;
			continue;
		}
		list_del(&hold->node);
		hold->release(hold);
	}
}

/* Afterwards nothing else wakes the op. Its work must run once more, to free it. */
static void op_detach(struct ib_at_op *op)
{
	lockdep_assert_held(op->lock);

	op_release_holds(op, true);
	spin_lock(&ops_lock);
	list_del(&op->node);
	if (op->net_gone && atomic_dec_and_test(&ops_in_dead_nets))
		wake_up_var(&ops_in_dead_nets);
	spin_unlock(&ops_lock);

	op->req->op = NULL;
	op->req = NULL;
	ib_at_stat_dec(IB_AT_STAT_PENDING);
}

/* Fail for a reason that no step gave. */
static int req_refuse(struct ib_at_req *req, const struct ib_at_call *call,
		      enum ib_at_reason reason)
{
	int ret = ib_at_error_set(&req->error, IB_AT_STAGE_REQUEST, reason, NULL);

	ib_at_failure_record(call->net, NULL, req);
	return ret;
}

/* Unless this returns -EINPROGRESS, the op is detached. */
static int op_step(struct ib_at_op *op)
{
	struct ib_at_step step = {
		.call = &op->call,
		.req = op->req,
		.op = op,
		.wake_at = op->deadline,
		.expired = time_after_eq(jiffies, op->deadline),
	};
	long delay;
	int ret;

	lockdep_assert_held(op->lock);

	if (READ_ONCE(op->net_gone))
		ret = req_refuse(op->req, &op->call, IB_AT_NAMESPACE_GONE);
	else
		ret = ib_at_run_step(op->call.step, &step);
	if (ret != -EINPROGRESS) {
		op_detach(op);
		return ret;
	}

	op_release_holds(op, false);
	delay = max_t(long, step.wake_at - jiffies, 0);
	/* The timer wheel fires a long timer up to an eighth late. */
	if (delay >= 64)
		delay -= delay / 8;
	/* Does nothing if a wake-up came during the step, as it should. */
	queue_delayed_work(ib_at_engine_wq, &op->work, delay);
	return ret;
}

static void op_work(struct work_struct *work)
{
	struct ib_at_op *op = container_of(to_delayed_work(work), struct ib_at_op, work);
	struct ib_at_req *req;
	bool ended = true;

	spin_lock_bh(op->lock);
	req = op->req;
	if (req) {
		int ret;

		/* A submitter that we overtook has set a timer, which would shut out ours. */
		if (delayed_work_pending(&op->work))
			cancel_delayed_work(&op->work);
		ret = op_step(op);
		ended = ret != -EINPROGRESS;
		if (ended)
			req_complete(req, ret);
	}
	spin_unlock_bh(op->lock);

	if (ended) {
		cancel_delayed_work(&op->work);
		kfree(op);
	}
}

static struct ib_at_op *op_alloc(struct ib_at_req *req, const struct ib_at_call *call)
{
	struct ib_at_op *op = kmalloc(sizeof(*op) + call->args_size, GFP_ATOMIC | __GFP_NOWARN);

	if (!op)
		return NULL;

	INIT_DELAYED_WORK(&op->work, op_work);
	INIT_LIST_HEAD(&op->holds);
	op->lock = req_lock(req);
	op->req = req;
	op->net_gone = false;
	op->started = jiffies;
	op->deadline = op->started +
		       msecs_to_jiffies(call->timeout_ms ?: IB_AT_DEFAULT_TIMEOUT_MS);
	op->call = *call;
	op->call.args = memcpy(op->args, call->args, call->args_size);
	if (call->opts) {
		op->opts = *call->opts;
		op->call.opts = &op->opts;
	}
	return op;
}

/* Returns the first step's result, with the op attached only if it waits. */
static int op_start(struct ib_at_req *req, const struct ib_at_call *call)
{
	struct ib_at_op *op = op_alloc(req, call);
	bool net_alive;
	int ret;

	if (!op)
		return req_refuse(req, call, IB_AT_NO_MEMORY);

	spin_lock(&ops_lock);
	net_alive = check_net(call->net);
	if (net_alive)
		list_add_tail(&op->node, &ops);
	spin_unlock(&ops_lock);
	if (!net_alive) {
		kfree(op);
		return req_refuse(req, call, IB_AT_NAMESPACE_GONE);
	}

	req->op = op;
	ib_at_stat_inc(IB_AT_STAT_PENDING);
	ret = op_step(op);
	if (ret != -EINPROGRESS)
		op_wake(op);
	return ret;
}

/* The first try, which gave @ret, blocked or must be reported by callback. */
int ib_at_submit_slowly(struct ib_at_req *req, const struct ib_at_call *call, int ret)
{
	spinlock_t *lock = req_lock(req);
	enum ib_at_reason reason;

	spin_lock_bh(lock);
	reason = req_enlist(req);
	if (reason) {
		ret = req_refuse(req, call, reason);
		ib_at_req_set_idle(req);
		goto unlock;
	}

	if (ret)
		ret = op_start(req, call);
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

/* Why a request cannot even be tried. @state is what claiming it found. */
int ib_at_submit_refuse(struct ib_at_req *req, const struct ib_at_call *call, int state)
{
	enum ib_at_reason reason = IB_AT_CANCELLED;
	int ret;

	if (state & IB_AT_REQ_BUSY)
		return -EBUSY;
	if (state)
		return ib_at_error_set(&req->error, IB_AT_STAGE_REQUEST, reason, NULL);

	if (!call->net)
		reason = IB_AT_BAD_ARGUMENT;
	else if (call->timeout_ms > IB_AT_MAX_TIMEOUT_MS)
		reason = IB_AT_BAD_TIMEOUT;
	ret = req_refuse(req, call, reason);
	ib_at_req_set_idle(req);
	return ret;
}

int ib_at_fail(struct ib_at_step *step, enum ib_at_reason reason)
{
	return ib_at_error_set(&step->req->error, step->stage, reason, step->dev);
}

/* Wait for a hold's wake-up, or give up if the deadline has come. */
int ib_at_block(struct ib_at_step *step, enum ib_at_reason if_expired)
{
	return step->expired ? ib_at_fail(step, if_expired) : -EINPROGRESS;
}

/* Has @time come? If not, a waiting request tries again then. */
bool ib_at_reached(struct ib_at_step *step, unsigned long time)
{
	if (time_after_eq(jiffies, time))
		return true;
	if (time_before(time, step->wake_at))
		step->wake_at = time;
	return false;
}

unsigned long ib_at_started(const struct ib_at_step *step)
{
	return step->op ? step->op->started : jiffies;
}

void ib_at_hold_add(struct ib_at_step *step, struct ib_at_hold *hold,
		    void (*release)(struct ib_at_hold *hold))
{
	lockdep_assert_held(step->op->lock);

	hold->op = step->op;
	hold->release = release;
	hold->wanted = true;
	list_add(&hold->node, &step->op->holds);
}

/* The request's holds of one kind, newest first; start with NULL. */
struct ib_at_hold *ib_at_hold_next(struct ib_at_step *step, struct ib_at_hold *prev,
				   void (*release)(struct ib_at_hold *hold))
{
	struct ib_at_hold *hold = list_prepare_entry(prev, &step->op->holds, node);

	list_for_each_entry_continue(hold, &step->op->holds, node)
		if (hold->release == release)
			return hold;
	return NULL;
}

/* The caller holds a lock that the hold's release function takes. */
void ib_at_hold_wake(struct ib_at_hold *hold)
{
	op_wake(hold->op);
}

/* Something changed under the requests of @net, or of all namespaces. */
void ib_at_requests_wake(const struct net *net)
{
	struct ib_at_op *op;

	spin_lock_bh(&ops_lock);
	list_for_each_entry(op, &ops, node)
		if (!net || op->call.net == net)
			op_wake(op);
	spin_unlock_bh(&ops_lock);
}

/* Fail a dying namespace's requests, and wait until none can touch it. */
void ib_at_requests_end(const struct net *net)
{
	struct ib_at_op *op;

	spin_lock_bh(&ops_lock);
	list_for_each_entry(op, &ops, node) {
		if (op->call.net != net)
			continue;
		WRITE_ONCE(op->net_gone, true);
		atomic_inc(&ops_in_dead_nets);
		op_wake(op);
	}
	spin_unlock_bh(&ops_lock);
	wait_var_event(&ops_in_dead_nets, !atomic_read(&ops_in_dead_nets));
}

static bool req_try_cancel(struct ib_at_req *req)
{
	struct ib_at_op *op = req->op;

	lockdep_assert_held(req_lock(req));

	if (op) {
		op_detach(op);
		op_wake(op);
	} else if (!req->done || !cancel_work(&req->work)) {
		return false;
	}
	ib_at_stat_inc(IB_AT_STAT_CANCELLED);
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
	if (req->done && current_work() != &req->work)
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

/* For a request that ib_at_wait() could wait for. It stays pending past @deadline. */
int ib_at_wait_until(struct ib_at_req *req, unsigned long deadline)
{
	long left = max_t(long, deadline - jiffies, 0);

	if (wait_for_completion_interruptible_timeout(&req->completion, left) <= 0)
		return -EINPROGRESS;
	return req->status;
}

void __ib_at_req_init(struct ib_at_req *req, struct ib_at_client *client,
		      ib_at_done_fn done, unsigned int flags)
{
	req->error = (struct ib_at_error){};
	atomic_set(&req->state, 0);
	req->flags = flags;
	req->client = client;
	req->done = done;
	req->op = NULL;
	INIT_LIST_HEAD(&req->node);
	if (done)
		req->work.func = req_callback;
}
EXPORT_SYMBOL_GPL(__ib_at_req_init);

void ib_at_register_client(struct ib_at_client *client)
{
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->requests);
	client->dead = false;
	refcount_set(&client->users, 1);
	init_completion(&client->unused);
}
EXPORT_SYMBOL_GPL(ib_at_register_client);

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

int ib_at_requests_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(req_locks); i++)
		spin_lock_init(&req_locks[i]);

	/* Per CPU, so that a burst starts new threads only for work that sleeps. */
	ib_at_engine_wq = alloc_workqueue("ib_at", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!ib_at_engine_wq)
		return -ENOMEM;
	callback_wq = alloc_workqueue("ib_at_callback", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!callback_wq) {
		destroy_workqueue(ib_at_engine_wq);
		return -ENOMEM;
	}
	return 0;
}

void ib_at_requests_exit(void)
{
	destroy_workqueue(ib_at_engine_wq);
	destroy_workqueue(callback_wq);
}

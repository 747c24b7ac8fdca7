// SPDX-License-Identifier: GPL-2.0
/* The contract of every call that can wait, with an attempt that each test steers. */

#include <linux/delay.h>
#include <linux/random.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "core/request.h"
#include "support.h"

/* For what must happen, even on a starved emulator. */
#define PATIENCE	(20 * HZ)
/* For what must not. */
#define QUIET_MS	50
#define RACE_ROUNDS	500
#define CROWD		50000
#define ANSWER		0x600d

enum outcome { DEFER, SUCCEED, FAIL };

/**
 * struct probe - a request, what its attempt will do, and what became of it
 * @req: the request
 * @desc: what it submits
 * @args: the call's arguments
 * @result: a copy of @args.value after success
 * @outcome: what its attempt does
 * @retry_after: if set, its attempt succeeds once so many jiffies have passed
 * @lock: taken by its attempt, and to wake it
 * @queue: through which it is woken
 * @waiter: its place there
 * @held: @waiter is in use
 * @in_callback: optional; runs inside the callback
 * @callbacks: how many have started
 * @returned: how many have finished
 * @status: of the latest
 * @could_sleep: the latest ran in process context
 * @seen: what @in_callback or a helper wants the test to know
 * @called: completed as each starts
 * @gate: what a lingering callback waits for
 * @work: for a helper thread
 * @timer: for a helper in softirq
 */
struct probe {
	struct ib_at_req req;
	struct ib_at_req_desc desc;
	struct probe_args {
		struct probe *probe;
		int value;
	} args;
	int result;
	enum outcome outcome;
	unsigned long retry_after;
	spinlock_t lock;	/* guards outcome and held */
	struct ib_at_wait_queue queue;
	struct ib_at_waiter waiter;
	bool held;
	void (*in_callback)(struct probe *probe);
	atomic_t callbacks;
	atomic_t returned;
	int status;
	bool could_sleep;
	int seen[2];
	struct completion called;
	struct completion gate;
	struct work_struct work;
	struct timer_list timer;
};

static struct ib_at_client client;
static bool registered;
static struct workqueue_struct *reclaim_wq;

static void probe_release(struct ib_at_waiter *waiter)
{
	struct probe *probe = container_of(waiter, struct probe, waiter);

	spin_lock_bh(&probe->lock);
	probe->held = false;
	spin_unlock_bh(&probe->lock);
}

static int probe_attempt(struct ib_at_attempt *attempt)
{
	const struct probe_args *args = attempt->desc->args;
	struct probe *probe = args->probe;
	enum outcome outcome;

	attempt->stage = IB_AT_STAGE_SA;
	spin_lock_bh(&probe->lock);
	outcome = probe->outcome;
	if (attempt->pending && ib_at_waiter_next(attempt, NULL, probe_release)) {
		probe->waiter.wanted = true;
	} else if (attempt->pending) {
		ib_at_waiter_add(attempt, &probe->waiter, &probe->queue, probe_release);
		probe->held = true;
	}
	spin_unlock_bh(&probe->lock);

	if (probe->retry_after &&
	    ib_at_reached(attempt, ib_at_started(attempt) + probe->retry_after))
		outcome = SUCCEED;
	if (outcome == DEFER)
		return ib_at_defer(attempt, IB_AT_SA_SILENT);
	if (outcome == FAIL)
		return ib_at_fail(attempt, IB_AT_NO_PATH);
	*(int *)attempt->desc->result = args->value;
	return 0;
}

static void probe_done(struct ib_at_req *req, int status)
{
	struct probe *probe = container_of(req, struct probe, req);

	might_sleep();
	probe->status = status;
	probe->could_sleep = in_task() && !preempt_count() && !rcu_preempt_depth();
	atomic_inc(&probe->callbacks);
	complete(&probe->called);
	if (probe->in_callback)
		probe->in_callback(probe);
	atomic_inc(&probe->returned);
}

static void probe_init(struct probe *probe, enum outcome outcome, ib_at_done_fn done,
		       unsigned int flags)
{
	probe->outcome = outcome;
	probe->args = (struct probe_args){ probe, ANSWER };
	probe->desc = (struct ib_at_req_desc){
		.resolve = probe_attempt,
		.net = &init_net,
		.args = &probe->args,
		.args_size = sizeof(probe->args),
		.result = &probe->result,
		.timeout_ms = IB_AT_MAX_TIMEOUT_MS,
	};
	spin_lock_init(&probe->lock);
	ib_at_wait_queue_init(&probe->queue);
	init_completion(&probe->called);
	init_completion(&probe->gate);
	if (done)
		ib_at_req_init(&probe->req, &client, done, flags);
	else
		ib_at_req_init_wait(&probe->req, &client, flags);
}

static struct probe *probe_new(struct kunit *test, enum outcome outcome, unsigned int flags)
{
	struct probe *probe = test_alloc(test, sizeof(*probe));

	probe_init(probe, outcome, probe_done, flags);
	return probe;
}

static int submit(struct probe *probe)
{
	return ib_at_submit(&probe->req, &probe->desc);
}

static struct probe *probe_waiting(struct kunit *test, void (*in_callback)(struct probe *probe))
{
	struct probe *probe = probe_new(test, DEFER, 0);

	probe->in_callback = in_callback;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	return probe;
}

static void decide(struct probe *probe, enum outcome outcome)
{
	spin_lock_bh(&probe->lock);
	probe->outcome = outcome;
	ib_at_wake_up(&probe->queue);
	spin_unlock_bh(&probe->lock);
}

static void await(struct kunit *test, struct completion *completion)
{
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(completion, PATIENCE), 0);
}

static void expect_callback(struct kunit *test, struct probe *probe, int status)
{
	await(test, &probe->called);
	KUNIT_EXPECT_EQ(test, probe->status, status);
	KUNIT_EXPECT_TRUE(test, probe->could_sleep);
}

static void expect_total(struct kunit *test, struct probe *probe, int callbacks)
{
	msleep(QUIET_MS);
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->callbacks), callbacks);
	KUNIT_EXPECT_FALSE(test, probe->held);
}

static void expect_error(struct kunit *test, struct probe *probe, enum ib_at_stage stage,
			 enum ib_at_reason reason)
{
	KUNIT_EXPECT_EQ(test, probe->req.error.stage, stage);
	KUNIT_EXPECT_EQ(test, probe->req.error.reason, reason);
}

static void expect_refusal(struct kunit *test, struct probe *probe, int error,
			   enum ib_at_reason reason)
{
	KUNIT_EXPECT_EQ(test, submit(probe), error);
	expect_error(test, probe, IB_AT_STAGE_REQUEST, reason);
	expect_total(test, probe, 0);
}

static void in_worker(struct probe *probe, work_func_t function)
{
	INIT_WORK(&probe->work, function);
	queue_work(reclaim_wq, &probe->work);
}

static void unregister_client(void)
{
	if (registered)
		ib_at_unregister_client(&client);
	registered = false;
}

static void linger(struct probe *probe)
{
	msleep(4 * QUIET_MS);
}

static void wait_at_gate(struct probe *probe)
{
	wait_for_completion_timeout(&probe->gate, 2 * PATIENCE);
}

static void answered_now(struct kunit *test)
{
	struct probe *probe = probe_new(test, SUCCEED, 0);

	KUNIT_EXPECT_EQ(test, submit(probe), 0);
	KUNIT_EXPECT_EQ(test, probe->result, ANSWER);
	expect_total(test, probe, 0);
}

static void failed_now(struct kunit *test)
{
	struct probe *probe = probe_new(test, FAIL, 0);

	KUNIT_EXPECT_EQ(test, submit(probe), -EHOSTUNREACH);
	expect_error(test, probe, IB_AT_STAGE_SA, IB_AT_NO_PATH);
	decide(probe, SUCCEED);
	KUNIT_EXPECT_EQ(test, submit(probe), 0);
	KUNIT_EXPECT_EQ(test, probe->req.error.reason, IB_AT_OK);
	expect_total(test, probe, 0);
}

static void answered_later_from_copied_arguments(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, NULL);

	probe->args.value = 0;
	decide(probe, DEFER);
	msleep(QUIET_MS);
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->callbacks), 0);
	decide(probe, SUCCEED);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_EQ(test, probe->result, ANSWER);
	expect_total(test, probe, 1);
}

static void failed_later(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, NULL);

	decide(probe, FAIL);
	expect_callback(test, probe, -EHOSTUNREACH);
	expect_error(test, probe, IB_AT_STAGE_SA, IB_AT_NO_PATH);
	expect_total(test, probe, 1);
}

static void always_callback_is_for_success_only(struct kunit *test)
{
	struct probe *probe = probe_new(test, FAIL, IB_AT_REQ_ALWAYS_CALLBACK);

	KUNIT_EXPECT_EQ(test, submit(probe), -EHOSTUNREACH);
	decide(probe, SUCCEED);
	KUNIT_EXPECT_EQ(test, submit(probe), -EINPROGRESS);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_EQ(test, probe->result, ANSWER);
	expect_total(test, probe, 1);
}

static void deadline(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);
	unsigned long start = jiffies;

	/* Long enough for the timer to be set early. */
	probe->desc.timeout_ms = 1000;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	expect_callback(test, probe, -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - start, HZ);
	KUNIT_EXPECT_LT(test, jiffies - start, 5 * HZ);
	expect_error(test, probe, IB_AT_STAGE_SA, IB_AT_SA_SILENT);
	expect_total(test, probe, 1);
}

static void tick_does_not_use_up_a_time_out(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);
	unsigned long start = jiffies;

	probe->desc.timeout_ms = 1;
	if (submit(probe) == -EINPROGRESS) {
		while (!time_after(jiffies, start))
			cpu_relax();
		decide(probe, DEFER);
		await(test, &probe->called);
	}
	KUNIT_EXPECT_GE(test, jiffies - start, 2UL);
	ib_at_cancel(&probe->req);
}

static void attempt_sets_its_own_alarm(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);
	unsigned long start = jiffies;

	probe->retry_after = HZ / 2;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_GE(test, jiffies - start, HZ / 2);
}

static void first_try_has_not_waited_across_a_tick(struct kunit *test)
{
	const struct ib_at_attempt first_try = {};
	unsigned long end = jiffies + HZ / 5, waited = 0;

	while (time_before(jiffies, end))
		waited |= ib_at_waited(&first_try);
	KUNIT_EXPECT_EQ(test, waited, 0UL);
}

static void wake_work(struct work_struct *work)
{
	decide(container_of(work, struct probe, work), DEFER);
}

/* Wakes itself while it is being submitted, and wants an alarm only on the try after that. */
static int early_wake_attempt(struct ib_at_attempt *attempt)
{
	struct probe *probe = container_of(attempt->req, struct probe, req);
	int ret = probe_attempt(attempt);

	if (attempt->pending && !probe->retry_after) {
		probe->retry_after = HZ / 2;
		in_worker(probe, wake_work);
		mdelay(QUIET_MS);
	}
	return ret;
}

/* Bites only with a second CPU, where the engine starts before the submitter has set its timer. */
static void wake_during_submit_keeps_the_alarm(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);

	probe->desc.resolve = early_wake_attempt;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	expect_callback(test, probe, 0);
}

static void cancel_idle(struct kunit *test)
{
	struct probe *probe = probe_new(test, SUCCEED, 0);

	KUNIT_EXPECT_FALSE(test, ib_at_cancel(&probe->req));
	KUNIT_EXPECT_FALSE(test, ib_at_try_cancel(&probe->req));
	KUNIT_EXPECT_EQ(test, submit(probe), 0);
}

static void cancel_waiting(struct kunit *test, bool (*cancel)(struct ib_at_req *req))
{
	struct probe *probe = probe_waiting(test, NULL);

	KUNIT_EXPECT_TRUE(test, cancel(&probe->req));
	KUNIT_EXPECT_FALSE(test, cancel(&probe->req));
	expect_error(test, probe, IB_AT_STAGE_REQUEST, IB_AT_CANCELLED);
	expect_total(test, probe, 0);

	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	decide(probe, SUCCEED);
	expect_callback(test, probe, 0);
}

static void cancel_before_the_callback(struct kunit *test)
{
	cancel_waiting(test, ib_at_cancel);
}

static void try_cancel_before_the_callback(struct kunit *test)
{
	cancel_waiting(test, ib_at_try_cancel);
}

static void cancel_a_queued_callback(struct kunit *test)
{
	struct probe *probe = probe_new(test, SUCCEED, IB_AT_REQ_ALWAYS_CALLBACK);

	/* The first callback keeps the second queued. */
	probe->in_callback = wait_at_gate;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_EQ(test, submit(probe), -EINPROGRESS);
	KUNIT_EXPECT_TRUE(test, ib_at_try_cancel(&probe->req));
	complete_all(&probe->gate);
	expect_total(test, probe, 1);
}

static void cancel_during_the_callback_waits(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, linger);

	decide(probe, SUCCEED);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_FALSE(test, ib_at_cancel(&probe->req));
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->returned), 1);
}

static void try_cancel_during_the_callback_does_not_wait(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, wait_at_gate);

	decide(probe, SUCCEED);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_FALSE(test, ib_at_try_cancel(&probe->req));
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->returned), 0);
	complete(&probe->gate);
}

static void cancel_after_the_callback(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, NULL);

	decide(probe, FAIL);
	expect_callback(test, probe, -EHOSTUNREACH);
	expect_total(test, probe, 1);
	KUNIT_EXPECT_FALSE(test, ib_at_cancel(&probe->req));
	expect_error(test, probe, IB_AT_STAGE_SA, IB_AT_NO_PATH);
}

static void cancel_self(struct probe *probe)
{
	probe->seen[0] = ib_at_cancel(&probe->req);
	decide(probe, DEFER);
	submit(probe);
	probe->seen[1] = ib_at_cancel(&probe->req);
	complete(&probe->gate);
}

static void cancel_from_own_callback(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, cancel_self);

	decide(probe, SUCCEED);
	await(test, &probe->gate);
	KUNIT_EXPECT_FALSE(test, probe->seen[0]);
	KUNIT_EXPECT_TRUE(test, probe->seen[1]);
	expect_total(test, probe, 1);
}

static DECLARE_COMPLETION(freed);

static void free_self(struct ib_at_req *req, int status)
{
	kfree(container_of(req, struct probe, req));
	complete(&freed);
}

/* KASAN is the judge. */
static void free_in_the_callback(struct kunit *test)
{
	struct probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, probe);
	probe_init(probe, DEFER, free_self, 0);
	probe->retry_after = HZ / 2;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	await(test, &freed);
}

static void resubmit_twice(struct probe *probe)
{
	int index = atomic_read(&probe->callbacks) - 1;

	if (index < 2)
		probe->seen[index] = submit(probe);
	else
		complete(&probe->gate);
}

static void resubmit_in_the_callback(struct kunit *test)
{
	struct probe *probe = probe_new(test, SUCCEED, IB_AT_REQ_ALWAYS_CALLBACK);

	probe->in_callback = resubmit_twice;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	await(test, &probe->gate);
	KUNIT_EXPECT_EQ(test, probe->seen[0], -EINPROGRESS);
	KUNIT_EXPECT_EQ(test, probe->seen[1], -EINPROGRESS);
	expect_total(test, probe, 3);
}

/* Answers at hand end nothing, so it gets to see the canceller however late that is. */
static void resubmit_until_refused(struct probe *probe)
{
	unsigned long end = jiffies + PATIENCE;

	decide(probe, SUCCEED);
	while (!(probe->seen[0] = submit(probe)) && time_before(jiffies, end))
		msleep(20);
}

static void resubmit_while_being_cancelled(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, resubmit_until_refused);

	decide(probe, FAIL);
	expect_callback(test, probe, -EHOSTUNREACH);
	KUNIT_EXPECT_FALSE(test, ib_at_cancel(&probe->req));
	KUNIT_EXPECT_EQ(test, probe->seen[0], -ECANCELED);
	expect_total(test, probe, 1);
}

static void retry(struct probe *probe)
{
	decide(probe, DEFER);
	submit(probe);
	decide(probe, FAIL);
}

/* The pattern of CVE-2021-47391. */
static void failure_callback_resubmits_against_cancel(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);
	int round, callbacks;

	probe->in_callback = retry;
	for (round = 0; round < RACE_ROUNDS / 10; round++) {
		retry(probe);
		usleep_range(1, 2 + get_random_u32() % 3000);
		ib_at_cancel(&probe->req);
		callbacks = atomic_read(&probe->returned);
		usleep_range(2000, 3000);
		KUNIT_ASSERT_EQ(test, atomic_read(&probe->callbacks), callbacks);
		KUNIT_ASSERT_FALSE(test, ib_at_cancel(&probe->req));
	}
	KUNIT_EXPECT_GT(test, callbacks, 0);
}

static void wake_and_complete_work(struct work_struct *work)
{
	struct probe *probe = container_of(work, struct probe, work);

	ib_at_requests_wake(&init_net);
	decide(probe, SUCCEED);
	ib_at_wake_up_here(&probe->queue);
}

static void wake_complete_and_cancel_race(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);
	int round, due = 0, suppressed = 0;

	for (round = 0; round < RACE_ROUNDS; round++) {
		bool won;

		decide(probe, DEFER);
		probe->desc.timeout_ms = round % 4 ? 0 : 1;
		if (submit(probe) != -EINPROGRESS) {
			expect_error(test, probe, IB_AT_STAGE_SA, IB_AT_SA_SILENT);
			continue;
		}
		in_worker(probe, wake_and_complete_work);
		if (round % 3)
			usleep_range(1, 2 + get_random_u32() % 1000);
		won = round % 2 && ib_at_try_cancel(&probe->req);
		won |= ib_at_cancel(&probe->req);
		flush_work(&probe->work);
		suppressed += won;
		due += !won;
		KUNIT_ASSERT_EQ(test, atomic_read(&probe->returned), due);
	}
	KUNIT_EXPECT_GT_MSG(test, suppressed, 0, "no cancel ever won");
	KUNIT_EXPECT_GT_MSG(test, due, 0, "no callback ever won");
	expect_total(test, probe, due);
}

static void busy_changes_nothing(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, NULL), *other = probe_new(test, SUCCEED, 0);
	struct ib_at_req *before = test_alloc(test, sizeof(*before));

	memcpy(before, &probe->req, sizeof(*before));
	KUNIT_EXPECT_EQ(test, ib_at_submit(&probe->req, &other->desc), -EBUSY);
	test_expect_bytes(test, &probe->req, before, sizeof(*before));
	decide(probe, SUCCEED);
	expect_callback(test, probe, 0);
	KUNIT_EXPECT_EQ(test, probe->result, ANSWER);
	KUNIT_EXPECT_EQ(test, other->result, 0);
	expect_total(test, probe, 1);
}

static void callbacks_run_concurrently(struct kunit *test)
{
	struct probe *probes[4];
	int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i] = probe_waiting(test, wait_at_gate);
		decide(probes[i], SUCCEED);
		expect_callback(test, probes[i], 0);
	}
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		KUNIT_EXPECT_EQ(test, atomic_read(&probes[i]->returned), 0);
		complete(&probes[i]->gate);
	}
}

static int submit_and_wait(struct probe *probe)
{
	return ib_at_wait(submit(probe), &probe->req);
}

static void cancel_soon_work(struct work_struct *work)
{
	struct probe *probe = container_of(work, struct probe, work);
	unsigned long end = jiffies + PATIENCE;

	while (!ib_at_try_cancel(&probe->req) && time_before(jiffies, end))
		msleep(QUIET_MS);
}

static void blocking_calls(struct kunit *test)
{
	struct probe *probe = test_alloc(test, sizeof(*probe));

	probe_init(probe, SUCCEED, NULL, 0);
	KUNIT_EXPECT_EQ(test, submit_and_wait(probe), 0);
	decide(probe, FAIL);
	KUNIT_EXPECT_EQ(test, submit_and_wait(probe), -EHOSTUNREACH);

	decide(probe, DEFER);
	in_worker(probe, cancel_soon_work);
	KUNIT_EXPECT_EQ(test, submit_and_wait(probe), -ECANCELED);
	flush_work(&probe->work);
	probe->desc.timeout_ms = QUIET_MS;
	KUNIT_EXPECT_EQ(test, submit_and_wait(probe), -ETIMEDOUT);
	probe->desc.timeout_ms = 0;
	probe->retry_after = HZ / 10;
	KUNIT_EXPECT_EQ(test, submit_and_wait(probe), 0);
}

static void unregister_cancels_and_waits(struct kunit *test)
{
	struct probe *waiting = probe_waiting(test, NULL), *running = probe_waiting(test, linger);

	decide(running, SUCCEED);
	expect_callback(test, running, 0);
	unregister_client();
	KUNIT_EXPECT_EQ(test, atomic_read(&running->returned), 1);
	expect_error(test, waiting, IB_AT_STAGE_REQUEST, IB_AT_CANCELLED);
	decide(waiting, SUCCEED);
	expect_refusal(test, waiting, -ECANCELED, IB_AT_CANCELLED);
}

static void unregister_stops_a_retrying_callback(struct kunit *test)
{
	struct probe *probe = probe_waiting(test, retry);

	decide(probe, FAIL);
	await(test, &probe->called);
	unregister_client();
	expect_total(test, probe, atomic_read(&probe->returned));
}

/* Requests look only at a namespace's cookie and queue, so an imitation will do. */
static void namespace_ends(struct kunit *test)
{
	struct probe *bystander = probe_waiting(test, NULL), *probe = probe_new(test, DEFER, 0);
	struct net_generic *gen = test_alloc(test, sizeof(*gen) + ib_at_net_id * sizeof(void *));
	struct ib_at_wait_queue *queue = test_alloc(test, sizeof(*queue));
	struct probe *late = probe_new(test, DEFER, 0);
	struct net *net = test_alloc(test, sizeof(*net));

	ib_at_wait_queue_init(queue);
	gen->ptr[ib_at_net_id] = queue;
	RCU_INIT_POINTER(net->gen, gen);
	probe->desc.net = net;
	late->desc.net = net;
	KUNIT_ASSERT_EQ(test, submit(probe), -EINPROGRESS);
	ib_at_requests_end(net);
	KUNIT_EXPECT_FALSE(test, probe->held);
	expect_refusal(test, late, -ENONET, IB_AT_NAMESPACE_GONE);
	kunit_kfree(test, queue);
	kunit_kfree(test, net);
	expect_callback(test, probe, -ENONET);
	expect_error(test, probe, IB_AT_STAGE_REQUEST, IB_AT_NAMESPACE_GONE);
	KUNIT_EXPECT_TRUE(test, ib_at_cancel(&bystander->req));
}

static void submit_cancel_submit(struct probe *probe, bool (*cancel)(struct ib_at_req *req))
{
	probe->seen[0] = submit(probe) == -EINPROGRESS && cancel(&probe->req);
	probe->seen[1] = submit(probe);
	decide(probe, SUCCEED);
}

static void expect_second_submission_only(struct kunit *test, struct probe *probe)
{
	KUNIT_EXPECT_TRUE(test, probe->seen[0]);
	KUNIT_EXPECT_EQ(test, probe->seen[1], -EINPROGRESS);
	expect_total(test, probe, 1);
}

static void submit_timer(struct timer_list *timer)
{
	submit_cancel_submit(container_of(timer, struct probe, timer), ib_at_try_cancel);
}

static void from_softirq(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);

	timer_setup(&probe->timer, submit_timer, 0);
	mod_timer(&probe->timer, jiffies);
	expect_callback(test, probe, 0);
	timer_delete_sync(&probe->timer);
	expect_second_submission_only(test, probe);
}

static void submit_work(struct work_struct *work)
{
	struct probe *probe = container_of(work, struct probe, work);

	submit_cancel_submit(probe, ib_at_cancel);
	/* Waiting for work on a queue that cannot run under reclaim would warn. */
	wait_for_completion_timeout(&probe->called, PATIENCE);
	flush_work(&probe->req.work);
	ib_at_cancel(&probe->req);
}

static void from_a_reclaim_worker(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);

	probe->in_callback = linger;
	in_worker(probe, submit_work);
	flush_work(&probe->work);
	expect_second_submission_only(test, probe);
}

struct member {
	struct ib_at_req req;
	atomic_t timeouts;
};

static atomic_t crowd_left;
static DECLARE_COMPLETION(crowd_gone);

static int silent_attempt(struct ib_at_attempt *attempt)
{
	return ib_at_defer(attempt, IB_AT_NO_ARP_REPLY);
}

static void member_done(struct ib_at_req *req, int status)
{
	atomic_add(status == -ETIMEDOUT, &container_of(req, struct member, req)->timeouts);
	if (atomic_dec_and_test(&crowd_left))
		complete(&crowd_gone);
}

/* The first few measure how long submitting takes, so that the rest can share one deadline. */
static void a_crowd_expires_together(struct kunit *test)
{
	struct ib_at_req_desc desc = { .resolve = silent_attempt, .net = &init_net, .args = "" };
	const int sample = CROWD / 100;
	unsigned long start = jiffies, end = start;
	struct member *members;
	int i, wrong = 0;

	members = kvcalloc(sample + CROWD, sizeof(*members), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, members);
	atomic_set(&crowd_left, sample + CROWD);
	for (i = 0; i < sample + CROWD; i++) {
		int ret;

		if (i == sample)
			end = jiffies + (jiffies - start + 1) * 100;
		desc.timeout_ms = jiffies_to_msecs(clamp_t(long, end - jiffies, HZ, 300 * HZ));
		ib_at_req_init(&members[i].req, &client, member_done, 0);
		ret = ib_at_submit(&members[i].req, &desc);
		if (ret != -EINPROGRESS)
			member_done(&members[i].req, ret);
		cond_resched();
	}
	KUNIT_EXPECT_NE(test, wait_for_completion_interruptible_timeout(&crowd_gone, 300 * HZ), 0);
	unregister_client();
	for (i = 0; i < sample + CROWD; i++)
		wrong += atomic_read(&members[i].timeouts) != 1;
	KUNIT_EXPECT_EQ(test, wrong, 0);
	kvfree(members);
}

/* All but one of the pending requests are only counted: real ones would take minutes. */
static void too_many_pending(struct kunit *test)
{
	struct probe *last = probe_new(test, DEFER, 0), *extra = probe_new(test, DEFER, 0);

	refcount_add(IB_AT_MAX_PENDING - 1, &client.users);
	KUNIT_EXPECT_EQ(test, submit(last), -EINPROGRESS);
	expect_refusal(test, extra, -EAGAIN, IB_AT_TOO_MANY);
	decide(extra, SUCCEED);
	KUNIT_EXPECT_EQ(test, submit(extra), 0);

	ib_at_cancel(&last->req);
	decide(extra, DEFER);
	KUNIT_EXPECT_EQ(test, submit(extra), -EINPROGRESS);
	KUNIT_EXPECT_FALSE(test, refcount_sub_and_test(IB_AT_MAX_PENDING - 1, &client.users));
}

static void bad_timeout_or_namespace(struct kunit *test)
{
	struct probe *probe = probe_new(test, SUCCEED, 0);

	probe->desc.timeout_ms = IB_AT_MAX_TIMEOUT_MS + 1;
	expect_refusal(test, probe, -EINVAL, IB_AT_BAD_TIMEOUT);
	probe->desc.net = NULL;
	expect_refusal(test, probe, -EINVAL, IB_AT_BAD_ARGUMENT);
}

static void no_memory_matters_only_for_waiting(struct kunit *test)
{
	struct probe *probe = probe_new(test, DEFER, 0);

	/* No allocator has room for a copy. */
	probe->desc.args_size = KMALLOC_MAX_SIZE;
	KUNIT_EXPECT_EQ(test, submit(probe), -ENOMEM);
	expect_error(test, probe, IB_AT_STAGE_SA, IB_AT_NO_MEMORY);
	expect_total(test, probe, 0);
	decide(probe, SUCCEED);
	KUNIT_EXPECT_EQ(test, submit(probe), 0);
}

static int case_init(struct kunit *test)
{
	reclaim_wq = alloc_workqueue("ib_at_kunit", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!reclaim_wq)
		return -ENOMEM;
	ib_at_register_client(&client);
	registered = true;
	return 0;
}

/* Runs before the probes are freed, also after a failed assertion. */
static void case_exit(struct kunit *test)
{
	if (reclaim_wq)
		destroy_workqueue(reclaim_wq);
	unregister_client();
}

static struct kunit_case cases[] = {
	KUNIT_CASE(answered_now),
	KUNIT_CASE(failed_now),
	KUNIT_CASE(answered_later_from_copied_arguments),
	KUNIT_CASE(failed_later),
	KUNIT_CASE(always_callback_is_for_success_only),
	KUNIT_CASE(deadline),
	KUNIT_CASE(tick_does_not_use_up_a_time_out),
	KUNIT_CASE(attempt_sets_its_own_alarm),
	KUNIT_CASE(first_try_has_not_waited_across_a_tick),
	KUNIT_CASE(wake_during_submit_keeps_the_alarm),
	KUNIT_CASE(cancel_idle),
	KUNIT_CASE(cancel_before_the_callback),
	KUNIT_CASE(try_cancel_before_the_callback),
	KUNIT_CASE(cancel_a_queued_callback),
	KUNIT_CASE(cancel_during_the_callback_waits),
	KUNIT_CASE(try_cancel_during_the_callback_does_not_wait),
	KUNIT_CASE(cancel_after_the_callback),
	KUNIT_CASE(cancel_from_own_callback),
	KUNIT_CASE(free_in_the_callback),
	KUNIT_CASE(resubmit_in_the_callback),
	KUNIT_CASE(resubmit_while_being_cancelled),
	KUNIT_CASE(failure_callback_resubmits_against_cancel),
	KUNIT_CASE(wake_complete_and_cancel_race),
	KUNIT_CASE(busy_changes_nothing),
	KUNIT_CASE(callbacks_run_concurrently),
	KUNIT_CASE(blocking_calls),
	KUNIT_CASE(unregister_cancels_and_waits),
	KUNIT_CASE(unregister_stops_a_retrying_callback),
	KUNIT_CASE(namespace_ends),
	KUNIT_CASE(from_softirq),
	KUNIT_CASE(from_a_reclaim_worker),
	KUNIT_CASE_SLOW(a_crowd_expires_together),
	KUNIT_CASE(too_many_pending),
	KUNIT_CASE(bad_timeout_or_namespace),
	KUNIT_CASE(no_memory_matters_only_for_waiting),
	{}
};

IB_AT_SUITE(request, .init = case_init, .exit = case_exit);

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_WAIT_H
#define IB_AT_WAIT_H

#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/timerqueue.h>
#include <linux/workqueue.h>

/**
 * struct ib_at_sleeper - what can be woken: a pending request, as its wakers see it
 * @work: its function gets one of the references
 * @ref: the owner has one for as long as it is in a queue or has a timer
 * @timer: when to wake it unprompted
 * @base: the timers that @timer is or was among
 */
struct ib_at_sleeper {
	struct work_struct work;
	refcount_t ref;
	struct timerqueue_node timer;
	struct ib_at_timer_base *base;
};

/**
 * struct ib_at_wait_queue - the sleepers that one kind of event concerns
 * @lock: guards all below, and the entries
 * @closed: it takes no more entries; also read without the lock
 * @asleep: the entries that have been told of every event
 * @due: those that are yet to be woken for the latest
 */
struct ib_at_wait_queue {
	spinlock_t lock;	/* taken with softirqs off */
	bool closed;
	struct list_head asleep;
	struct list_head due;
};

/**
 * struct ib_at_wait_entry - a sleeper's place in a queue, which it keeps when woken
 * @node: in one of the queue's lists
 * @queue: the queue, or NULL; the sleeper's owner guards this
 * @sleeper: the sleeper
 * @relays: its sleeper is to wake the next that is due; also read without the lock
 */
struct ib_at_wait_entry {
	struct list_head node;
	struct ib_at_wait_queue *queue;
	struct ib_at_sleeper *sleeper;
	bool relays;
};

static inline void ib_at_wait_queue_init(struct ib_at_wait_queue *queue)
{
	spin_lock_init(&queue->lock);
	queue->closed = false;
	INIT_LIST_HEAD(&queue->asleep);
	INIT_LIST_HEAD(&queue->due);
}

/* The sleeper's owner calls these one at a time, with softirqs off. */
void ib_at_sleeper_init(struct ib_at_sleeper *sleeper, work_func_t run);
void ib_at_sleeper_set_timer(struct ib_at_sleeper *sleeper, unsigned long time);
void ib_at_sleeper_clear_timer(struct ib_at_sleeper *sleeper);
bool ib_at_wait_enter(struct ib_at_wait_entry *entry, struct ib_at_sleeper *sleeper,
		      struct ib_at_wait_queue *queue);
void ib_at_wait_relay(struct ib_at_wait_entry *entry);
void ib_at_wait_leave(struct ib_at_wait_entry *entry);

void ib_at_wake_up(struct ib_at_wait_queue *queue);
void ib_at_wake_up_here(struct ib_at_wait_queue *queue);
void ib_at_wait_queue_close(struct ib_at_wait_queue *queue);

int ib_at_timers_init(void);
void ib_at_timers_exit(void);

#endif

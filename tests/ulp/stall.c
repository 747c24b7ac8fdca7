// SPDX-License-Identifier: GPL-2.0
/* For how long bottom halves stay off: a timer that runs in one is late by that much. */

#include "compat/ulp.h"
#include "ulp.h"

#define PERIOD_NS (50 * NSEC_PER_USEC)

static struct hrtimer timer, nudge;
static s64 longest_us;
static bool running;

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	ktime_t now = ktime_get();

	/* The stall may have begun just after the last tick. */
	longest_us = max(longest_us, ktime_us_delta(now + PERIOD_NS, hrtimer_get_expires(timer)));
	hrtimer_set_expires(timer, now + PERIOD_NS);
	return HRTIMER_RESTART;
}

/*
 * A softirq that was left to ksoftirqd could wait for the next jiffy, with bottom halves on.
 * The end of any interrupt runs it.
 */
static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	hrtimer_forward_now(timer, PERIOD_NS);
	return HRTIMER_RESTART;
}

void stall_exit(void)
{
	if (running) {
		hrtimer_cancel(&timer);
		hrtimer_cancel(&nudge);
	}
	running = false;
}

int cmd_stall(struct options *options, struct seq_buf *out)
{
	stall_exit();
	seq_buf_printf(out, "\"us\":%lld", longest_us);
	longest_us = 0;
	running = options->count;
	if (running) {
		hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
		hrtimer_start(&timer, PERIOD_NS, HRTIMER_MODE_REL_SOFT);
		hrtimer_setup(&nudge, interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		hrtimer_start(&nudge, PERIOD_NS, HRTIMER_MODE_REL);
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of congestion control: round trips, the window and back-off. */

#include <linux/kernel.h>
#include <linux/time64.h>

#include "sa/congestion.h"

/* One place for a caller, beside one that other work may have. */
#define CWND_MIN	2U
#define PROMPT_US	20000U

/* As TCP does, except that a stall is forgotten as soon as replies are quick again. */
void ib_at_rtt_sample(struct ib_at_rtt *rtt, s64 us)
{
	u32 sample = clamp_t(s64, us, 1, IB_AT_MAX_GAP_MS * USEC_PER_MSEC);

	if (!rtt->mean || sample < rtt->mean / 16) {
		rtt->mean = sample;
		rtt->deviation = sample / 2;
		return;
	}
	rtt->deviation = (3 * rtt->deviation + abs((s32)(sample - rtt->mean))) / 4;
	rtt->mean = (7 * rtt->mean + sample) / 8;
}

/*
 * A reply that follows a resend this closely is taken for that send's. While a
 * queue builds up in the SA, the bound is so wide that any reply would be.
 */
u32 ib_at_rtt_prompt(const struct ib_at_rtt *rtt)
{
	return max(rtt->deviation <= rtt->mean / 2 ? ib_at_rtt_bound(rtt) : 0, PROMPT_US);
}

/* By one for each reply up to half of @max, and then by one for each window of replies. */
void ib_at_cwnd_grow(struct ib_at_cwnd *cwnd, unsigned int max)
{
	if (cwnd->size < max / 2 || ++cwnd->replies >= cwnd->size) {
		cwnd->size++;
		cwnd->replies = 0;
	}
	cwnd->size = min(cwnd->size, max);
}

void ib_at_cwnd_shrink(struct ib_at_cwnd *cwnd)
{
	cwnd->size = max(cwnd->size / 2, CWND_MIN);
	cwnd->replies = 0;
}

/* It strays by a quarter either way, so that hosts which lost the SA together return apart. */
unsigned int ib_at_backoff_ms(unsigned int first_ms, unsigned int doublings, unsigned int max_ms,
			      u32 random)
{
	unsigned int gap = min_t(u64, (u64)first_ms << min(doublings, 16U), max_ms);

	return gap - gap / 4 + random % (gap / 2 + 1);
}

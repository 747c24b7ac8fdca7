/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_CONGESTION_H
#define IB_AT_SA_CONGESTION_H

#include <linux/types.h>

/* At this gap, the resends of 40,000 hosts come to 300 a second. */
#define IB_AT_MAX_GAP_MS 128000U

/**
 * struct ib_at_rtt - a round-trip estimate, in microseconds; zero without a sample
 * @mean: smoothed
 * @deviation: likewise
 */
struct ib_at_rtt {
	u32 mean;
	u32 deviation;
};

/**
 * struct ib_at_cwnd - how many queries may be unanswered
 * @size: that number
 * @replies: since it last changed
 */
struct ib_at_cwnd {
	unsigned int size;
	unsigned int replies;
};

/* A reply that takes longer than this is unusual. */
static inline u32 ib_at_rtt_bound(const struct ib_at_rtt *rtt)
{
	return rtt->mean + 4 * rtt->deviation;
}

void ib_at_rtt_sample(struct ib_at_rtt *rtt, s64 us);
u32 ib_at_rtt_prompt(const struct ib_at_rtt *rtt);
void ib_at_cwnd_grow(struct ib_at_cwnd *cwnd, unsigned int max);
void ib_at_cwnd_shrink(struct ib_at_cwnd *cwnd);
unsigned int ib_at_backoff_ms(unsigned int first_ms, unsigned int doublings, unsigned int max_ms,
			      u32 random);

#endif

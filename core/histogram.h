/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_HISTOGRAM_H
#define IB_AT_HISTOGRAM_H

#include <linux/atomic.h>
#include <linux/bitops.h>

/* From 16 us, doubling up to 16.8 s. The last takes all that is longer. */
#define IB_AT_BUCKETS		22
#define IB_AT_FIRST_BUCKET_BITS	4

/* Round trips. */
struct ib_at_histogram {
	atomic64_t buckets[IB_AT_BUCKETS];
	atomic64_t sum_us;
};

static inline u64 ib_at_bucket_limit_us(unsigned int bucket)
{
	return BIT_ULL(IB_AT_FIRST_BUCKET_BITS + bucket);
}

static inline void ib_at_histogram_add(struct ib_at_histogram *histogram, u64 us)
{
	unsigned int bucket = us ? fls64((us - 1) >> IB_AT_FIRST_BUCKET_BITS) : 0;

	atomic64_inc(&histogram->buckets[min(bucket, IB_AT_BUCKETS - 1U)]);
	atomic64_add(us, &histogram->sum_us);
}

#endif

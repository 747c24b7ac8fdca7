/* SPDX-License-Identifier: GPL-2.0 */
/* When a port asks the SA for more than its misses. The benchmark of large subnets uses these. */
#ifndef IB_AT_PATH_BUDGET_H
#define IB_AT_PATH_BUDGET_H

#include <linux/minmax.h>
#include <linux/types.h>

/* After an SM event, so many audits follow each other with no pause. */
#define IB_AT_FIRST_AUDITS 3

/*
 * How many single queries pay for a table: from a sixth of the subnet's @size with no @discount,
 * down to a tenth. Documentation/performance.md derives these from what a table costs OpenSM.
 *
 * Each port draws its @discount. The wider the range, the fewer hosts of a job buy at one time.
 * With the three queries that find its price, no table is cheaper than 8.
 */
static inline unsigned int ib_at_table_price(unsigned int size, u8 discount)
{
	return max(size * (640 - discount) / (6 * 640), 8U);
}

/* What a table may take once it is the SA's next job: a busy SM, and the work for each port. */
static inline unsigned int ib_at_table_wait_us(unsigned int size)
{
	return 50000 + 5 * size;
}

#endif

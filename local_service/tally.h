/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_LS_TALLY_H
#define IB_AT_LS_TALLY_H

#include <linux/types.h>

enum ib_at_tally_item {
	IB_AT_TALLY_QUERIES,
	IB_AT_TALLY_ANSWERED,
	IB_AT_TALLY_WOULD_ANSWER,
	IB_AT_TALLY_SA_SENDS,
	IB_AT_TALLY_TABLES,
	IB_AT_TALLY_AUDITS,
	IB_AT_TALLY_AUDITS_DIFFERED,
	IB_AT_TALLY_ITEMS
};

/**
 * struct ib_at_tally - what the local service did in some time
 * @span: that time, in jiffies
 * @counts: by &enum ib_at_tally_item
 */
struct ib_at_tally {
	u64 span;
	unsigned long counts[IB_AT_TALLY_ITEMS];
};

void ib_at_tally_read(struct ib_at_tally *tally, bool recent);
int ib_at_tally_init(void);
void ib_at_tally_exit(void);

#endif

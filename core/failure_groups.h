/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_FAILURE_GROUPS_H
#define IB_AT_FAILURE_GROUPS_H

#include "core/failure.h"

/**
 * struct ib_at_failure_group - one asker's failures for one peer and reason
 * @latest: the last of them
 * @first_ms: when the first was, by the wall clock
 * @count: how many there were
 */
struct ib_at_failure_group {
	struct ib_at_failure latest;
	u64 first_ms;
	u64 count;
};

void ib_at_failure_group_add(const struct ib_at_failure *failure);
bool ib_at_failure_group_next(u64 net_cookie, unsigned long *cursor,
			      struct ib_at_failure_group *group);

#endif

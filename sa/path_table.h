/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_BATCH_H
#define IB_AT_SA_BATCH_H

#include "sa/shared_query.h"

void ib_at_batch_join(struct ib_at_lookup *lookup);
void ib_at_batch_leave(struct ib_at_lookup *lookup);
void ib_at_batches_close(const struct ib_at_cache_filter *filter);

#endif

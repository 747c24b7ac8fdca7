/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_TABLE_H
#define IB_AT_SA_PATH_TABLE_H

#include "sa/shared_query.h"

void ib_at_path_table_join(struct ib_at_shared_query *shared);
void ib_at_path_table_leave(struct ib_at_shared_query *shared);
void ib_at_path_tables_close(const struct ib_at_cache_filter *filter);

#endif

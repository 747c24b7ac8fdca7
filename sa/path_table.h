/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_TABLE_H
#define IB_AT_SA_PATH_TABLE_H

#include "sa/shared_query.h"

/* These are under the query lock. */
void ib_at_path_table_submit(struct ib_at_shared_query *shared);
void ib_at_path_table_leave(struct ib_at_shared_query *shared);
bool ib_at_path_table_recall(const struct ib_at_question *question, bool trusted);
bool ib_at_path_table_has(const struct ib_at_question *question);
bool ib_at_path_table_is_coming(const struct ib_at_question *question);
void ib_at_path_table_declined(const struct ib_at_question *question);
bool ib_at_path_table_is_wanted(const struct ib_at_question *question);

void ib_at_path_tables_invalidate(const struct ib_at_cache_filter *filter);
void ib_at_path_tables_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_TABLE_H
#define IB_AT_SA_PATH_TABLE_H

#include "sa/table_store.h"

/* These are under the query lock. */
void ib_at_path_table_submit(struct ib_at_shared_query *shared);
void ib_at_path_table_leave(struct ib_at_shared_query *shared);
bool ib_at_path_table_is_coming(const struct ib_at_question *question);
void ib_at_path_table_declined(const struct ib_at_question *question);
bool ib_at_path_table_is_wanted(const struct ib_at_question *question);

#endif

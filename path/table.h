/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PATH_TABLE_H
#define IB_AT_PATH_TABLE_H

#include "path/peer.h"

/* These are under the port's lock. */
bool ib_at_table_park(struct ib_at_path_query *query, const struct ib_at_port_state *state);
void ib_at_table_query_ended(struct ib_at_path_query *query);
bool ib_at_table_recall(const struct ib_at_port_state *state, const struct ib_at_path_key *key,
			const struct ib_at_path *cached, bool trusted);
bool ib_at_table_gave(struct ib_at_port *port, const struct ib_at_path_key *key,
		      const struct ib_at_path *path);
void ib_at_tables_size_ended(struct ib_at_port *port);

void ib_at_tables_drop(struct ib_at_port *port, const struct ib_at_cache_filter *filter);
struct ib_at_tables *ib_at_tables_create(struct ib_at_port *port);
void ib_at_tables_stop(struct ib_at_tables *tables);

#endif

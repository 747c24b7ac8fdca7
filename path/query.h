/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PATH_QUERY_H
#define IB_AT_PATH_QUERY_H

#include "path/peer.h"

/**
 * struct ib_at_path_question - a path that is wanted
 * @key: what to ask
 * @state: through which port
 * @local: from which of its GIDs
 * @fresh: no table may answer it
 * @alone: nor may it join another request's query
 * @for_service: the local service asks
 * @repairs: if the peer turns out to be gone, its neighbour entries are to be checked. Not for
 *	any user's request, and not for IPoIB's: the reply to that ARP would need a path again.
 */
struct ib_at_path_question {
	struct ib_at_path_key key;
	const struct ib_at_port_state *state;
	const struct ib_at_endpoint *local;
	bool fresh;
	bool alone;
	bool for_service;
	bool repairs;
};

bool ib_at_path_query_has_joined(struct ib_at_attempt *attempt,
				 const struct ib_at_path_question *question);

/* These are under the port's lock. */
struct ib_at_path_query *ib_at_path_query_joined(struct ib_at_attempt *attempt,
						 const struct ib_at_path_question *question);
struct ib_at_path_query *ib_at_path_query_join(struct ib_at_attempt *attempt,
					       const struct ib_at_path_question *question);
bool ib_at_path_refresh_is_due(const struct ib_at_path *path);
void ib_at_path_refresh(const struct ib_at_path_question *question, struct ib_at_path *path);

#endif

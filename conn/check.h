/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_CHECK_H
#define IB_AT_CHECK_H

#include "ib_addr.h"

/**
 * struct ib_at_finding - one look at a watched path; it shares nothing with the watch
 * @watched: the path
 * @peer: its far end, with a reference; or NULL
 * @began: when the check did
 * @generation: the port's, when the SA was last asked
 * @lost_before: how many probes @peer had lost by then
 * @counting: @lost_before is set
 * @fresh: the cache is not to be believed
 * @cause: an &enum ib_at_cause
 * @has_route: @route is set
 * @route: the path to use instead
 */
struct ib_at_finding {
	struct ib_at_watched watched;
	struct ib_at_peer *peer;
	unsigned long began;
	u32 generation;
	u8 lost_before;
	bool counting;
	bool fresh;
	u8 cause;
	bool has_route;
	struct ib_at_route route;
};

int ib_at_check_path(struct ib_at_req *req, struct net *net, struct ib_at_finding *finding);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_EVENTS_H
#define IB_AT_EVENTS_H

#include "core/failure.h"

enum ib_at_event_type {
	IB_AT_EVENT_PORT_ADDED,
	IB_AT_EVENT_PORT_REMOVED,
	IB_AT_EVENT_PORT_UP,
	IB_AT_EVENT_PORT_DOWN,
	IB_AT_EVENT_PORT_CHANGED,
	IB_AT_EVENT_SM_CHANGED,
	IB_AT_EVENT_SA_SILENT,
	IB_AT_EVENT_SA_BACK,
	IB_AT_EVENT_PATH_CHANGED,
	IB_AT_EVENT_PATH_LOST,
	IB_AT_EVENT_FAILURE,
	IB_AT_EVENT_AUDIT_FINDING,
};

/**
 * struct ib_at_event - something that an operator may be watching for
 * @type: what happened
 * @net: the inode number of the one namespace that may hear, or 0 for all that see @port
 * @port: where; NULL for a failure
 * @silence: for how many jiffies the SA has been, or was, silent
 * @former: a path as it was cached
 * @path: as the SA gives it now, unless it is lost
 * @failure: a request's
 * @finding: the name of what an audit has found
 */
struct ib_at_event {
	enum ib_at_event_type type;
	u32 net;
	const struct ib_at_port *port;
	unsigned long silence;
	const struct sa_path_rec *former;
	const struct sa_path_rec *path;
	const struct ib_at_failure *failure;
	const char *finding;
};

/* Runs under RCU and any of our locks. */
typedef void (*ib_at_event_fn)(const struct ib_at_event *event);

void ib_at_event_send(const struct ib_at_event *event);
void ib_at_events_connect(ib_at_event_fn listener);

#endif

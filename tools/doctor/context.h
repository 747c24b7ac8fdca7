/* SPDX-License-Identifier: GPL-2.0 */
/* What every check is given. */
#ifndef IBAT_DOCTOR_CONTEXT_H
#define IBAT_DOCTOR_CONTEXT_H

#include "ask.h"
#include "host_files.h"
#include "host_links.h"
#include "host_routes.h"
#include "ib_at_netlink.h"
#include "options.h"
#include "record.h"

/* @needs_address is false if every peer can be reached without one. */
struct doctor {
	struct options options;
	struct targets peers;
	bool needs_address;
	bool module;
	struct port *ports;
	struct link *links;
};

/* For a question by GID through @link, which no cache is to answer. */
static inline struct options link_options(const struct doctor *doctor, const struct link *link)
{
	struct options options = {};

	options_set(&options, OPT_DEV, link->ifindex);
	options_set(&options, OPT_TIMEOUT, doctor->options.value[OPT_TIMEOUT]);
	options_set(&options, OPT_FRESH, 0);
	return options;
}

/* Does the SA give a path to @gid now? */
static inline bool has_path(const struct in6_addr *gid, const struct options *options)
{
	json_object *answer = ask_gid(IB_AT_CMD_PATH, gid, options);
	bool found = !record_get(answer, "reason");

	json_object_put(answer);
	return found;
}

#endif

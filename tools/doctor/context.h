/* SPDX-License-Identifier: GPL-2.0 */
/* What every check is given. */
#ifndef IBAT_DOCTOR_CONTEXT_H
#define IBAT_DOCTOR_CONTEXT_H

#include "host_files.h"
#include "host_links.h"

/* @peer has no family if none is named. */
struct doctor {
	struct options options;
	struct ip peer;
	char peer_text[INET6_ADDRSTRLEN];
	bool module;
	struct port *ports;
	struct link *links;
};

/* For a question by GID through @link. */
static inline struct options link_options(const struct doctor *doctor, const struct link *link)
{
	struct options options = {};

	options_set(&options, OPT_DEV, link->ifindex);
	options_set(&options, OPT_TIMEOUT, doctor->options.value[OPT_TIMEOUT]);
	return options;
}

#endif

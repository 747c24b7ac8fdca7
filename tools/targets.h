/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_TARGETS_H
#define IBAT_TARGETS_H

#include <json.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "defs.h"
#include "host_files.h"
#include "host_links.h"
#include "options.h"
#include "parse.h"

/* How a peer is named. One that was named by LID gets its GID before it is asked about. */
enum { BY_IP = BIT(0), BY_GID = BIT(1), BY_MAC = BIT(2), BY_LID = BIT(3) };

/* Beside BY_IP and BY_GID: IPv6 text is a GID if it is link-local or has a local port's prefix. */
#define GUESS_BY_PREFIX BIT(4)
/* A peer that is named twice, in whatever way, counts once. */
#define EACH_ONCE BIT(5)

/* One port to ask from: by @link if there is one, and in its partition unless @pkey is set. */
struct rail {
	const struct port *port;
	const struct link *link;
	uint16_t pkey;
};

/* With a @failure, the kernel is not asked. @name is the host name in @text, if it is one. */
struct target {
	const char *text;
	const char *name;
	unsigned int by;
	bool needs_prefix;
	json_object *failure;
	/* Unless NULL, where it is asked for, whatever the options say. */
	const struct rail *rail;
	struct ip ip;
	struct in6_addr gid;
	uint8_t mac[ETH_ALEN];
	uint16_t lid;
};

struct targets {
	struct target *list;
	size_t count;
	size_t room;
};

bool is_lid(const char *word);
unsigned int targets_take_kind(struct options *options, unsigned int allowed);
void targets_append(struct targets *targets, const struct target *target);
void targets_add(struct targets *targets, const struct options *options, const char *word,
		 unsigned int by);
struct targets targets_parse(const struct options *options, unsigned int by);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What every check of "ibat qualify" is given. */
#ifndef IBAT_QUALIFY_CONTEXT_H
#define IBAT_QUALIFY_CONTEXT_H

#include "ask.h"
#include "qualify/mad.h"

/* Enough to meet each kind of host, and few enough to be no load. */
#define PEERS_MAX	32
#define SA_TIMEOUT_MS	2000
#define SA_TRIES	5

/* @name is for findings. @path is what an independent query gave, if @has_path. */
struct trial_peer {
	char *name;
	struct in6_addr gid;
	bool has_path;
	struct path_record path;
};

/**
 * struct trial - the checks of one interface
 * @options: the command's
 * @link: the interface
 * @port: its port
 * @name: for findings
 * @mads: the port, for queries that do not go through ib_at
 * @peers: the port itself, and then its peers
 * @peer_count: their number
 * @sample: the first peer that has a path, or else the port itself if that has one
 * @claims_qos: the SA says that it has QoS
 * @sl_varies: it draws an SL for each query
 * @tells_size: it says how large the subnet is, without which ib_at fetches no table
 *
 * With the option "anonymous" the names are numbers, and no message has any other name.
 */
struct trial {
	const struct options *options;
	const struct link *link;
	const struct port *port;
	char *name;
	struct mad_port mads;
	struct trial_peer peers[1 + PEERS_MAX];
	size_t peer_count;
	const struct trial_peer *sample;
	bool claims_qos;
	bool sl_varies;
	bool tells_size;
};

#endif

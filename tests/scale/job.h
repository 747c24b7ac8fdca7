/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCALE_JOB_H
#define SCALE_JOB_H

#include "sa.h"

/**
 * struct job - hosts that each resolve routes to the same peers
 * @name: for its row
 * @clients: how many hosts do so, the subnet's last
 * @sample: how many of those are played, evenly spread
 * @together: how many of those run at one time
 * @peers: as many as @clients for each other; else that many targets, the subnet's first
 * @ranks: routes to each peer, each with a TCP port of its own
 * @in_turn: a host waits for each route before it asks for the next
 * @knows_neighbours: no ARP is needed, so IPoIB asks for no path
 */
struct job {
	const char *name;
	unsigned int clients;
	unsigned int sample;
	unsigned int together;
	unsigned int peers;
	unsigned int ranks;
	bool in_turn;
	bool knows_neighbours;
};

struct result job_play(const struct job *job, bool with_ib_at, unsigned int size);

#endif

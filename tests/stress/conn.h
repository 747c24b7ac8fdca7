/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_CONN_H
#define STRESS_CONN_H

#include <linux/prandom.h>

#include "ib_addr.h"

/* 192.0.2.0, whose hosts requests.c describes. */
#define NETWORK	0xc0000200

/**
 * struct storm - what the threads share
 * @net: the loader's namespace
 * @client: the one client
 * @guids: the GUIDs of hosts 2 and 3
 * @seed: for the threads' choices
 */
struct storm {
	struct net *net;
	struct ib_at_client *client;
	const unsigned long long *guids;
	unsigned int seed;
};

static inline u32 choose(struct rnd_state *random, u32 limit)
{
	return prandom_u32_state(random) % limit;
}

/* Threads, whose data is the storm. The first leaves its watches started. */
int race_watches(void *storm);
int race_ids(void *storm);
/* Once the client is unregistered. */
void free_watches(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ARP_H
#define IB_AT_ARP_H

#include "host/route.h"

/**
 * struct ib_at_arp_entry - a neighbour entry at one moment; all zero if there is none
 * @state: its NUD state
 * @is_shared: while it is being resolved, somebody has used it who did not start that
 * @updated: when it took that state
 */
struct ib_at_arp_entry {
	u8 state;
	bool is_shared;
	unsigned long updated;
};

int ib_at_arp_resolve(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
		      struct ib_at_addr *result);
int ib_at_arp_self(struct ib_at_attempt *attempt, const struct ib_at_hop *hop,
		   struct ib_at_addr *result);
bool ib_at_arp_reprobe(struct net_device *dev, const struct in6_addr *ip, const union ib_gid *gid,
		       unsigned long confirmed_after);
struct ib_at_arp_entry ib_at_arp_peek(struct net_device *dev, const struct in6_addr *ip);
void ib_at_arp_let_go(struct net_device *dev, const struct in6_addr *ip);
void ib_at_arp_use(struct neighbour *neigh);
void ib_at_arp_broadcast(const struct neighbour *neigh);

struct ib_at_awaited_set *ib_at_awaited_set_create(void);

int ib_at_arp_init(void);
void ib_at_arp_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_IFADDR_H
#define IB_AT_IFADDR_H

#include "ib_addr.h"

/* All but the first are not, or not yet, for other hosts to use. */
enum ib_at_addr_kind {
	IB_AT_ADDR_PUBLIC,
	IB_AT_ADDR_LINK_LOCAL,
	IB_AT_ADDR_TEMPORARY,
	IB_AT_ADDR_TENTATIVE,
};

/**
 * struct ib_at_netif - an IPoIB interface that is up, on a port that we know
 * @net: its namespace
 * @ifindex: its index there
 * @local: its port
 */
struct ib_at_netif {
	struct net *net;
	int ifindex;
	struct ib_at_endpoint local;
};

/**
 * struct ib_at_ifaddr - an address of an interface
 * @ip: the address
 * @kind: an &enum ib_at_addr_kind
 * @dad_running: its kind will change, and no event will say so
 */
struct ib_at_ifaddr {
	struct in6_addr ip;
	u8 kind;
	bool dad_running;
};

/* Each returns an array for kvfree(), or NULL without memory. */
struct ib_at_netif *ib_at_netifs_read(unsigned int *count);
struct ib_at_ifaddr *ib_at_ifaddrs_read(const struct ib_at_netif *netif,
					const struct in6_addr *only, unsigned int *count);

#endif

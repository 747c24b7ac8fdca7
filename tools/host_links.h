/* SPDX-License-Identifier: GPL-2.0 */
/* This host's interfaces, by rtnetlink, because /sys/class/net may show another namespace. */
#ifndef IBAT_HOST_LINKS_H
#define IBAT_HOST_LINKS_H

#include <net/if.h>

#include "ibat.h"

struct address {
	struct address *next;
	struct ip ip;
	unsigned int prefix;
};

/* An IPoIB interface or a bond of them. @master is its bond or its VRF. */
struct link {
	struct link *next;
	char name[IF_NAMESIZE];
	unsigned int ifindex;
	unsigned int master;
	bool up;
	bool carrier;
	bool slave;
	uint16_t pkey;
	struct in6_addr gid;
	struct address *addresses;
};

struct link *links_read(void);
void links_free(struct link *links);
struct link *link_by_index(struct link *links, unsigned int ifindex);
struct link *link_with_address(struct link *links, const struct ip *ip);
bool link_has_subnet(const struct link *link, const struct ip *ip);
unsigned int route_interface(const struct ip *dst, const struct ip *src, unsigned int ifindex);

#endif

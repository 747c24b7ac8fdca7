/* SPDX-License-Identifier: GPL-2.0 */
/* This host's interfaces, by rtnetlink, because /sys/class/net may show another namespace. */
#ifndef IBAT_HOST_LINKS_H
#define IBAT_HOST_LINKS_H

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "parse.h"

struct address {
	struct address *next;
	struct ip ip;
	unsigned int prefix;
	uint8_t flags;
	uint8_t scope;
};

/* An IPoIB interface or a bond. @master is its bond or its VRF; the verdicts are doctor's. */
struct link {
	struct link *next;
	char name[IF_NAMESIZE];
	unsigned int ifindex;
	unsigned int master;
	bool up;
	bool carrier;
	bool slave;
	bool child;
	bool no_arp;
	bool bond;
	bool monitored;
	enum { UNSEEN, UNUSABLE, USABLE } verdict;
	enum { SL_UNTRIED, SL_STEADY, SL_DRAWN } sl_verdict;
	uint16_t pkey;
	struct in6_addr gid;
	struct address *addresses;
};

/* An entry of the neighbour table that has an IPoIB address. */
struct neighbour {
	unsigned int ifindex;
	struct ip ip;
	struct in6_addr gid;
};

struct neighbours {
	struct neighbour *list;
	size_t count;
};

struct link *host_links(void);
struct link *link_by_index(struct link *links, unsigned int ifindex);
struct link *link_by_name(struct link *links, const char *name);
bool same_prefix(const struct ip *a, const struct ip *b, unsigned int bits);
struct link *link_with_address(struct link *links, const struct ip *ip);
bool link_has_subnet(const struct link *link, const struct ip *ip);
const struct neighbours *host_neighbours(void);
bool neighbour_gid(const struct ip *ip, struct in6_addr *gid);
unsigned int neighbour_table_full(int family);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel tells anybody about this host, with or without ib_at. */
#ifndef IBAT_HOST_H
#define IBAT_HOST_H

#include <net/if.h>

#include "ibat.h"

#define PKEY_FULL	0x8000
#define LINE_SIZE	128

/* host_files.c: sysfs and procfs */

enum { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* @name is DEVICE/NUMBER. @verdict is what doctor has found so far. */
struct port {
	struct port *next;
	char *path;
	char name[LINE_SIZE];
	long state;
	long lid;
	long sm_lid;
	char physical[LINE_SIZE];
	enum { UNCHECKED, BROKEN, ACTIVE, ANSWERED } verdict;
};

ATTRIBUTE(format(printf, 1, 2)) long read_number(const char *path, ...);
struct port *ports_read(void);
void ports_free(struct port *ports);
struct port *port_with_guid(struct port *ports, const struct in6_addr *gid);
uint16_t port_pkey(const struct port *port, uint16_t pkey);
unsigned int path_listeners(void);

/* host_links.c: rtnetlink, because /sys/class/net may show another namespace */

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

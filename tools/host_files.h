/* SPDX-License-Identifier: GPL-2.0 */
/* What sysfs and procfs tell anybody about this host, with or without ib_at. */
#ifndef IBAT_HOST_FILES_H
#define IBAT_HOST_FILES_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "defs.h"

#define PARAMETERS	"/sys/module/ib_at/parameters/"
#define LINE_SIZE	128
#define PARTITIONS_MAX	128

enum { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* @name is DEVICE/NUMBER, and @gid the first. @verdict is what doctor has found so far. */
struct port {
	struct port *next;
	char *path;
	char name[LINE_SIZE];
	long number;
	struct in6_addr gid;
	long state;
	long lid;
	long sm_lid;
	char physical[LINE_SIZE];
	enum { UNCHECKED, BROKEN, ACTIVE, ANSWERED } verdict;
};

/* @tail is the last four bytes of the group's address. */
struct group {
	uint16_t pkey;
	uint32_t tail;
};

struct groups {
	struct group *list;
	size_t count;
};

ATTRIBUTE(format(printf, 2, 3)) bool read_line(char line[LINE_SIZE], const char *path, ...);
ATTRIBUTE(format(printf, 1, 2)) long read_number(const char *path, ...);
struct port *host_ports(void);
bool port_has_name(const struct port *port, const char *name);
struct port *port_named(struct port *ports, const char *name);
struct port *port_with_guid(struct port *ports, const struct in6_addr *gid);
unsigned int port_gid_index(const struct port *port, const struct in6_addr *gid);
unsigned int port_pkey_index(const struct port *port, uint16_t pkey);
size_t port_partitions(const struct port *port, uint16_t pkeys[PARTITIONS_MAX]);
uint16_t port_pkey(const struct port *port, uint16_t pkey);
struct groups groups_read(unsigned int ifindex);
uint16_t stale_group_pkey(const struct groups *groups, const struct in6_addr *ip, uint16_t pkey);
unsigned int path_listeners(void);

#endif

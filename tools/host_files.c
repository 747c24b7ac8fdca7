// SPDX-License-Identifier: GPL-2.0
/* InfiniBand ports and settings, from sysfs and procfs. */

#include <arpa/inet.h>
#include <glob.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "gid.h"
#include "host_files.h"
#include "output.h"
#include "words.h"

#define DEVICES		"/sys/class/infiniband/"
#define SOLICITED_NODE	0xff000000

/* Returns false, with @line empty, if the file cannot be read. */
static bool vread_line(char line[LINE_SIZE], const char *format, va_list args)
{
	char *path = vformat(format, args);
	FILE *file = fopen(path, "r");
	bool found = file && fgets(line, LINE_SIZE, file);

	line[found ? strcspn(line, "\n") : 0] = '\0';
	if (file)
		fclose(file);
	free(path);
	return found;
}

bool read_line(char line[LINE_SIZE], const char *path, ...)
{
	va_list args;
	bool found;

	va_start(args, path);
	found = vread_line(line, path, args);
	va_end(args);
	return found;
}

/* The number that a file begins with, or -1 if it cannot be read. */
long read_number(const char *path, ...)
{
	char line[LINE_SIZE];
	va_list args;
	bool found;

	va_start(args, path);
	found = vread_line(line, path, args);
	va_end(args);
	return found ? strtol(line, NULL, 0) : -1;
}

static struct port *port_read(const char *path)
{
	struct port *port = must(calloc(1, sizeof(*port)));
	const char *device = path + strlen(DEVICES);
	char line[LINE_SIZE];

	port->path = must(strdup(path));
	snprintf(port->name, sizeof(port->name), "%.*s%s", (int)strcspn(device, "/"), device,
		 strrchr(path, '/'));
	port->number = atol(strrchr(path, '/') + 1);
	read_line(line, "%s/gids/0", path);
	inet_pton(AF_INET6, line, &port->gid);
	port->state = read_number("%s/state", path);
	port->lid = read_number("%s/lid", path);
	port->sm_lid = read_number("%s/sm_lid", path);
	read_line(line, "%s/phys_state", path);
	snprintf(port->physical, sizeof(port->physical), "%s", line + strspn(line, "0123456789: "));
	return port;
}

/* Those with InfiniBand's link layer, read once. */
struct port *host_ports(void)
{
	static struct port *ports;
	struct port **last = &ports;
	char layer[LINE_SIZE];
	glob_t found;

	if (ports || glob(DEVICES "*/ports/*", 0, NULL, &found))
		return ports;
	for (char **path = found.gl_pathv; *path; path++) {
		read_line(layer, "%s/link_layer", *path);
		if (!is_word(layer, "InfiniBand"))
			continue;
		*last = port_read(*path);
		last = &(*last)->next;
	}
	globfree(&found);
	return ports;
}

/* DEVICE, or DEVICE/NUMBER as the rdma tool prints it, or DEVICE:NUMBER as UCX does. */
bool port_has_name(const struct port *port, const char *name)
{
	size_t length = strcspn(port->name, "/");

	return !strncmp(port->name, name, length) &&
	       (!name[length] || (strchr("/:", name[length]) &&
				  !strcmp(name + length + 1, port->name + length + 1)));
}

struct port *port_named(struct port *ports, const char *name)
{
	while (ports && !port_has_name(ports, name))
		ports = ports->next;
	return ports;
}

/* The prefix is not compared: an interface that is down keeps an old one. -1 if it has none. */
static int gid_index(const struct port *port, const struct in6_addr *gid)
{
	char line[LINE_SIZE];
	struct in6_addr own;

	for (int i = 0; read_line(line, "%s/gids/%d", port->path, i); i++)
		if (inet_pton(AF_INET6, line, &own) == 1 && same_guid(&own, gid))
			return i;
	return -1;
}

struct port *port_with_guid(struct port *ports, const struct in6_addr *gid)
{
	for (struct port *port = ports; port; port = port->next)
		if (same_guid(&port->gid, gid))
			return port;
	for (struct port *port = ports; port; port = port->next)
		if (gid_index(port, gid) >= 0)
			return port;
	return NULL;
}

/* The place of @gid in the port's table, or 0. */
unsigned int port_gid_index(const struct port *port, const struct in6_addr *gid)
{
	int index = gid_index(port, gid);

	return index < 0 ? 0 : index;
}

/* The place of exactly @pkey in the port's table, or 0. */
unsigned int port_pkey_index(const struct port *port, uint16_t pkey)
{
	long entry;

	for (int i = 0; (entry = read_number("%s/pkeys/%d", port->path, i)) >= 0; i++)
		if (entry == pkey)
			return i;
	return 0;
}

/* The port's partitions, each once and with the membership bit, in the order of its table. */
size_t port_partitions(const struct port *port, uint16_t pkeys[PARTITIONS_MAX])
{
	size_t count = 0, known;
	long entry;

	for (int i = 0; (entry = read_number("%s/pkeys/%d", port->path, i)) >= 0; i++) {
		for (known = 0; known < count && pkeys[known] != (entry | PKEY_FULL);)
			known++;
		if (entry & ~PKEY_FULL && known == count && count < PARTITIONS_MAX)
			pkeys[count++] = entry | PKEY_FULL;
	}
	return count;
}

/* The port's key to the partition of @pkey, a full member's if it has both; or 0. */
uint16_t port_pkey(const struct port *port, uint16_t pkey)
{
	uint16_t found = 0;

	for (int i = 0; !(found & PKEY_FULL); i++) {
		long entry = read_number("%s/pkeys/%d", port->path, i);

		if (entry < 0)
			break;
		if ((entry | PKEY_FULL) == (pkey | PKEY_FULL))
			found = entry;
	}
	return found;
}

/* The multicast groups that an interface has joined. The caller frees the list. */
struct groups groups_read(unsigned int ifindex)
{
	FILE *table = fopen("/proc/net/dev_mcast", "r");
	unsigned int index, pkey, tail;
	struct groups groups = {};
	char line[LINE_SIZE];

	if (!table)
		return groups;
	/* Of the address's 20 bytes, 8 and 9 are the P_Key, and the last four end the group's. */
	while (fgets(line, sizeof(line), table)) {
		if (sscanf(line, "%u %*s %*u %*u %*16s%4x%*12s%8x", &index, &pkey, &tail) != 3 ||
		    index != ifindex)
			continue;
		groups.list = grown(groups.list, groups.count, sizeof(*groups.list));
		groups.list[groups.count++] = (struct group){ pkey, tail };
	}
	fclose(table);
	return groups;
}

/*
 * If the solicited-node group of @ip was joined in another partition than that of
 * @pkey, and only there: that P_Key. Else 0.
 */
uint16_t stale_group_pkey(const struct groups *groups, const struct in6_addr *ip, uint16_t pkey)
{
	uint32_t tail = SOLICITED_NODE | ntohl(ip->s6_addr32[3]);
	uint16_t stale = 0;

	for (size_t i = 0; i < groups->count; i++) {
		if (groups->list[i].tail != tail)
			continue;
		stale = groups->list[i].pkey;
		if ((stale | PKEY_FULL) == (pkey | PKEY_FULL))
			return 0;
	}
	return stale;
}

/* The sockets that the kernel offers path queries to. Only the initial namespace's count. */
unsigned int path_listeners(void)
{
	FILE *table = fopen("/proc/1/net/netlink", "r") ?: fopen("/proc/net/netlink", "r");
	unsigned int count = 0, bus, groups;
	char line[2 * LINE_SIZE];

	if (!table)
		return 0;
	while (fgets(line, sizeof(line), table))
		if (sscanf(line, "%*s %u %*u %x", &bus, &groups) == 2)
			count += bus == NETLINK_RDMA && groups & BIT(RDMA_NL_GROUP_LS - 1);
	fclose(table);
	return count;
}

// SPDX-License-Identifier: GPL-2.0
/* IPoIB interfaces, their addresses and neighbours, from rtnetlink. */

#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attr.h"
#include "defs.h"
#include "host_links.h"
#include "netlink.h"
#include "output.h"
#include "parse.h"

/* Where IPoIB's broadcast address has the P_Key. */
#define PKEY_OFFSET	8

static const uint8_t *link_hwaddr(const struct nlmsghdr *reply, uint16_t type)
{
	const struct nlattr *attr = find_attr(reply, sizeof(struct ifinfomsg), type);

	if (!attr || mnl_attr_get_payload_len(attr) != HWADDR_SIZE)
		return NULL;
	return mnl_attr_get_payload(attr);
}

/* A bond notices a dead link only if one of its two monitors is on. */
static void read_bond(struct link *link, const struct nlattr *info)
{
	const struct nlattr *kind = nested_attr(info, IFLA_INFO_KIND);
	const struct nlattr *data = nested_attr(info, IFLA_INFO_DATA);

	link->bond = kind && data && !strcmp(mnl_attr_get_str(kind), "bond");
	link->monitored = link->bond && (attr_number(nested_attr(data, IFLA_BOND_MIIMON)) ||
					 attr_number(nested_attr(data, IFLA_BOND_ARP_INTERVAL)));
}

static void read_link(const struct nlmsghdr *reply, void *links)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(reply);
	const struct nlattr *master = find_attr(reply, sizeof(*info), IFLA_MASTER);
	const struct nlattr *parent = find_attr(reply, sizeof(*info), IFLA_LINK);
	const uint8_t *broadcast = link_hwaddr(reply, IFLA_BROADCAST);
	const uint8_t *hwaddr = link_hwaddr(reply, IFLA_ADDRESS);
	struct link *link, **last = links;

	if (info->ifi_type != ARPHRD_INFINIBAND || !hwaddr || !broadcast)
		return;
	link = must(calloc(1, sizeof(*link)));
	snprintf(link->name, sizeof(link->name), "%s",
		 mnl_attr_get_str(find_attr(reply, sizeof(*info), IFLA_IFNAME)));
	link->ifindex = info->ifi_index;
	link->master = master ? mnl_attr_get_u32(master) : 0;
	link->up = info->ifi_flags & IFF_UP;
	link->carrier = mnl_attr_get_u8(find_attr(reply, sizeof(*info), IFLA_CARRIER));
	link->slave = info->ifi_flags & IFF_SLAVE;
	link->child = parent && mnl_attr_get_u32(parent) != link->ifindex;
	link->no_arp = info->ifi_flags & IFF_NOARP;
	link->pkey = broadcast[PKEY_OFFSET] << 8 | broadcast[PKEY_OFFSET + 1] | PKEY_FULL;
	memcpy(&link->gid, hwaddr + HWADDR_SIZE - sizeof(link->gid), sizeof(link->gid));
	read_bond(link, find_attr(reply, sizeof(*info), IFLA_LINKINFO));
	while (*last)
		last = &(*last)->next;
	*last = link;
}

static void read_address(const struct nlmsghdr *reply, void *links)
{
	const struct ifaddrmsg *info = mnl_nlmsg_get_payload(reply);
	const struct nlattr *ip = find_attr(reply, sizeof(*info), IFA_LOCAL) ?:
				  find_attr(reply, sizeof(*info), IFA_ADDRESS);
	struct link *link = link_by_index(links, info->ifa_index);
	struct address *address, **last;

	if (!link || !ip || (info->ifa_family != AF_INET && info->ifa_family != AF_INET6))
		return;
	address = must(calloc(1, sizeof(*address)));
	address->ip.family = info->ifa_family;
	address->prefix = info->ifa_prefixlen;
	address->flags = info->ifa_flags;
	address->scope = info->ifa_scope;
	memcpy(&address->ip.bytes, mnl_attr_get_payload(ip), ip_size(&address->ip));
	for (last = &link->addresses; *last;)
		last = &(*last)->next;
	*last = address;
}

/* A bond has its active slave's GID, but the broadcast address of its first, as it was then. */
static void take_slaves_pkeys(struct link *links)
{
	for (const struct link *slave = links; slave; slave = slave->next) {
		struct link *bond = slave->slave ? link_by_index(links, slave->master) : NULL;

		if (bond && !memcmp(&bond->gid, &slave->gid, sizeof(bond->gid)))
			bond->pkey = slave->pkey;
	}
}

/* Read once. */
struct link *host_links(void)
{
	static struct link *links;
	int ret;

	if (links)
		return links;
	ret = rtnl_ask(rtnl_new(RTM_GETLINK, NLM_F_DUMP, sizeof(struct ifinfomsg)), read_link,
		       &links);
	if (!ret)
		ret = rtnl_ask(rtnl_new(RTM_GETADDR, NLM_F_DUMP, sizeof(struct ifaddrmsg)),
			       read_address, links);
	if (ret)
		request_failed(ret);
	take_slaves_pkeys(links);
	return links;
}

struct link *link_by_index(struct link *links, unsigned int ifindex)
{
	while (links && links->ifindex != ifindex)
		links = links->next;
	return links;
}

/* @name is as a record has it, or NULL. */
struct link *link_by_name(struct link *links, const char *name)
{
	return name ? link_by_index(links, if_nametoindex(name)) : NULL;
}

bool same_prefix(const struct ip *a, const struct ip *b, unsigned int bits)
{
	const uint8_t *x = a->bytes.s6_addr, *y = b->bytes.s6_addr;

	return a->family == b->family && !memcmp(x, y, bits / 8) &&
	       (!(bits % 8) || !((x[bits / 8] ^ y[bits / 8]) >> (8 - bits % 8)));
}

struct link *link_with_address(struct link *links, const struct ip *ip)
{
	for (struct link *link = links; link; link = link->next)
		for (const struct address *own = link->addresses; own; own = own->next)
			if (same_prefix(&own->ip, ip, 8 * ip_size(ip)))
				return link;
	return NULL;
}

bool link_has_subnet(const struct link *link, const struct ip *ip)
{
	for (const struct address *own = link->addresses; own; own = own->next)
		if (same_prefix(&own->ip, ip, own->prefix))
			return true;
	return false;
}

static void read_neighbour(const struct nlmsghdr *reply, void *context)
{
	const struct ndmsg *info = mnl_nlmsg_get_payload(reply);
	const struct nlattr *hwaddr = find_attr(reply, sizeof(*info), NDA_LLADDR);
	const struct nlattr *ip = find_attr(reply, sizeof(*info), NDA_DST);
	struct neighbour entry = { .ifindex = info->ndm_ifindex, .ip.family = info->ndm_family };
	struct neighbours *all = context;

	if (!hwaddr || mnl_attr_get_payload_len(hwaddr) != HWADDR_SIZE || !ip ||
	    mnl_attr_get_payload_len(ip) != ip_size(&entry.ip) || info->ndm_state & NUD_NOARP)
		return;
	memcpy(&entry.ip.bytes, mnl_attr_get_payload(ip), ip_size(&entry.ip));
	memcpy(&entry.gid, mnl_attr_get_payload(hwaddr) + HWADDR_SIZE - sizeof(entry.gid),
	       sizeof(entry.gid));
	all->list = grown(all->list, all->count, sizeof(entry));
	all->list[all->count++] = entry;
}

/* Read once. Broadcast and multicast entries are left out. */
const struct neighbours *host_neighbours(void)
{
	static struct neighbours all;

	if (!all.list)
		rtnl_ask(rtnl_new(RTM_GETNEIGH, NLM_F_DUMP, sizeof(struct ndmsg)), read_neighbour,
			 &all);
	return &all;
}

/* What the neighbour table holds; nobody is asked. */
bool neighbour_gid(const struct ip *ip, struct in6_addr *gid)
{
	const struct neighbours *all = host_neighbours();

	for (size_t i = 0; i < all->count; i++) {
		if (same_prefix(&all->list[i].ip, ip, 8 * ip_size(ip))) {
			*gid = all->list[i].gid;
			return true;
		}
	}
	return false;
}

/* The count includes static entries, which the limit spares; so it must have refused one, too. */
static void read_table(const struct nlmsghdr *reply, void *refused)
{
	const struct nlattr *config = find_attr(reply, sizeof(struct ndtmsg), NDTA_CONFIG);
	const struct nlattr *limit = find_attr(reply, sizeof(struct ndtmsg), NDTA_THRESH3);
	const struct nlattr *stats = find_attr(reply, sizeof(struct ndtmsg), NDTA_STATS);
	struct ndt_config now;
	struct ndt_stats past;

	if (!config || !limit || !stats)
		return;
	memcpy(&now, mnl_attr_get_payload(config), sizeof(now));
	memcpy(&past, mnl_attr_get_payload(stats), sizeof(past));
	if (now.ndtc_entries >= mnl_attr_get_u32(limit) && past.ndts_table_fulls)
		*(unsigned int *)refused = past.ndts_table_fulls;
}

/* If the table is full now, how many entries it has refused so far. Else 0. */
unsigned int neighbour_table_full(int family)
{
	struct nlmsghdr *request = rtnl_new(RTM_GETNEIGHTBL, NLM_F_DUMP, sizeof(struct ndtmsg));
	struct ndtmsg *table = mnl_nlmsg_get_payload(request);
	unsigned int refused = 0;

	table->ndtm_family = family;
	rtnl_ask(request, read_table, &refused);
	return refused;
}

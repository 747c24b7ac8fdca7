// SPDX-License-Identifier: GPL-2.0
/* GIDs that only the local ports' subnet prefixes can complete or tell from IPv6. */

#include <string.h>

#include "ibat.h"

static const void *port_prefix(const struct nlmsghdr *interface)
{
	const struct nlattr *sgid = reply_attr(interface, IB_AT_A_SGID);

	return sgid ? mnl_attr_get_payload(sgid) : NULL;
}

struct search {
	struct in6_addr *gid;
	unsigned int ifindex;
	bool found;
};

/* Without an interface, the first that works: the one that the look-up will use. */
static void take_prefix(const struct nlmsghdr *interface, void *context)
{
	unsigned int ifindex = mnl_attr_get_u32(reply_attr(interface, IB_AT_A_IFINDEX));
	const void *prefix = port_prefix(interface);
	struct search *search = context;

	if (search->found || !prefix ||
	    (search->ifindex ? ifindex != search->ifindex : !!reply_attr(interface, IB_AT_A_ERRNO)))
		return;
	memcpy(search->gid, prefix, GID_PREFIX_SIZE);
	search->found = true;
}

static void match_prefix(const struct nlmsghdr *interface, void *context)
{
	const void *prefix = port_prefix(interface);
	struct search *search = context;

	search->found |= prefix && !memcmp(search->gid, prefix, GID_PREFIX_SIZE);
}

void parse_gid(const char *text, unsigned int ifindex, struct in6_addr *gid)
{
	struct search search = { .gid = gid, .ifindex = ifindex };
	enum gid_form form = scan_gid(text, gid);

	if (form == GID_INVALID)
		die(EXIT_USAGE, "\"%s\" is not a GID", text);
	if (form == GID_GUID_ONLY)
		request_dump(IB_AT_CMD_INTERFACE_GET, take_prefix, &search);
}

/* For a word that may be a GID or an IP address. A link-local IP address has a scope. */
bool names_gid(const char *text)
{
	struct in6_addr gid;
	struct search search = { .gid = &gid };
	enum gid_form form = scan_gid(text, &gid);

	if (form != GID_AS_IPV6)
		return form != GID_INVALID;
	if (IN6_IS_ADDR_LINKLOCAL(&gid))
		return true;
	request_dump(IB_AT_CMD_INTERFACE_GET, match_prefix, &search);
	return search.found;
}

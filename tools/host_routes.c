// SPDX-License-Identifier: GPL-2.0
/* The IP stack's routes and rules, from rtnetlink. */

#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "attr.h"
#include "host_routes.h"
#include "netlink.h"
#include "output.h"
#include "record.h"

static struct nlmsghdr *route_request(const struct ip *dst, const struct ip *src,
				      unsigned int ifindex, unsigned int flags)
{
	struct nlmsghdr *request = rtnl_new(RTM_GETROUTE, NLM_F_ACK, sizeof(struct rtmsg));
	struct rtmsg *route = mnl_nlmsg_get_payload(request);

	route->rtm_family = dst->family;
	route->rtm_flags = flags;
	route->rtm_dst_len = 8 * ip_size(dst);
	mnl_attr_put(request, RTA_DST, ip_size(dst), &dst->bytes);
	if (src->family == dst->family) {
		route->rtm_src_len = route->rtm_dst_len;
		mnl_attr_put(request, RTA_SRC, ip_size(src), &src->bytes);
	}
	if (ifindex)
		mnl_attr_put_u32(request, RTA_OIF, ifindex);
	return request;
}

static void read_route(const struct nlmsghdr *reply, void *context)
{
	const struct rtmsg *info = mnl_nlmsg_get_payload(reply);
	struct route *route = context;

	route->kind = info->rtm_type == RTN_UNICAST ? ROUTE_OUT : ROUTE_HERE;
	if (route->kind == ROUTE_OUT)
		route->out = attr_number(find_attr(reply, sizeof(*info), RTA_OIF));
}

struct route route_get(const struct ip *dst, const struct ip *src, unsigned int ifindex)
{
	struct route route = {};

	rtnl_ask(route_request(dst, src, ifindex, 0), read_route, &route);
	return route;
}

/* The header of a rule is laid out as a route's, and FRA_DST is RTA_DST. */
static struct prefix prefix_of(const struct nlmsghdr *reply)
{
	const struct rtmsg *info = mnl_nlmsg_get_payload(reply);
	const struct nlattr *dst = find_attr(reply, sizeof(*info), RTA_DST);
	struct prefix prefix = { .ip.family = info->rtm_family };

	if (dst && mnl_attr_get_payload_len(dst) == ip_size(&prefix.ip)) {
		memcpy(&prefix.ip.bytes, mnl_attr_get_payload(dst), ip_size(&prefix.ip));
		prefix.length = info->rtm_dst_len;
	}
	return prefix;
}

static void name_route(const struct nlmsghdr *reply, void *text)
{
	uint64_t table = attr_number(find_attr(reply, sizeof(struct rtmsg), RTA_TABLE));
	struct prefix prefix = prefix_of(reply);
	char ip[INET6_ADDRSTRLEN];

	bytes_text(&prefix.ip.bytes, ip_size(&prefix.ip), ip);
	if (prefix.length)
		append_text(text, "the route %s/%u", ip, prefix.length);
	else
		append_text(text, "the default route");
	if (table && table != RT_TABLE_MAIN)
		append_text(text, " of table %ju", (uintmax_t)table);
}

/* Which route that is, in words that are to be freed. */
char *route_text(const struct ip *dst, const struct ip *src, unsigned int ifindex)
{
	char *text = NULL;

	rtnl_ask(route_request(dst, src, ifindex, RTM_F_FIB_MATCH | RTM_F_LOOKUP_TABLE), name_route,
		 &text);
	return text ?: format_text("a route");
}

static void read_prefix(const struct nlmsghdr *reply, void *context)
{
	struct prefix prefix = prefix_of(reply);
	struct prefixes *all = context;

	if (!prefix.length || (prefix.ip.family != AF_INET && prefix.ip.family != AF_INET6))
		return;
	all->list = grown(all->list, all->count, sizeof(prefix));
	all->list[all->count++] = prefix;
}

/* The destinations of all tables' routes and of all rules, read once. */
const struct prefixes *routed_prefixes(void)
{
	static struct prefixes all;

	if (all.list)
		return &all;
	rtnl_ask(rtnl_new(RTM_GETROUTE, NLM_F_DUMP, sizeof(struct rtmsg)), read_prefix, &all);
	rtnl_ask(rtnl_new(RTM_GETRULE, NLM_F_DUMP, sizeof(struct fib_rule_hdr)), read_prefix, &all);
	return &all;
}

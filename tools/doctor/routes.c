// SPDX-License-Identifier: GPL-2.0
/*
 * Is all of an interface's subnet, and each of its neighbours, routed by that interface?
 * rdma_cm fails for a peer that is not, and a listener rejects it.
 *
 * The kernel is asked, so that rules count. The answer can differ only where a route or a rule
 * begins or ends, so the first and the last host of each are tried.
 */

#include <linux/if_addr.h>
#include <stdlib.h>

#include "doctor/report.h"
#include "doctor/routes.h"
#include "output.h"

/* The first or the last address of @prefix that a host can have. */
static struct ip host_in(const struct prefix *prefix, bool last)
{
	unsigned int bits = 8 * ip_size(&prefix->ip);
	struct ip ip = prefix->ip;

	for (unsigned int bit = prefix->length; bit < bits; bit++) {
		bool set = last != (bit == bits - 1 && prefix->length < bits - 1);
		uint8_t *byte = &ip.bytes.s6_addr[bit / 8], mask = 0x80 >> bit % 8;

		*byte = set ? *byte | mask : *byte & ~mask;
	}
	return ip;
}

/* Returns false, with a finding, unless @link leads there, or another interface on that subnet. */
static bool check_way(const struct doctor *doctor, const struct link *link, const struct ip *dst,
		      const struct ip *src, const char *what)
{
	struct route route = route_get(dst, src, link->master);
	const struct link *other = link_by_index(doctor->links, route.out);
	char to[INET6_ADDRSTRLEN], from[INET6_ADDRSTRLEN], out[IF_NAMESIZE] = "", *flow, *name;

	if (route.kind == ROUTE_HERE || other == link || (other && link_has_subnet(other, dst)))
		return true;
	flow = format_text("%s, %s,", bytes_text(&dst->bytes, ip_size(dst), to), what);
	if (src->family)
		append_text(&flow, " from %s", bytes_text(&src->bytes, ip_size(src), from));
	name = route_text(dst, src, link->master);
	if (if_indextoname(route.out, out))
		found(WARNING, MISROUTED, link->name, "%s sends %s by %s", name, flow, out);
	else
		found(WARNING, MISROUTED, link->name, "%s has no route", flow);
	free(name);
	free(flow);
	return false;
}

/* A client names no source, and a listener checks the way back from its own address. */
static bool check_part(const struct doctor *doctor, const struct link *link,
		       const struct address *own, const struct prefix *part)
{
	for (int last = 0; last < 2; last++) {
		struct ip dst = host_in(part, last);

		if (!check_way(doctor, link, &dst, &(struct ip){}, "which is in its subnet") ||
		    !check_way(doctor, link, &dst, &own->ip, "which is in its subnet"))
			return false;
	}
	return true;
}

static bool is_first_in_its_subnet(const struct link *link, const struct address *own)
{
	const struct address *first = link->addresses;

	while (first->prefix != own->prefix || !same_prefix(&first->ip, &own->ip, own->prefix))
		first = first->next;
	return first == own;
}

static bool check_subnet(const struct doctor *doctor, const struct link *link,
			 const struct address *own)
{
	const struct prefixes *all = routed_prefixes();

	/* The parts come first, since it is the narrower route that is to be named. */
	for (size_t i = is_first_in_its_subnet(link, own) ? 0 : all->count; i < all->count; i++)
		if (all->list[i].length > own->prefix &&
		    same_prefix(&all->list[i].ip, &own->ip, own->prefix) &&
		    !check_part(doctor, link, own, &all->list[i]))
			return false;
	return check_part(doctor, link, own, &(struct prefix){ own->ip, own->prefix });
}

/* One whose address is outside our subnets has spoken to us, and may have a wider mask. */
static bool check_neighbour(const struct doctor *doctor, const struct link *link,
			    const struct ip *ip)
{
	const struct address *own = link->addresses;

	while (own && (own->ip.family != ip->family || is_link_local(&own->ip)))
		own = own->next;
	if (!own || is_link_local(ip) || link_has_subnet(link, ip) ||
	    route_interface(ip, &(struct ip){}, link->master) == link->ifindex)
		return true;
	return check_way(doctor, link, ip, &own->ip, "which is its neighbour");
}

/* Only the first finding is reported, since one route is often behind all. */
void check_routes(const struct doctor *doctor, const struct link *link)
{
	const struct neighbours *all = host_neighbours();

	for (const struct address *own = link->addresses; own; own = own->next)
		if (!is_link_local(&own->ip) && own->prefix < 8 * ip_size(&own->ip) &&
		    !(own->flags & IFA_F_TENTATIVE) && !check_subnet(doctor, link, own))
			return;
	for (size_t i = 0; i < all->count; i++)
		if (all->list[i].ifindex == link->ifindex &&
		    !check_neighbour(doctor, link, &all->list[i].ip))
			return;
}

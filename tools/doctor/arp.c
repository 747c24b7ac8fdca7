// SPDX-License-Identifier: GPL-2.0
/* Settings that make IPv4 peers learn the wrong port for an address, or none. */

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "defs.h"
#include "doctor/arp.h"
#include "doctor/report.h"
#include "options.h"
#include "parse.h"
#include "record.h"

enum { IGNORE_OTHERS = 1, IGNORE_OTHER_SUBNETS = 2, IGNORE_HOST_SCOPE = 3, IGNORE_ALL = 8 };
enum { ANNOUNCE_IN_SUBNET = 1, ANNOUNCE_OWN = 2 };
enum { RP_STRICT = 1 };

/* The kernel takes the greater of the two; for arp_filter, either. */
static long setting(const struct link *link, const char *name)
{
	long all = read_number("/proc/sys/net/ipv4/conf/all/%s", name);
	long own = read_number("/proc/sys/net/ipv4/conf/%s/%s", link->name, name);

	return all > own ? all : own;
}

static bool has_ipv4(const struct link *link)
{
	for (const struct address *own = link->addresses; own; own = own->next)
		if (own->ip.family == AF_INET)
			return true;
	return false;
}

/* The interface by which @own, an address of @link, would send to a peer in its subnet; or 0. */
static unsigned int way_out(const struct doctor *doctor, const struct link *link,
			    const struct address *own)
{
	uint32_t hosts = own->prefix < 32 ? UINT32_MAX >> own->prefix : 0;
	uint32_t subnet = ntohl(own->ip.bytes.s6_addr32[0]) & ~hosts;
	struct ip peer = { .family = AF_INET };

	for (uint32_t host = 1; host < hosts; host++) {
		peer.bytes.s6_addr32[0] = htonl(subnet | host);
		if (!link_with_address(doctor->links, &peer))
			return route_interface(&peer, &own->ip, link->master);
	}
	return 0;
}

/* The setting by which @link drops a request whose reply would leave by @out; or NULL. */
static const char *filter(const struct link *link, unsigned int out)
{
	long rp_filter;

	if (!out || out == link->ifindex)
		return NULL;
	/* Loose mode is strict on an interface with no address. */
	rp_filter = setting(link, "rp_filter");
	if (rp_filter == RP_STRICT || (rp_filter > 0 && !has_ipv4(link)))
		return "rp_filter";
	return setting(link, "arp_filter") > 0 ? "arp_filter" : NULL;
}

static bool listens(const struct link *link)
{
	return link->up && link->carrier && !link->slave;
}

/*
 * Whether two ports hear the same broadcasts. Separate fabrics often have equal
 * prefixes and SM LIDs, so without a common IP subnet only the SA can tell.
 */
static bool same_segment(const struct doctor *doctor, const struct link *link,
			 const struct link *owner, const struct ip *ip)
{
	const struct port *a = port_with_guid(doctor->ports, &link->gid);
	const struct port *b = port_with_guid(doctor->ports, &owner->gid);
	struct options options = link_options(doctor, link);

	if (link_has_subnet(link, ip))
		return true;
	if (!doctor->module || !a || !b || a->sm_lid != b->sm_lid || a->lid == b->lid ||
	    memcmp(&link->gid, &owner->gid, GID_PREFIX_SIZE))
		return false;
	return has_path(&owner->gid, &options);
}

/* Whether @link passes off an address of @owner as its own. Returns false if it does. */
static bool check_pair(const struct doctor *doctor, const struct link *link,
		       const struct link *owner)
{
	long ignore = setting(link, "arp_ignore"), announce = setting(link, "arp_announce");
	bool ignores = ignore == IGNORE_OTHERS || ignore == IGNORE_OTHER_SUBNETS ||
		       ignore == IGNORE_ALL;
	char text[INET6_ADDRSTRLEN];

	for (const struct address *own = owner->addresses; own; own = own->next) {
		bool answers, asks;
		unsigned int out;

		if (own->ip.family != AF_INET)
			continue;
		out = way_out(doctor, owner, own);
		answers = !ignores && !filter(link, out);
		asks = out == link->ifindex && announce != ANNOUNCE_OWN &&
		       (announce != ANNOUNCE_IN_SUBNET || link_has_subnet(link, &own->ip));
		if (!answers && !asks)
			continue;
		if (!same_segment(doctor, link, owner, &own->ip))
			break;

		bytes_text(&own->ip.bytes, ip_size(&own->ip), text);
		if (answers)
			found(WARNING, ARP_FLUX, link->name,
			      "with arp_ignore=%ld it answers ARP for %s, which is on %s", ignore,
			      text, owner->name);
		if (asks)
			found(WARNING, ARP_ANNOUNCE, link->name,
			      "with arp_announce=%ld it sends ARP as %s, which is on %s", announce,
			      text, owner->name);
		return false;
	}
	return true;
}

/* Two interfaces of one port have one GID, so a mix-up between them does no harm. */
static bool check_flux(const struct doctor *doctor, const struct link *link)
{
	for (const struct link *owner = doctor->links; owner; owner = owner->next)
		if (listens(owner) && owner->pkey == link->pkey && owner->master == link->master &&
		    memcmp(&owner->gid, &link->gid, sizeof(link->gid)) &&
		    !check_pair(doctor, link, owner))
			return false;
	return true;
}

static bool share_subnet(const struct link *link, const struct ip *a, const struct ip *b)
{
	for (const struct address *own = link->addresses; own; own = own->next)
		if (same_prefix(&own->ip, a, own->prefix) && same_prefix(&own->ip, b, own->prefix))
			return true;
	return false;
}

/* What holds for the subnet may not for the one peer that is named, which has its own route. */
static bool check_answer_to(const struct link *link, const struct address *own,
			    const struct ip *peer)
{
	unsigned int out = route_interface(peer, &own->ip, link->master);
	char text[INET6_ADDRSTRLEN], peer_text[INET6_ADDRSTRLEN];
	const char *cause = NULL;

	if (link_has_subnet(link, peer))
		cause = filter(link, out);
	if (!cause && (out == link->ifindex || link_has_subnet(link, peer)) &&
	    setting(link, "arp_ignore") == IGNORE_OTHER_SUBNETS &&
	    !share_subnet(link, &own->ip, peer))
		cause = "arp_ignore";
	if (cause)
		found(WARNING, ARP_UNANSWERED, link->name,
		      "with %s=%ld it does not answer %s, when that asks for %s", cause,
		      setting(link, cause), bytes_text(&peer->bytes, ip_size(peer), peer_text),
		      bytes_text(&own->ip.bytes, ip_size(&own->ip), text));
	return !cause;
}

static bool check_answers(const struct doctor *doctor, const struct link *link)
{
	const struct target *peer = doctor->peers.count == 1 ? doctor->peers.list : NULL;
	long ignore = setting(link, "arp_ignore");
	char text[INET6_ADDRSTRLEN];

	for (const struct address *own = link->addresses; own; own = own->next) {
		bool mute = ignore == IGNORE_ALL ||
			    (ignore == IGNORE_HOST_SCOPE && own->scope == RT_SCOPE_HOST);
		const char *cause;

		if (own->ip.family != AF_INET)
			continue;
		cause = mute ? "arp_ignore" : filter(link, way_out(doctor, link, own));
		if (cause) {
			found(WARNING, ARP_UNANSWERED, link->name,
			      "with %s=%ld it answers no ARP for its own %s%s", cause,
			      setting(link, cause),
			      bytes_text(&own->ip.bytes, ip_size(&own->ip), text),
			      mute ? "" : ", whose route is by another interface");
			return false;
		}
		if (peer && peer->ip.family == AF_INET && !check_answer_to(link, own, &peer->ip))
			return false;
	}
	return true;
}

/* All interfaces, also unused ones: any that is up can answer for another. */
void check_arp(const struct doctor *doctor)
{
	bool checked = false, good = true;

	for (const struct link *link = doctor->links; link; link = link->next) {
		/* Without the settings, nothing can be said. */
		if (!listens(link) || setting(link, "arp_ignore") < 0)
			continue;
		checked = true;
		good &= check_flux(doctor, link);
		good &= check_answers(doctor, link);
	}
	if (checked && good)
		passed("sysctl", "host", "each port answers ARP for its own addresses only");
}

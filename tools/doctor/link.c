// SPDX-License-Identifier: GPL-2.0
/* From port to IP address, for each interface. Its first fault ends its checks. */

#include <unistd.h>

#include "doctor/ats.h"
#include "doctor/link.h"
#include "doctor/report.h"

static bool check_state(const struct port *port, enum status severity)
{
	if (port->state <= PORT_DOWN) {
		found(severity, LINK_DOWN, port->name, "the link is down; its physical state is %s",
		      port->physical);
		return false;
	}
	passed("port", port->name, "the link is up");
	if (port->state < PORT_ACTIVE) {
		found(severity, NO_SM, port->name, "no subnet manager has activated the port");
		return false;
	}
	passed("sm", port->name, "active with LID %ld; the SM has LID %ld", port->lid,
	       port->sm_lid);
	return true;
}

static bool check_pkey(const struct link *link, const struct port *port, enum status severity)
{
	uint16_t pkey = port_pkey(port, link->pkey);

	if (pkey)
		passed("pkey", link->name, "%s is a %s member of 0x%04x", port->name,
		       pkey & PKEY_FULL ? "full" : "limited", link->pkey);
	else
		found(severity, NO_PKEY, link->name, "%s is no member of 0x%04x", port->name,
		      link->pkey);
	return pkey;
}

/* Asks for the path to ourselves. A limited member has none, but that is an answer too. */
static bool check_sa(const struct doctor *doctor, const struct link *link, const char *subject,
		     enum status severity)
{
	struct options options = link_options(doctor, link);
	json_object *answer;
	bool works;

	options_set(&options, OPT_FRESH, 0);
	answer = look_up_one(IB_AT_CMD_PATH, NULL, &link->gid, &options);
	works = failed_for(answer, NO_PATH) || !lookup_failed(severity, subject, answer);
	if (works)
		passed("sa", subject, "the SA answers");
	json_object_put(answer);
	return works;
}

/* Interfaces share a port, which is checked and reported once. */
static bool check_port(const struct doctor *doctor, const struct link *link, enum status severity)
{
	struct port *port = port_with_guid(doctor->ports, &link->gid);

	if (!link->gid.s6_addr32[2] && !link->gid.s6_addr32[3]) {
		found(severity, NO_GUID, link->name, "its port has not been assigned a GUID");
		return false;
	}
	/* If sysfs hides the port, the module still tells what is wrong with it. */
	if (!port)
		return !doctor->module || check_sa(doctor, link, link->name, severity);

	if (port->verdict == UNCHECKED)
		port->verdict = check_state(port, severity) ? ACTIVE : BROKEN;
	if (port->verdict == BROKEN || !check_pkey(link, port, severity))
		return false;
	if (port->verdict == ACTIVE && doctor->module)
		port->verdict = check_sa(doctor, link, port->name, severity) ? ANSWERED : BROKEN;
	return port->verdict != BROKEN;
}

/* A link-local address comes by itself, so it shows no intent to use the interface. */
static bool has_address(const struct link *link)
{
	for (const struct address *own = link->addresses; own; own = own->next)
		if (!is_link_local(&own->ip))
			return true;
	return false;
}

static bool check_ipoib(const struct doctor *doctor, const struct link *link)
{
	if (!link->up) {
		found(FAULT, INTERFACE_DOWN, link->name, "the interface is down");
	} else if (!link->carrier) {
		found(FAULT, NO_CARRIER, link->name, "IPoIB has not joined its broadcast group");
	} else if (!has_address(link) && !link->slave && !is_link_local(&doctor->peer)) {
		found(FAULT, NO_ADDRESS, link->name, "the interface has no IP address");
	} else {
		passed("ipoib", link->name, "up, with carrier");
		return true;
	}
	return false;
}

/*
 * A group's hardware address is made when it is joined. IPoIB ignores those from before
 * the SM changed its P_Key, and so hears no neighbour solicitation. ARP needs no group.
 */
static void check_multicast(const struct link *link)
{
	struct groups groups = groups_read(link->ifindex);
	const struct ip *deaf = NULL;
	char text[INET6_ADDRSTRLEN];
	uint16_t old = 0;

	for (const struct address *own = link->addresses; own; own = own->next) {
		uint16_t stale;

		if (own->ip.family != AF_INET6 || (deaf && !is_link_local(deaf)))
			continue;
		stale = stale_group_pkey(&groups, &own->ip.bytes, link->pkey);
		if (stale) {
			deaf = &own->ip;
			old = stale;
		}
	}
	free(groups.list);
	if (deaf)
		found(is_link_local(deaf) ? WARNING : FAULT, STALE_MULTICAST, link->name,
		      "its multicast groups have the old P_Key 0x%04x, not 0x%04x, so no peer finds %s",
		      old, link->pkey, bytes_text(&deaf->bytes, ip_size(deaf), text));
}

static bool check_link(const struct doctor *doctor, const struct link *link)
{
	if (!check_port(doctor, link, FAULT) || !check_ipoib(doctor, link))
		return false;
	check_multicast(link);
	/* A bond that works without one of its ports has lost only its spare. */
	for (const struct link *slave = doctor->links; slave; slave = slave->next)
		if (slave->master == link->ifindex)
			check_port(doctor, slave, WARNING);
	if (doctor->module)
		check_published(doctor, link);
	return true;
}

static void explain_no_links(const struct doctor *doctor)
{
	if (!doctor->ports)
		found(FAULT, NO_DEVICE, "host", "no InfiniBand port is in /sys/class/infiniband");
	else if (access("/sys/module/ib_ipoib", F_OK))
		found(FAULT, IPOIB_MISSING, "ib_ipoib", "the module is not loaded");
	else
		found(FAULT, NO_INTERFACE, "host", "this network namespace has no IPoIB interface");
}

/*
 * Many a healthy host has a port with no cable. So only the interfaces with an
 * address must work; if there is none, those with a cable; failing that, all.
 */
static int promise(const struct doctor *doctor, const struct link *link)
{
	const struct port *port;

	if (has_address(link))
		return 2;
	port = port_with_guid(doctor->ports, &link->gid);
	return port && port->state > PORT_DOWN;
}

/* Not a bond's slave, and in the VRF if one is named. */
static bool in_scope(const struct doctor *doctor, const struct link *link)
{
	unsigned int dev = doctor->options.value[OPT_DEV];

	return !link->slave && (!dev || link->master == dev);
}

/* All that are in use, unless @only is given. Returns true if one works. */
bool check_links(const struct doctor *doctor, const struct link *only)
{
	char name[IF_NAMESIZE];
	const struct link *link;
	bool usable = false;
	int best = -1;

	if (only)
		return check_link(doctor, only);
	for (link = doctor->links; link; link = link->next)
		if (in_scope(doctor, link) && promise(doctor, link) > best)
			best = promise(doctor, link);

	if (best < 0 && doctor->links && if_indextoname(doctor->options.value[OPT_DEV], name))
		found(FAULT, NOT_INFINIBAND, name, "it is no IPoIB interface, nor a VRF with one");
	else if (best < 0)
		explain_no_links(doctor);

	for (link = doctor->links; link; link = link->next) {
		if (!in_scope(doctor, link))
			continue;
		if (promise(doctor, link) == best)
			usable |= check_link(doctor, link);
		else
			found(NOTE, UNUSED, link->name, "it has no IP address, and is not checked");
	}
	return usable;
}

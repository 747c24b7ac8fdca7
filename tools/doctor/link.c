// SPDX-License-Identifier: GPL-2.0
/* From port to IP address, for each interface. Its first fault ends its checks. */

#include <unistd.h>

#include "defs.h"
#include "doctor/ats.h"
#include "doctor/bond.h"
#include "doctor/link.h"
#include "doctor/neighbours.h"
#include "doctor/report.h"
#include "doctor/routes.h"
#include "doctor/sa_health.h"
#include "doctor/service.h"
#include "doctor/sm_view.h"
#include "ib_at_netlink.h"
#include "options.h"
#include "parse.h"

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

/*
 * The SM may put another partition first, for IPoIB to work in. An interface that was
 * made with the default P_Key, as a pod's often is, is then in the management partition.
 */
static bool found_wrong_pkey(const struct link *link, const struct port *port, enum status severity)
{
	uint16_t pkeys[PARTITIONS_MAX];

	if (link->pkey != PKEY_DEFAULT || !port || !port_partitions(port, pkeys) ||
	    pkeys[0] == PKEY_DEFAULT)
		return false;
	found(severity, WRONG_PKEY, link->name,
	      "its P_Key 0x%04x is not the one that %s works in, 0x%04x", link->pkey, port->name,
	      pkeys[0]);
	return true;
}

static bool check_pkey(const struct link *link, const struct port *port, enum status severity)
{
	uint16_t pkey = port_pkey(port, link->pkey);

	if (pkey)
		passed("pkey", link->name, "%s is a %s member of 0x%04x", port->name,
		       pkey & PKEY_FULL ? "full" : "limited", link->pkey);
	else if (!found_wrong_pkey(link, port, severity))
		found(severity, NO_PKEY, link->name, "%s is no member of 0x%04x", port->name,
		      link->pkey);
	return pkey;
}

/*
 * The SA is asked in the default partition, where two limited members cannot talk. No
 * unprivileged query tells the SM's membership; but with carrier, IPoIB has reached it.
 */
static bool is_cut_off(const struct link *link, const struct port *port)
{
	return port && !link->carrier &&
	       port_pkey(port, PKEY_DEFAULT) == (PKEY_DEFAULT & ~PKEY_FULL);
}

/* Asks for the path to ourselves. A limited member has none, but that is an answer too. */
static bool check_sa(const struct doctor *doctor, const struct link *link, const struct port *port,
		     enum status severity)
{
	struct options options = link_options(doctor, link);
	const char *subject = port ? port->name : link->name;
	struct sa_health health;
	json_object *answer;
	bool works = false;

	if (port && !check_prefix(link, port, severity))
		return false;
	answer = sa_health_measure(&health, &link->gid, &options);
	if (failed_for(answer, SA_SILENT) && is_cut_off(link, port))
		found(severity, SM_LIMITED, subject,
		      "the SA is silent: most likely this port and the SM's are both limited members of 0x7fff");
	else
		works = failed_for(answer, NO_PATH) || !lookup_failed(severity, subject, answer);
	if (works)
		report_sa_health(subject, &health);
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
		return !doctor->module || check_sa(doctor, link, NULL, severity);

	if (port->verdict == UNCHECKED)
		port->verdict = check_state(port, severity) ? ACTIVE : BROKEN;
	if (port->verdict == BROKEN || !check_pkey(link, port, severity))
		return false;
	if (port->verdict == ACTIVE && doctor->module)
		port->verdict = check_sa(doctor, link, port, severity) ? ANSWERED : BROKEN;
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

static void report_no_carrier(const struct doctor *doctor, const struct link *link)
{
	if (found_wrong_pkey(link, port_with_guid(doctor->ports, &link->gid), FAULT))
		return;
	found(FAULT, NO_CARRIER, link->name, "IPoIB has not joined its broadcast group");
	if (doctor->module)
		explain_no_carrier(doctor, link);
}

static bool check_ipoib(const struct doctor *doctor, const struct link *link)
{
	if (!link->up) {
		found(FAULT, INTERFACE_DOWN, link->name, "the interface is down");
	} else if (!link->carrier) {
		report_no_carrier(doctor, link);
	} else if (!has_address(link) && !link->slave && doctor->needs_address) {
		found(FAULT, NO_ADDRESS, link->name, "the interface has no IP address");
	} else if (!doctor->module || check_membership(doctor, link)) {
		passed("ipoib", link->name, "up, with carrier");
		return true;
	}
	return false;
}

/* Once, however many peers it leads to. Returns true if it works. */
bool check_link(const struct doctor *doctor, struct link *link)
{
	if (link->verdict != UNSEEN)
		return link->verdict == USABLE;
	link->verdict = UNUSABLE;
	if (!check_port(doctor, link, FAULT) || !check_ipoib(doctor, link))
		return false;
	link->verdict = USABLE;
	check_discovery(link);
	check_routes(doctor, link);
	/* A bond that works without one of its ports has lost only its spare. */
	for (const struct link *slave = doctor->links; slave; slave = slave->next)
		if (slave->master == link->ifindex)
			check_port(doctor, slave, WARNING);
	if (link->bond)
		check_bond(doctor, link);
	if (doctor->module) {
		check_published(doctor, link);
		check_audits(link);
	}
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

/* All that are in use. Returns true if one works. */
bool check_links(const struct doctor *doctor)
{
	char name[IF_NAMESIZE];
	bool usable = false;
	struct link *link;
	int best = -1;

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
		else if (link->verdict == UNSEEN)
			found(NOTE, UNUSED, link->name, "it has no IP address, and is not checked");
	}
	return usable;
}

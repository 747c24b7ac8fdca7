// SPDX-License-Identifier: GPL-2.0
/* Where this host's view differs from the SM's, as it does after a port has missed an event. */

#include <stdlib.h>
#include <string.h>

#include "doctor/sm_view.h"
#include "gid.h"
#include "rails.h"

/* Returns false, with a finding, if the port has another subnet prefix than the SM. */
bool check_prefix(const struct link *link, const struct port *port, enum status severity)
{
	char ours[INET6_ADDRSTRLEN], theirs[INET6_ADDRSTRLEN];
	struct in6_addr prefix = link->gid, sm;
	enum sm_answer answer = rail_ask_sm(&(struct rail){ port, link, 0 }, port->sm_lid, &sm);

	memset(prefix.s6_addr + GID_PREFIX_SIZE, 0, sizeof(prefix) - GID_PREFIX_SIZE);
	memset(sm.s6_addr + GID_PREFIX_SIZE, 0, sizeof(sm) - GID_PREFIX_SIZE);
	bytes_text(&prefix, sizeof(prefix), ours);
	if (answer == SM_FOUND && memcmp(&prefix, &sm, sizeof(sm)))
		found(severity, OLD_PREFIX, link->name,
		      "its GID has the prefix %s, but the SM's is %s", ours,
		      bytes_text(&sm, sizeof(sm), theirs));
	/* The SA takes fe80:: for its own prefix, and refuses any other that is not. */
	else if (answer == SM_NO_PATH && strcmp(ours, "fe80::"))
		found(severity, OLD_PREFIX, link->name,
		      "the SA does not know its GID, whose prefix is %s", ours);
	else
		return true;
	return false;
}

/* To be freed. It has "joined" if @gid is a member; else "mtu" and "rate" if the group exists. */
static json_object *ask_membership(const struct doctor *doctor, const struct link *link,
				   const struct in6_addr *gid)
{
	struct options options = link_options(doctor, link);

	return ask_gid(IB_AT_CMD_MEMBERSHIP_GET, gid, &options);
}

/* An SA that does not say is given the benefit of the doubt. */
static bool has_joined(const struct doctor *doctor, const struct link *link,
		       const struct in6_addr *gid)
{
	json_object *answer = ask_membership(doctor, link, gid);
	bool joined = record_get(answer, "reason") || record_number(answer, "joined");

	json_object_put(answer);
	return joined;
}

/* For an interface that has carrier, and so believes that it has joined. */
bool check_membership(const struct doctor *doctor, const struct link *link)
{
	if (has_joined(doctor, link, &link->gid))
		return true;
	found(FAULT, NOT_JOINED, link->name,
	      "it has carrier, but the SM does not have it in the broadcast group, so it hears no ARP");
	return false;
}

/* The same for a peer that does not answer ARP. */
bool found_not_joined(const struct doctor *doctor, const struct link *link, const char *gid,
		      const char *subject)
{
	struct in6_addr bytes;

	scan_gid(gid, &bytes);
	if (has_joined(doctor, link, &bytes))
		return false;
	found(FAULT, NOT_JOINED, subject,
	      "%s publishes the address and its port is up, but it is not in the broadcast group",
	      gid);
	return true;
}

/* A path to the port itself has its MTU. A limited member has none, so the MTU may be unknown. */
static uint64_t port_mtu(const struct doctor *doctor, const struct link *link)
{
	struct options options = link_options(doctor, link);
	json_object *path = ask_gid(IB_AT_CMD_PATH, &link->gid, &options);
	uint64_t mtu = record_number(path, "mtu");

	json_object_put(path);
	return mtu;
}

static void explain_refusal(const struct doctor *doctor, const struct link *link,
			    json_object *group)
{
	const struct port *port = port_with_guid(doctor->ports, &link->gid);
	uint64_t mtu = port_mtu(doctor, link);
	char rate[LINE_SIZE] = "";

	if (port)
		read_line(rate, "%s/rate", port->path);
	if (*rate && atof(rate) < atof(record_get(group, "rate") ?: ""))
		found(FAULT, JOIN_REFUSED, link->name, "the group needs %s Gb/s; the port has %s",
		      record_get(group, "rate"), rate);
	else if (mtu && mtu < record_number(group, "mtu"))
		found(FAULT, JOIN_REFUSED, link->name, "the group needs MTU %s; the port has %ju",
		      record_get(group, "mtu"), (uintmax_t)mtu);
	else
		found(FAULT, JOIN_REFUSED, link->name,
		      "the group exists and suits the port, but the SM has not let it join; see its P_Key and allow_both_pkeys");
}

void explain_no_carrier(const struct doctor *doctor, const struct link *link)
{
	json_object *group = ask_membership(doctor, link, &link->gid);

	if (record_get(group, "mtu_code"))
		explain_refusal(doctor, link, group);
	else if (!record_get(group, "reason") && !record_number(group, "joined"))
		found(FAULT, NO_GROUP, link->name, "the SM has no broadcast group for 0x%04x",
		      link->pkey);
	json_object_put(group);
}

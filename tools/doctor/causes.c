// SPDX-License-Identifier: GPL-2.0
/*
 * Why a peer gives no ARP reply, or has no path. Both look the same whatever the
 * cause, so the SA is asked round them: with less, or in the port's other partitions.
 */

#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "doctor/causes.h"
#include "doctor/report.h"
#include "doctor/sm_view.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "record.h"

/* The partitions of the link's port but its own. */
static size_t other_partitions(const struct doctor *doctor, const struct link *link,
			       uint16_t pkeys[PARTITIONS_MAX])
{
	const struct port *port = port_with_guid(doctor->ports, &link->gid);
	size_t count = port ? port_partitions(port, pkeys) : 0, kept = 0;

	for (size_t i = 0; i < count; i++)
		if (pkeys[i] != link->pkey)
			pkeys[kept++] = pkeys[i];
	return kept;
}

/* By the interface in that partition if there is one, which is all that a container may use. */
static struct options partition_options(const struct doctor *doctor, const struct link *link,
					uint16_t pkey)
{
	struct options options = link_options(doctor, link);

	for (const struct link *other = doctor->links; other; other = other->next)
		if (other->pkey == pkey && same_guid(&other->gid, &link->gid))
			return link_options(doctor, other);
	options_set(&options, OPT_PKEY, pkey);
	return options;
}

enum claim { UNCLAIMED, CLAIMED_BY_DEAD, CLAIMED_BY_LIVING };

/* Who publishes @ip: a port that is up, by choice. */
static enum claim find_claim(const struct ip *ip, const struct options *options,
			     char owner_text[INET6_ADDRSTRLEN])
{
	json_object *answer = ask_ip(IB_AT_CMD_OWNER_GET, ip, options);
	json_object *owners = json_object_object_get(answer, "owners");
	enum claim claim = UNCLAIMED;
	struct in6_addr gid;

	for (size_t i = 0; owners && i < json_object_array_length(owners); i++) {
		scan_gid(json_object_get_string(json_object_array_get_idx(owners, i)), &gid);
		bytes_text(&gid, sizeof(gid), owner_text);
		claim = has_path(&gid, options) ? CLAIMED_BY_LIVING : CLAIMED_BY_DEAD;
		if (claim == CLAIMED_BY_LIVING)
			break;
	}
	json_object_put(answer);
	return claim;
}

/* Returns false unless several ports that are up claim @ip. They then get a finding. */
bool found_rival_claims(const struct doctor *doctor, const struct link *link, const struct ip *ip,
			const char *subject)
{
	struct options options = link_options(doctor, link);
	json_object *answer = ask_ip(IB_AT_CMD_OWNER_GET, ip, &options);
	json_object *owners = json_object_object_get(answer, "owners");
	unsigned int living = 0;
	struct in6_addr gid;
	char *names = NULL;

	for (size_t i = 0; owners && i < json_object_array_length(owners); i++) {
		const char *owner = json_object_get_string(json_object_array_get_idx(owners, i));

		scan_gid(owner, &gid);
		if (has_path(&gid, &options))
			append_text(&names, "%s%s", living++ ? " and " : "", owner);
	}
	if (living > 1)
		found(FAULT, AMBIGUOUS, subject, "%s each claim the address, and are up", names);
	free(names);
	json_object_put(answer);
	return living > 1;
}

void explain_no_arp_reply(const struct doctor *doctor, const struct link *link,
			  const struct ip *ip, const char *subject)
{
	struct options options = link_options(doctor, link);
	char owner[INET6_ADDRSTRLEN], other[INET6_ADDRSTRLEN];
	uint16_t pkeys[PARTITIONS_MAX];
	enum claim claim;

	claim = find_claim(ip, &options, owner);
	if (claim == CLAIMED_BY_LIVING) {
		if (!found_not_joined(doctor, link, owner, subject))
			found(FAULT, ARP_IGNORED, subject,
			      "%s publishes the address and its port is up, but its host does not answer",
			      owner);
		return;
	}
	for (size_t i = 0, count = other_partitions(doctor, link, pkeys); i < count; i++) {
		options = partition_options(doctor, link, pkeys[i]);
		if (find_claim(ip, &options, other) != CLAIMED_BY_LIVING)
			continue;
		found(FAULT, OTHER_PARTITION, subject,
		      "%s publishes the address in partition 0x%04x, but %s is in 0x%04x", other,
		      pkeys[i], link->name, link->pkey);
		return;
	}
	if (claim == CLAIMED_BY_DEAD)
		found(FAULT, PEER_GONE, subject,
		      "%s published the address, but the SA has no path to it now", owner);
}

void explain_no_path(const struct doctor *doctor, const struct link *link,
		     const struct in6_addr *gid, const char *subject)
{
	const struct port *port = port_with_guid(doctor->ports, &link->gid);
	struct options options = link_options(doctor, link);
	uint16_t pkeys[PARTITIONS_MAX];

	if (doctor->options.given & SERVICE_OPTIONS && has_path(gid, &options)) {
		found(FAULT, PATH_RESTRICTED, subject,
		      "there is a path, but none for this service, class or MTU");
		return;
	}
	/* The SA takes fe80:: for its own prefix. */
	if (memcmp(gid, &link->gid, GID_PREFIX_SIZE) && !IN6_IS_ADDR_LINKLOCAL(gid)) {
		found(FAULT, OTHER_SUBNET, subject, "its GID has another subnet's prefix");
		return;
	}
	if (port && !(port_pkey(port, link->pkey) & PKEY_FULL))
		found(FAULT, LIMITED_MEMBER, subject,
		      "%s is a limited member of 0x%04x, and has no path to another such",
		      port->name, link->pkey);
	for (size_t i = 0, count = other_partitions(doctor, link, pkeys); i < count; i++) {
		options = partition_options(doctor, link, pkeys[i]);
		if (!has_path(gid, &options))
			continue;
		found(FAULT, OTHER_PARTITION, subject,
		      "it is up and has a path in partition 0x%04x, but %s is in 0x%04x", pkeys[i],
		      link->name, link->pkey);
		return;
	}
}

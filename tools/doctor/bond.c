// SPDX-License-Identifier: GPL-2.0
/* Could a bond fail over now? */

#include "doctor/bond.h"
#include "doctor/report.h"
#include "gid.h"
#include "rails.h"

/* If an SA does not say, its port has a finding of its own. */
static bool are_under_other_sms(const struct doctor *doctor, const struct link *a,
				const struct link *b)
{
	const struct link *links[] = { a, b };
	struct in6_addr sms[ARRAY_SIZE(links)];

	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		struct rail rail = { port_with_guid(doctor->ports, &links[i]->gid), links[i], 0 };

		if (!doctor->module || !rail.port ||
		    rail_ask_sm(&rail, rail.port->sm_lid, &sms[i]) != SM_FOUND)
			return false;
	}
	return !same_guid(&sms[0], &sms[1]);
}

/* Why @spare could not take over, or NULL. */
static const char *unfitness(const struct doctor *doctor, const struct link *bond,
			     const struct link *spare)
{
	if (!spare->up)
		return "is down";
	if (!spare->carrier)
		return "has no carrier";
	if (spare->pkey != bond->pkey)
		return "is in another partition";
	return are_under_other_sms(doctor, bond, spare) ? "is cabled to another subnet" : NULL;
}

void check_bond(const struct doctor *doctor, const struct link *bond)
{
	const struct link *spare = NULL;
	const char *why = NULL;

	if (!bond->monitored) {
		found(WARNING, NO_FAILOVER, bond->name,
		      "it cannot fail over: miimon and arp_interval are 0, so it notices no dead link");
		return;
	}
	for (const struct link *slave = doctor->links; slave; slave = slave->next) {
		if (slave->master != bond->ifindex || same_guid(&slave->gid, &bond->gid))
			continue;
		spare = slave;
		why = unfitness(doctor, bond, spare);
		if (!why)
			break;
	}
	if (!spare)
		found(WARNING, NO_FAILOVER, bond->name, "it has no second port to fail over to");
	else if (why)
		found(WARNING, NO_FAILOVER, bond->name, "it cannot fail over: %s %s", spare->name,
		      why);
	else
		passed("bond", bond->name, "it can fail over to %s", spare->name);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A host's ports may be in separate subnets, its rails. Unless one is named, a GID is looked for
 * on each in turn, and a LID on all, since each subnet has LIDs of its own.
 */

#include <stdlib.h>
#include <string.h>

#include "gid.h"
#include "ib_at_netlink.h"
#include "output.h"
#include "rails.h"
#include "record.h"

#define NAMING_OPTIONS	(BIT(OPT_DEV) | BIT(OPT_IBDEV) | BIT(OPT_PORT) | BIT(OPT_SGID))
/* Long enough for one resend. */
#define SM_TIMEOUT_MS	1000

/* The ways to ask through a port, worst first. The last two are in the wanted partition. */
enum { BY_PORT, BY_OTHER_INTERFACE, BY_CHILD, BY_INTERFACE };

static int rail_rank(const struct rail *rail)
{
	if (!rail->link)
		return BY_PORT;
	if (rail->pkey)
		return BY_OTHER_INTERFACE;
	return rail->link->child ? BY_CHILD : BY_INTERFACE;
}

/* Each port keeps its best way. @link, if there is one, is an interface of @port. */
static void offer_rail(struct rails *rails, const struct port *port, const struct link *link,
		       uint16_t pkey)
{
	bool works = link && link->up && link->carrier && !link->slave;
	struct rail rail = { .port = port, .link = works ? link : NULL };
	uint16_t pkeys[PARTITIONS_MAX] = { PKEY_DEFAULT };
	size_t i = 0;

	if (!port || port->state < PORT_ACTIVE)
		return;
	if (!rail.link && !pkey)
		port_partitions(port, pkeys);
	if (!rail.link || (pkey && link->pkey != (pkey | PKEY_FULL))) {
		rail.pkey = port_pkey(port, pkey ?: pkeys[0]);
		if (!rail.pkey)
			return;
	}
	while (i < rails->count && rails->list[i].port != port)
		i++;
	if (i == rails->count)
		rails->list = grown(rails->list, rails->count++, sizeof(rail));
	else if (rail_rank(&rail) <= rail_rank(&rails->list[i]))
		return;
	rails->list[i] = rail;
}

/* Reading ports can take a firmware command each, and most hosts have one. */
static bool links_share_one_port(void)
{
	const struct link *first = host_links(), *link = first;

	while (link && same_guid(&link->gid, &first->gid))
		link = link->next;
	return first && !link;
}

/* Call it before local_end_choose(). A namespace with interfaces has only their ports. */
struct rails rails_find(const struct options *options, const struct targets *targets,
			bool needs_interface)
{
	struct rails found = {}, rails = {};
	uint16_t pkey = options->value[OPT_PKEY];
	bool wanted = false;

	for (size_t i = 0; i < targets->count; i++)
		wanted |= targets->list[i].by == BY_GID || targets->list[i].by == BY_LID;
	if (!wanted || options->given & NAMING_OPTIONS || links_share_one_port())
		return rails;

	for (const struct link *link = host_links(); link; link = link->next)
		offer_rail(&found, port_with_guid(host_ports(), &link->gid), link, pkey);
	for (const struct port *port = host_links() ? NULL : host_ports(); port; port = port->next)
		offer_rail(&found, port, NULL, pkey);

	rails.list = must(calloc(found.count + 1, sizeof(*rails.list)));
	for (int rank = BY_INTERFACE; rank >= (needs_interface ? BY_CHILD : BY_PORT); rank--)
		for (size_t i = 0; i < found.count; i++)
			if (rail_rank(&found.list[i]) == rank)
				rails.list[rails.count++] = found.list[i];
	if (rails.count < 2)
		rails.count = 0;
	free(found.list);
	return rails;
}

/* The SM's own GID, which has the subnet's prefix as the SM knows it. */
enum sm_answer rail_ask_sm(const struct rail *rail, uint16_t sm_lid, struct in6_addr *gid)
{
	struct target sm = { .by = BY_LID, .lid = sm_lid };
	bool was_testing = only_testing;
	struct options options = {};

	if (!sm_lid || sm_lid > LID_MAX)
		return SM_UNKNOWN;
	options_set(&options, OPT_TIMEOUT, SM_TIMEOUT_MS);
	if (rail->link)
		options_set(&options, OPT_DEV, rail->link->ifindex);
	else
		sm.rail = rail;
	only_testing = true;
	ask_lids(&(struct targets){ &sm, 1, 1 }, &options);
	only_testing = was_testing;
	*gid = sm.gid;
	if (!sm.failure)
		return SM_FOUND;
	return record_is(sm.failure, "reason", "unknown-lid") ? SM_NO_PATH : SM_UNKNOWN;
}

/* Separate subnets often have equal prefixes and SM LIDs, so the SMs' GUIDs decide. */
static void keep_distinct(struct rails *rails)
{
	struct in6_addr *sms = must(calloc(rails->count + 1, sizeof(*sms)));
	size_t kept = 0;

	for (size_t i = 0; !rails->are_distinct && i < rails->count; i++) {
		struct rail rail = rails->list[i];
		bool known = rail_ask_sm(&rail, rail.port->sm_lid, &sms[kept]) == SM_FOUND;
		size_t other = 0;

		while (other < kept && !(known && same_guid(&sms[other], &sms[kept])))
			other++;
		if (other == kept)
			rails->list[kept++] = rail;
	}
	rails->count = kept ?: rails->count;
	rails->are_distinct = true;
	free(sms);
}

/* As ask_lids(). A LID becomes one target for each rail that has it, or whose SA did not say. */
void rails_ask_lids(struct rails *rails, struct targets *targets, const struct options *options)
{
	struct targets spread = {};

	if (!rails->count || targets->list->by != BY_LID) {
		ask_lids(targets, options);
		return;
	}
	keep_distinct(rails);
	for (size_t i = 0; i < targets->count * rails->count; i++) {
		targets_append(&spread, &targets->list[i / rails->count]);
		spread.list[i].rail = &rails->list[i % rails->count];
	}
	ask_lids(&spread, options);

	targets->count = 0;
	for (size_t first = 0; first < spread.count; first += rails->count) {
		size_t before = targets->count;

		for (size_t i = first; i < first + rails->count; i++)
			if (!record_is(spread.list[i].failure, "reason", "unknown-lid"))
				targets_append(targets, &spread.list[i]);
		if (targets->count == before)
			targets_append(targets, &spread.list[first]);
	}
	free(spread.list);
}

static void move_to_rail(struct target *target, const struct rail *rail)
{
	target->rail = rail;
	if (target->needs_prefix)
		memcpy(&target->gid, &rail->port->gid, GID_PREFIX_SIZE);
}

/* What an answer_fn is given, kept for later. */
struct answer {
	json_object *record;
	struct nlmsghdr *reply;
};

static void keep_answer(const struct target *target, json_object *record,
			const struct nlmsghdr *reply, void *context)
{
	struct answer *answer = (*(struct answer **)context)++;

	(void)target;
	answer->record = record;
	if (reply)
		answer->reply = memcpy(must(malloc(reply->nlmsg_len)), reply, reply->nlmsg_len);
}

static struct answer *ask_all(uint8_t cmd, const struct targets *targets,
			      const struct options *options)
{
	struct answer *answers = must(calloc(targets->count + 1, sizeof(*answers)));
	struct answer *next = answers;

	ask_each(cmd, targets, options, keep_answer, &next);
	return answers;
}

static bool is_missing(const struct target *target, const struct answer *answer)
{
	return target->by == BY_GID && record_get(answer->record, "reason");
}

static bool any_is_missing(const struct targets *targets, const struct answer *answers)
{
	for (size_t i = 0; i < targets->count; i++)
		if (is_missing(&targets->list[i], &answers[i]))
			return true;
	return false;
}

/* A failure on a further rail is added to the first one's message. */
static void try_rail(const struct rail *rail, uint8_t cmd, struct targets *targets,
		     const struct options *options, struct answer *answers)
{
	struct targets missing = {};
	struct answer *found;

	for (size_t i = 0; i < targets->count; i++) {
		if (!is_missing(&targets->list[i], &answers[i]))
			continue;
		targets_append(&missing, &targets->list[i]);
		move_to_rail(&missing.list[missing.count - 1], rail);
	}
	found = ask_all(cmd, &missing, options);
	for (size_t i = 0, next = 0; i < targets->count; i++) {
		struct answer unwanted = answers[i];

		if (!is_missing(&targets->list[i], &answers[i]))
			continue;
		if (record_get(found[next].record, "reason")) {
			char *text = format_text("%s; %s", record_get(answers[i].record, "message"),
						 record_get(found[next].record, "message"));

			record_set(answers[i].record, "message", text);
			free(text);
			unwanted = found[next];
		} else {
			answers[i] = found[next];
			targets->list[i] = missing.list[next];
		}
		json_object_put(unwanted.record);
		free(unwanted.reply);
		next++;
	}
	free(missing.list);
	free(found);
}

/* As ask_each(). Each target that is a GID is left with the rail that it was found on. */
void rails_ask_each(struct rails *rails, uint8_t cmd, struct targets *targets,
		    const struct options *options, answer_fn each, void *context)
{
	struct answer *answers;

	if (!rails->count) {
		ask_each(cmd, targets, options, each, context);
		return;
	}
	for (size_t i = 0; i < targets->count; i++)
		if (targets->list[i].by == BY_GID)
			move_to_rail(&targets->list[i], rails->list);
	answers = ask_all(cmd, targets, options);
	if (any_is_missing(targets, answers))
		keep_distinct(rails);
	for (size_t i = 1; i < rails->count; i++)
		try_rail(&rails->list[i], cmd, targets, options, answers);
	for (size_t i = 0; i < targets->count; i++) {
		each(&targets->list[i], answers[i].record, answers[i].reply, context);
		free(answers[i].reply);
	}
	free(answers);
}

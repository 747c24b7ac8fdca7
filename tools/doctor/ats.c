// SPDX-License-Identifier: GPL-2.0
/* Whether the SA has an interface's addresses, and from this port alone. ARP works without. */

#include <stdlib.h>
#include <unistd.h>

#include "attr.h"
#include "defs.h"
#include "doctor/ats.h"
#include "doctor/report.h"
#include "gid.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "options.h"
#include "output.h"
#include "record.h"
#include "show.h"
#include "words.h"

#define POLL_MS		100
/* Each costs the SA a query. */
#define CLAIMS_CHECKED	64

/* Why "ibat local" says that an address is unpublished. The first is for no reason. */
static const struct cause {
	const char *unpublished;
	enum fault fault;
	const char *words;
} causes[] = {
	{ "", ATS_LOST, "was published, but the SA has no record of it" },
	{ "disabled", ATS_DISABLED, "is not published: ats_publish is 0" },
	{ "pending", ATS_PENDING, "is not published: the SA has not confirmed its record" },
	{ "refused", ATS_REFUSED, "is not published: the SA refused its record" },
	{ "no-slot", ATS_NO_SLOT, "is not published: all slots are taken" },
	{ "sa-limit", ATS_LIMIT,
	  "is not published: the SA's trust policy allows this port no more records" },
};

/* NULL for an address that is not meant to be published, such as a link-local one. */
static const struct cause *cause_of(json_object *address)
{
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (is_word(record_get(address, "unpublished") ?: "", causes[i].unpublished))
			return &causes[i];
	return NULL;
}

struct listing {
	unsigned int ifindex;
	json_object *addresses;
	bool pending;
};

static void read_address(const struct nlmsghdr *reply, void *context)
{
	struct listing *listing = context;
	json_object *address;

	if (mnl_attr_get_u32(reply_attr(reply, IB_AT_A_IFINDEX)) != listing->ifindex)
		return;
	address = record_of(reply);
	if (!cause_of(address)) {
		json_object_put(address);
		return;
	}
	listing->pending |= cause_of(address)->fault == ATS_PENDING;
	json_object_array_add(listing->addresses, address);
}

/* An address that was added just now gets until the timeout to be published. */
static json_object *settled_addresses(const struct doctor *doctor, const struct link *link)
{
	for (uint64_t waited = 0;; waited += POLL_MS) {
		struct listing listing = { link->ifindex, must(json_object_new_array()), false };

		request_dump(IB_AT_CMD_LOCAL_GET, read_address, &listing);
		if (!listing.pending || waited >= doctor->options.value[OPT_TIMEOUT])
			return listing.addresses;
		json_object_put(listing.addresses);
		usleep(POLL_MS * 1000);
	}
}

/* The SA has the last word: another program may publish for us, or a record may be lost. */
static void compare(const struct link *link, json_object *addresses, json_object *answer)
{
	json_object *address, *first = NULL;
	size_t count = json_object_array_length(addresses), missing = 0;

	for_each_item(address, addresses)
		if (!record_lists(answer, "addrs", record_get(address, "addr")) && !missing++)
			first = address;
	if (first)
		found(cause_of(first)->fault == ATS_DISABLED ? NOTE : WARNING,
		      cause_of(first)->fault, link->name, "%s %s (%zu of %zu missing)",
		      record_get(first, "addr"), cause_of(first)->words, missing, count);
	else
		passed("ats", link->name, "%zu %s published", count,
		       count == 1 ? "address is" : "addresses are");
}

static bool is_ours(const struct doctor *doctor, const struct in6_addr *gid)
{
	for (const struct link *link = doctor->links; link; link = link->next)
		if (same_guid(&link->gid, gid))
			return true;
	return false;
}

/* A dead port's record stays until its lease ends, and harms nobody. */
static void check_owners(const struct doctor *doctor, const struct link *link, json_object *answer)
{
	json_object *owners = json_object_object_get(answer, "owners"), *owner;
	struct options options = link_options(doctor, link);
	struct in6_addr gid;

	if (failed_for(answer, SA_RESTRICTED))
		found(WARNING, DUPLICATE_ADDRESS, link->name,
		      "several ports claim %s, and the SA's trust policy hides which",
		      record_get(answer, "dst"));
	if (!owners)
		return;
	for_each_item(owner, owners) {
		scan_gid(json_object_get_string(owner), &gid);
		if (!is_ours(doctor, &gid) && has_path(&gid, &options))
			found(FAULT, DUPLICATE_ADDRESS, link->name,
			      "%s is also claimed by %s, which is up", record_get(answer, "dst"),
			      json_object_get_string(owner));
	}
}

static void check_claims(const struct doctor *doctor, const struct link *link,
			 json_object *addresses)
{
	struct options options = link_options(doctor, link);
	json_object *address, *answers, *answer;
	struct targets own = {};

	for_each_item(address, addresses)
		if (own.count < CLAIMS_CHECKED)
			targets_add(&own, &options, record_get(address, "addr"), BY_IP);
	answers = ask_many(IB_AT_CMD_OWNER_GET, &own, &options);
	for_each_item(answer, answers)
		check_owners(doctor, link, answer);
	json_object_put(answers);
	free(own.list);
}

static void check_policy(const struct link *link)
{
	json_object *interface = interface_read(link->ifindex);

	if (record_number(interface, "sa_restricted"))
		found(NOTE, SA_RESTRICTED, link->name,
		      "the SA's trust policy drops table queries, so records are fetched one by one");
	json_object_put(interface);
}

void check_published(const struct doctor *doctor, const struct link *link)
{
	json_object *addresses = settled_addresses(doctor, link), *answer;
	struct options options = link_options(doctor, link);

	if (json_object_array_length(addresses)) {
		answer = ask_gid(IB_AT_CMD_REVERSE, &link->gid, &options);
		if (failed_for(answer, NO_RECORD) || !lookup_failed(WARNING, link->name, answer))
			compare(link, addresses, answer);
		if (failed_for(answer, NO_RECORD) || !record_get(answer, "reason"))
			check_claims(doctor, link, addresses);
		json_object_put(answer);
	}
	json_object_put(addresses);
	check_policy(link);
}

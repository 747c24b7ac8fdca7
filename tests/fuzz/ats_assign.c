// SPDX-License-Identifier: GPL-2.0
/* A port's addresses change again and again; the slots must keep every promise each time. */

#include <net/ipv6.h>

#include "ats/record.h"
#include "fuzz.h"

#define SLOTS	IB_AT_ATS_SLOTS
#define ROUNDS	4
#define RANGES	3
/* Addresses are numbered from 1, so that 0 is an empty slot. */
#define IDS	(2 * SLOTS)

/* Ranges let a few bytes overfill the slots, and overlap to give duplicates. */
struct id_range {
	u8 first;
	u8 count;
};

static unsigned int id_of(const struct in6_addr *ip)
{
	return ntohl(ip->s6_addr32[3]);
}

static void check_round(struct in6_addr *slots, const struct in6_addr *addrs, unsigned int count)
{
	unsigned int i, distinct = 0, used = 0, main_id = count ? id_of(addrs) : 0;
	bool wanted[IDS] = {}, had[IDS] = {}, has[IDS] = {};
	bool dropped = false, admitted = false;
	struct in6_addr before[SLOTS];

	for (i = 0; i < count; i++) {
		distinct += !wanted[id_of(&addrs[i])];
		wanted[id_of(&addrs[i])] = true;
	}
	memcpy(before, slots, sizeof(before));
	ib_at_ats_assign(slots, addrs, count);

	CHECK(id_of(slots) == main_id);
	for (i = 0; i < SLOTS; i++) {
		unsigned int old = id_of(&before[i]), id = id_of(&slots[i]);

		had[old] = true;
		if (i && wanted[old] && old != main_id)
			CHECK(id == old);
		if (!id)
			continue;
		CHECK(id < IDS && wanted[id] && !has[id]);
		has[id] = true;
		used++;
	}
	CHECK(used == min(distinct, SLOTS));

	/* Only the main address may come in at the cost of one that was there. */
	for (i = 1; i < IDS; i++) {
		dropped |= had[i] && wanted[i] && !has[i];
		admitted |= !had[i] && has[i] && i != main_id;
	}
	CHECK(!dropped || !admitted);

	memcpy(before, slots, sizeof(before));
	ib_at_ats_assign(slots, addrs, count);
	CHECK(!memcmp(before, slots, sizeof(before)));
}

int fuzz_one(const u8 *data, size_t size)
{
	struct input input = { data, size };
	struct in6_addr slots[SLOTS] = {};

	for (int round = 0; round < ROUNDS && input.size; round++) {
		struct id_range ranges[RANGES] = {};
		struct in6_addr *addrs;
		unsigned int count = 0;

		disturb(&input, ranges, sizeof(ranges));
		for (int i = 0; i < RANGES; i++)
			count += ranges[i].count;
		addrs = malloc(count * sizeof(*addrs));
		count = 0;
		for (int i = 0; i < RANGES; i++)
			for (int n = 1; n <= ranges[i].count; n++)
				ipv6_addr_set(&addrs[count++], htonl(0x20010db8), 0, 0,
					      htonl(ranges[i].first + n));
		check_round(slots, addrs, count);
		free(addrs);
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* ATS records byte for byte, other stacks' records, and slots. */

#include <net/ipv6.h>

#include "ats/record.h"
#include "support.h"

#define SIZE	176
#define GID	"fe80::2:c903:a1:b2c3"
#define SLOTS	IB_AT_ATS_SLOTS

/* Offsets in a ServiceRecord. */
enum {
	SR_ID = 0, SR_GID = 8, SR_PKEY = 24, SR_LEASE = 28, SR_KEY = 32, SR_NAME = 48,
	SR_DATA8 = 112, SR_DATA64 = 160,
};

/* 10.1.2.3 in slot 0, with @hex written over it at @offset. */
static u8 *wire_record(struct kunit *test, size_t offset, const char *hex)
{
	u8 *wire = test_alloc(test, 200);

	test_put_hex(test, wire, SR_ID, "10000ce100415453");
	test_put_hex(test, wire, SR_GID, "fe800000000000000002c90300a1b2c3");
	test_put_hex(test, wire, SR_PKEY, "8001");
	test_put_hex(test, wire, SR_LEASE, "00000384");
	strscpy(wire + SR_NAME, "DAPL Address Translation Service", 64);
	test_put_hex(test, wire, SR_DATA8, "0000000000000000000000000a010203");
	test_put_hex(test, wire, offset, hex);
	return wire;
}

static struct ib_at_ats_record our_record(struct kunit *test, const char *ip, u16 slot)
{
	return (struct ib_at_ats_record){ test_gid(test, GID), test_ip(test, ip), 0x0001, slot };
}

static void expect_header(struct kunit *test, const struct ib_sa_mad *mad, u8 method, u64 mask)
{
	KUNIT_EXPECT_EQ(test, mad->mad_hdr.method, method);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(mad->mad_hdr.attr_id), 0x31);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(mad->sa_hdr.comp_mask), mask);
}

static void expect_set(struct kunit *test, const char *ip, u16 slot, size_t offset, const char *hex)
{
	struct ib_at_ats_record record = our_record(test, ip, slot);
	struct ib_sa_mad mad = {};

	ib_at_ats_fill_set(&mad, &record, 900);
	expect_header(test, &mad, 0x02, 0x7fffd7);
	test_expect_bytes(test, mad.data, wire_record(test, offset, hex), 200);
}

static void set_ipv4(struct kunit *test)
{
	expect_set(test, "10.1.2.3", 0, 0, "");
}

static void set_ipv6(struct kunit *test)
{
	expect_set(test, "fd00::ffff:1:2", 0, SR_DATA8, "fd000000000000000000ffff00010002");
}

static void slot_wraps_in_the_low_byte(struct kunit *test)
{
	expect_set(test, "10.1.2.3", 1, SR_ID, "10000ce100415454");
	expect_set(test, "10.1.2.3", 173, SR_ID, "10000ce100415400");
	expect_set(test, "10.1.2.3", 255, SR_ID, "10000ce100415452");
}

static void delete_names_the_identity(struct kunit *test)
{
	struct ib_at_ats_record record = our_record(test, "10.1.2.3", 2);
	struct ib_sa_mad mad = {};

	ib_at_ats_fill_delete(&mad, &record);
	expect_header(test, &mad, 0x15, 0x7);
	test_expect_bytes(test, mad.data, wire_record(test, SR_ID + 7, "55"), SR_LEASE);
}

static void queries(struct kunit *test)
{
	struct ib_at_ats_record record = our_record(test, "10.1.2.3", 0);
	u8 *want = wire_record(test, 0, "");
	struct ib_sa_mad mad = {};

	ib_at_ats_fill_by_gid(&mad, &record.gid);
	expect_header(test, &mad, 0x12, 0x42);
	test_expect_bytes(test, mad.data + SR_GID, want + SR_GID, 16);
	test_expect_bytes(test, mad.data + SR_NAME, want + SR_NAME, 64);

	ib_at_ats_fill_by_ip(&mad, &record.ip);
	expect_header(test, &mad, 0x12, 0x7fffc0);
	test_expect_bytes(test, mad.data + SR_NAME, want + SR_NAME, 64 + 16);
}

static bool read_record(struct kunit *test, const u8 *wire, struct ib_at_ats_record *record)
{
	struct sa_exchange *exchange = test_exchange(test, IB_SA_METHOD_GET_TABLE, wire, SIZE, 1);

	return ib_at_ats_read(test_open(exchange, SIZE), record);
}

static void every_writer_is_understood(struct kunit *test)
{
	static const struct {
		const char *style;
		size_t offset;
		const char *hex, *ip;
		u16 slot;
	} rows[] = {
		{ "ours", 0, "", "10.1.2.3" },
		{ "last slot", SR_ID + 7, "52", "10.1.2.3", 255 },
		{ "IPv6", SR_DATA8, "fd00", "fd00::a01:203" },
		{ "mapped IPv4", SR_DATA8 + 10, "ffff", "10.1.2.3" },
		{ "endless lease", SR_LEASE, "ffffffff", "10.1.2.3" },
		{ "illumos's key", SR_KEY, "0123456789abcdef0123456789abcdef", "10.1.2.3" },
		{ "OpenIB's host name", SR_DATA64, "6e6f646531", "10.1.2.3" },
		{ "OpenIB's other IDs", SR_ID + 4, "01", "10.1.2.3", SLOTS },
	};
	union ib_gid gid = test_gid(test, GID);
	int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		u8 *wire = wire_record(test, rows[i].offset, rows[i].hex);
		struct in6_addr ip = test_ip(test, rows[i].ip);
		struct ib_at_ats_record record;

		KUNIT_EXPECT_TRUE_MSG(test, read_record(test, wire, &record), "%s", rows[i].style);
		KUNIT_EXPECT_EQ_MSG(test, record.slot, rows[i].slot, "%s", rows[i].style);
		KUNIT_EXPECT_EQ(test, record.pkey, 0x8001);
		test_expect_bytes(test, &record.ip, &ip, sizeof(ip));
		test_expect_bytes(test, &record.gid, &gid, sizeof(gid));
	}
}

static void other_records_are_dropped(struct kunit *test)
{
	static const struct {
		const char *fault;
		size_t offset;
		const char *hex;
	} rows[] = {
		{ "another name", SR_NAME, "58" },
		{ "a longer name", SR_NAME + 32, "32" },
		{ "no address", SR_DATA8 + 12, "00000000" },
		{ "broadcast", SR_DATA8 + 12, "ffffffff" },
		{ "IPv4 multicast", SR_DATA8 + 12, "e0000001" },
		{ "IPv6 multicast", SR_DATA8, "ff02" },
		{ "multicast GID", SR_GID, "ff12" },
		{ "no GUID", SR_GID + 8, "0000000000000000" },
	};
	struct ib_at_ats_record record;
	int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		u8 *wire = wire_record(test, rows[i].offset, rows[i].hex);

		KUNIT_EXPECT_FALSE_MSG(test, read_record(test, wire, &record), "%s", rows[i].fault);
	}
}

static struct in6_addr numbered(unsigned int number)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, 0, htonl(number) } };
}

static void slots_follow_the_addresses(struct kunit *test)
{
	/* The host's addresses, main one first, and then its slots. A letter is an address. */
	static const char * const attempts[][2] = {
		{ "abc", "abc." }, { "acb", "abc." }, { "ac", "a.c." }, { "acde", "adce" },
		{ "cde", "cd.e" }, { "fcde", "fdce" }, { "efcd", "edcf" }, { "eedd", "ed.." },
		{ "", "...." },
	};
	struct in6_addr *slots = test_alloc(test, SLOTS * sizeof(*slots)), addrs[4];
	char got[5] = {};
	int i, n;

	for (i = 0; i < ARRAY_SIZE(attempts); i++) {
		for (n = 0; attempts[i][0][n]; n++)
			addrs[n] = numbered(attempts[i][0][n]);
		ib_at_ats_assign(slots, addrs, n);
		for (n = 0; n < 4; n++)
			got[n] = slots[n].s6_addr[15] ?: '.';
		KUNIT_EXPECT_STREQ(test, &got[0], attempts[i][1]);
	}
}

static void newcomers_wait_when_all_slots_are_taken(struct kunit *test)
{
	struct in6_addr *slots = test_alloc(test, SLOTS * sizeof(*slots));
	struct in6_addr *addrs = test_alloc(test, (SLOTS + 2) * sizeof(*addrs));
	int i;

	for (i = 0; i < SLOTS + 2; i++)
		addrs[i] = numbered(i + 1);
	ib_at_ats_assign(slots, addrs, SLOTS + 2);
	test_expect_bytes(test, slots, addrs, SLOTS * sizeof(*slots));

	swap(addrs[1], addrs[SLOTS]);
	ib_at_ats_assign(slots, addrs, SLOTS + 2);
	KUNIT_EXPECT_EQ(test, ib_at_ats_slot_of(slots, &addrs[1]), -1);
	KUNIT_EXPECT_EQ(test, ib_at_ats_slot_of(slots, &addrs[SLOTS]), 1);

	/* The slot that a new main address leaves goes to the former one. */
	swap(addrs[0], addrs[9]);
	ib_at_ats_assign(slots, addrs, SLOTS + 2);
	KUNIT_EXPECT_EQ(test, ib_at_ats_slot_of(slots, &addrs[0]), 0);
	KUNIT_EXPECT_EQ(test, ib_at_ats_slot_of(slots, &addrs[9]), 9);
}

static void compaction_moves_only_what_lies_past_the_end(struct kunit *test)
{
	struct in6_addr *slots = test_alloc(test, SLOTS * sizeof(*slots));
	const struct in6_addr expected[] = {
		numbered(1), numbered(4), numbered(2), numbered(3), {}
	};

	slots[0] = numbered(1);
	slots[2] = numbered(2);
	slots[4] = numbered(3);
	slots[SLOTS - 1] = numbered(4);
	ib_at_ats_compact(slots);
	test_expect_bytes(test, slots, expected, sizeof(expected));
	KUNIT_EXPECT_TRUE(test, ipv6_addr_any(&slots[SLOTS - 1]));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(set_ipv4),
	KUNIT_CASE(set_ipv6),
	KUNIT_CASE(slot_wraps_in_the_low_byte),
	KUNIT_CASE(delete_names_the_identity),
	KUNIT_CASE(queries),
	KUNIT_CASE(every_writer_is_understood),
	KUNIT_CASE(other_records_are_dropped),
	KUNIT_CASE(slots_follow_the_addresses),
	KUNIT_CASE(newcomers_wait_when_all_slots_are_taken),
	KUNIT_CASE(compaction_moves_only_what_lies_past_the_end),
	{}
};

IB_AT_SUITE(ats);

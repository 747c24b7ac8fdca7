// SPDX-License-Identifier: GPL-2.0
/* GID to MAC. Hosts on different releases must agree, so no value here may ever change. */

#include "support.h"

static void expect_mac(struct kunit *test, const char *text, enum ib_at_mac_rule rule,
		       const char *want)
{
	union ib_gid gid = test_gid(test, text);
	char got[3 * ETH_ALEN];
	u8 mac[ETH_ALEN];

	KUNIT_EXPECT_EQ_MSG(test, ib_at_gid_to_mac(&gid, mac), rule, "%s", text);
	snprintf(got, sizeof(got), "%pM", mac);
	KUNIT_EXPECT_STREQ(test, &got[0], want);
}

static void vendor_rules(struct kunit *test)
{
	expect_mac(test, "fe80::2:c902:23:c3d5", IB_AT_MAC_VENDOR, "00:02:c9:23:c3:d5");
	expect_mac(test, "fe80::2:c903:a1:b2c3", IB_AT_MAC_VENDOR, "02:02:c9:a1:b2:c3");
	expect_mac(test, "fec0::2:c903:a1:b2c3", IB_AT_MAC_VENDOR, "02:02:c9:a1:b2:c3");
	expect_mac(test, "fe80::8:f104:396:1355", IB_AT_MAC_VENDOR, "00:08:f1:10:c3:fe");
	expect_mac(test, "fe80::6:6a01:a000:1234", IB_AT_MAC_VENDOR, "00:06:6a:ff:cd:99");
	expect_mac(test, "fe80::5:ad00:c:5ced", IB_AT_MAC_VENDOR, "00:05:ad:0c:5c:ed");
	expect_mac(test, "fe80::3:ba11:2233:4455", IB_AT_MAC_VENDOR, "00:03:ba:33:44:55");
	expect_mac(test, "fe80::f04d:a211:2233:4455", IB_AT_MAC_VENDOR, "f0:4d:a2:33:44:55");
}

/* Computed outside the module: 64-bit FNV-1a, its top 16 bits folded into the low ones. */
static void pinned_hashes(struct kunit *test)
{
	expect_mac(test, "fe80::1122:3344:5566:7788", IB_AT_MAC_HASH, "9e:94:eb:d3:21:ee");
	expect_mac(test, "fec0::1122:3344:5566:7788", IB_AT_MAC_HASH, "3a:f6:db:ba:69:8b");
}

static void guids_just_outside_a_rule_are_hashed(struct kunit *test)
{
	expect_mac(test, "fe80::2:c904:a1:b2c3", IB_AT_MAC_HASH, "aa:3c:b2:0f:45:b9");
	expect_mac(test, "fe80::2:c903:1a1:b2c3", IB_AT_MAC_HASH, "1a:08:a6:57:85:b4");
	expect_mac(test, "fe80::6:6a01:a100:1234", IB_AT_MAC_HASH, "82:cf:b9:05:e3:e7");
	expect_mac(test, "fe80::6:6a01:a080:1234", IB_AT_MAC_HASH, "9e:c4:ee:d1:44:66");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(vendor_rules),
	KUNIT_CASE(pinned_hashes),
	KUNIT_CASE(guids_just_outside_a_rule_are_hashed),
	{}
};

IB_AT_SUITE(mac);

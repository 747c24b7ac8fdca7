// SPDX-License-Identifier: GPL-2.0
/* Generated from Documentation/netlink/ib_at.yaml by tests/harness/netlink_policy.py. */

#include "netlink/policy.h"

const struct nla_policy ib_at_target_policy[IB_AT_A_DLID + 1] = {
	[IB_AT_A_DST] = NLA_POLICY_RANGE(NLA_BINARY, 4, 16),
	[IB_AT_A_SCOPE] = { .type = NLA_U32 },
	[IB_AT_A_DGID] = NLA_POLICY_EXACT_LEN(16),
	[IB_AT_A_SGID] = NLA_POLICY_EXACT_LEN(16),
	[IB_AT_A_MAC] = NLA_POLICY_EXACT_LEN(6),
	[IB_AT_A_IFINDEX] = { .type = NLA_U32 },
	[IB_AT_A_PKEY] = { .type = NLA_U16 },
	[IB_AT_A_DLID] = { .type = NLA_U16 },
};

const struct nla_policy ib_at_lookup_policy[IB_AT_A_TESTING + 1] = {
	[IB_AT_A_TARGET] = NLA_POLICY_NESTED(ib_at_target_policy),
	[IB_AT_A_SRC] = NLA_POLICY_RANGE(NLA_BINARY, 4, 16),
	[IB_AT_A_SGID] = NLA_POLICY_EXACT_LEN(16),
	[IB_AT_A_IFINDEX] = { .type = NLA_U32 },
	[IB_AT_A_TOS] = { .type = NLA_U8 },
	[IB_AT_A_VIA] = NLA_POLICY_MAX(NLA_U8, 2),
	[IB_AT_A_TIMEOUT_MS] = { .type = NLA_U32 },
	[IB_AT_A_SERVICE_ID] = { .type = NLA_U64 },
	[IB_AT_A_QOS_CLASS] = { .type = NLA_U16 },
	[IB_AT_A_TRAFFIC_CLASS] = { .type = NLA_U8 },
	[IB_AT_A_MTU] = NLA_POLICY_RANGE(NLA_U8, 1, 5),
	[IB_AT_A_NUM_PATHS] = NLA_POLICY_RANGE(NLA_U8, 1, 127),
	[IB_AT_A_FRESH] = { .type = NLA_FLAG },
	[IB_AT_A_NO_STALE] = { .type = NLA_FLAG },
	[IB_AT_A_PKEY] = { .type = NLA_U16 },
	[IB_AT_A_CONFIRM] = { .type = NLA_FLAG },
	[IB_AT_A_NO_CONFIRM] = { .type = NLA_FLAG },
	[IB_AT_A_TESTING] = { .type = NLA_FLAG },
};

const struct nla_policy ib_at_gid_policy[IB_AT_A_DGID + 1] = {
	[IB_AT_A_DGID] = NLA_POLICY_EXACT_LEN(16),
};

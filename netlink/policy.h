/* SPDX-License-Identifier: GPL-2.0 */
/* Generated from Documentation/netlink/ib_at.yaml by tests/harness/netlink_policy.py. */
#ifndef IB_AT_NETLINK_POLICY_H
#define IB_AT_NETLINK_POLICY_H

#include <net/netlink.h>

#include "uapi/ib_at_netlink.h"

extern const struct nla_policy ib_at_target_policy[IB_AT_A_DLID + 1];
extern const struct nla_policy ib_at_lookup_policy[IB_AT_A_TESTING + 1];
extern const struct nla_policy ib_at_gid_policy[IB_AT_A_DGID + 1];

#endif

// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family: its operations, and its short commands. */

#include "compat/ib_at.h"
#include "netlink/attrs.h"
#include "netlink/dump.h"
#include "netlink/family.h"
#include "netlink/lookup.h"
#include "netlink/multicast.h"
#include "netlink/notify.h"
#include "netlink/policy.h"
#include "netlink/port_stats.h"
#include "netlink/service.h"
#include "resolve/invalidate.h"

static struct genl_family ib_at_family;

static_assert(IB_AT_VIA_ARP == (int)IB_AT_METHOD_ARP && IB_AT_VIA_ATS == (int)IB_AT_METHOD_ATS &&
	      IB_AT_VIA_LOCAL == (int)IB_AT_METHOD_LOCAL);

static struct sk_buff *message_new(u32 portid, u32 seq, u8 cmd, void **header)
{
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);

	/* A new message has room for all that this file puts. */
	if (skb)
		*header = genlmsg_put(skb, portid, seq, &ib_at_family, 0, cmd);
	return skb;
}

static int mac_get(struct sk_buff *request, struct genl_info *info)
{
	enum ib_at_mac_rule rule;
	struct sk_buff *skb;
	u8 mac[ETH_ALEN];
	union ib_gid gid;
	void *header;

	if (GENL_REQ_ATTR_CHECK(info, IB_AT_A_DGID))
		return -EINVAL;
	nla_memcpy(&gid, info->attrs[IB_AT_A_DGID], sizeof(gid));
	rule = ib_at_gid_to_mac(&gid, mac);

	skb = message_new(info->snd_portid, info->snd_seq, IB_AT_CMD_MAC_GET, &header);
	if (!skb)
		return -ENOMEM;
	ib_at_put_gid(skb, IB_AT_A_DGID, &gid);
	nla_put(skb, IB_AT_A_MAC, sizeof(mac), mac);
	nla_put_string(skb, IB_AT_A_RULE, rule == IB_AT_MAC_VENDOR ? "vendor" : "hash");
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int cache_flush(struct sk_buff *request, struct genl_info *info)
{
	struct ib_at_cache_filter filter = { .net = ib_at_net_key(genl_info_net(info)) };
	struct sk_buff *skb;
	union ib_gid gid;
	void *header;

	if (info->attrs[IB_AT_A_DGID]) {
		nla_memcpy(&gid, info->attrs[IB_AT_A_DGID], sizeof(gid));
		filter.peer = &gid;
	}
	skb = message_new(info->snd_portid, info->snd_seq, IB_AT_CMD_CACHE_FLUSH, &header);
	if (!skb)
		return -ENOMEM;
	ib_at_put_u64(skb, IB_AT_A_VALUE, ib_at_flush(&filter));
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

/* For a message with IB_AT_MAX_PATHS paths, or for one port's metrics. */
static int make_room(struct netlink_callback *cb)
{
	cb->min_dump_alloc = SZ_16K;
	return 0;
}

#define POLICY(name) .policy = name, .maxattr = ARRAY_SIZE(name) - 1

#define LOOKUP_OP(command) {			\
	.cmd = command,				\
	.start = make_room,		\
	.dumpit = ib_at_lookup_dump,		\
	.done = ib_at_lookup_stop,		\
	POLICY(ib_at_lookup_policy),		\
}

static const struct genl_ops ops[] = {
	LOOKUP_OP(IB_AT_CMD_RESOLVE),
	LOOKUP_OP(IB_AT_CMD_PATH),
	LOOKUP_OP(IB_AT_CMD_REVERSE),
	LOOKUP_OP(IB_AT_CMD_VERIFY),
	{ .cmd = IB_AT_CMD_MAC_GET, .doit = mac_get, POLICY(ib_at_gid_policy) },
	{ .cmd = IB_AT_CMD_LOCAL_GET, .dumpit = ib_at_local_dump },
	{ .cmd = IB_AT_CMD_INTERFACE_GET, .dumpit = ib_at_interface_dump },
	{ .cmd = IB_AT_CMD_CACHE_GET, .start = make_room, .dumpit = ib_at_cache_dump },
	/* Flushing sends work to the SA, so owning a namespace is not enough. */
	{ .cmd = IB_AT_CMD_CACHE_FLUSH, .doit = cache_flush, POLICY(ib_at_gid_policy),
	  .flags = GENL_ADMIN_PERM },
	{ .cmd = IB_AT_CMD_STATS_GET, .dumpit = ib_at_stats_dump },
	{ .cmd = IB_AT_CMD_FAILURE_GET, .dumpit = ib_at_failure_dump },
	LOOKUP_OP(IB_AT_CMD_OWNER_GET),
	{ .cmd = IB_AT_CMD_FAILURE_GROUP_GET, .dumpit = ib_at_failure_group_dump },
	{ .cmd = IB_AT_CMD_PORT_STATS_GET, .start = make_room,
	  .dumpit = ib_at_port_stats_dump },
	{ .cmd = IB_AT_CMD_SERVICE_GET, .dumpit = ib_at_service_dump },
	LOOKUP_OP(IB_AT_CMD_MEMBERSHIP_GET),
};

static const struct genl_multicast_group groups[] = {
	[IB_AT_GROUP_MONITOR] = { .name = IB_AT_MCGRP_MONITOR },
	[IB_AT_GROUP_EVENTS] = { .name = IB_AT_MCGRP_EVENTS },
};

static struct genl_family ib_at_family __ro_after_init = {
	.name = IB_AT_FAMILY_NAME,
	.version = IB_AT_FAMILY_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int ib_at_netlink_init(void)
{
	int ret = genl_register_family(&ib_at_family);

	if (!ret)
		ib_at_notify_start(&ib_at_family);
	return ret;
}

void ib_at_netlink_exit(void)
{
	ib_at_notify_stop();
	genl_unregister_family(&ib_at_family);
}

// SPDX-License-Identifier: GPL-2.0
/* The reply for one target of a look-up from user space. */

#include "netlink/attrs.h"
#include "netlink/job.h"

static int put_origin(struct sk_buff *skb, enum ib_at_origin origin)
{
	return (origin != IB_AT_FROM_SA && nla_put_flag(skb, IB_AT_A_CACHED)) ||
	       (origin == IB_AT_FROM_STALE && nla_put_flag(skb, IB_AT_A_STALE));
}

static int put_path_origin(struct sk_buff *skb, enum ib_at_origin origin, bool confirmed)
{
	return put_origin(skb, origin) || (confirmed && nla_put_flag(skb, IB_AT_A_CONFIRMED));
}

static int put_addr(struct sk_buff *skb, struct net *net, const struct ib_at_addr *addr)
{
	return ib_at_put_ip(skb, IB_AT_A_DST, &addr->dst) ||
	       ib_at_put_ip(skb, IB_AT_A_SRC, &addr->src) ||
	       ib_at_put_interface(skb, net, addr->ifindex) ||
	       ib_at_put_endpoint(skb, &addr->local) ||
	       ib_at_put_gid(skb, IB_AT_A_DGID, &addr->dgid) ||
	       nla_put_u8(skb, IB_AT_A_VIA, addr->method) ||
	       (addr->qpn && nla_put_u32(skb, IB_AT_A_QPN, addr->qpn)) ||
	       (addr->connected_mode && nla_put_flag(skb, IB_AT_A_CONNECTED_MODE));
}

static int put_addrs(struct sk_buff *skb, const struct ib_at_addrs *addrs)
{
	unsigned int i;

	for (i = 0; i < addrs->count; i++)
		if (ib_at_put_ip(skb, IB_AT_A_ADDR, &addrs->addrs[i]))
			return -EMSGSIZE;
	return put_origin(skb, addrs->origin);
}

static int put_owners(struct sk_buff *skb, const struct ib_at_owners *owners)
{
	unsigned int i;

	for (i = 0; i < owners->count; i++)
		if (ib_at_put_gid(skb, IB_AT_A_OWNER, &owners->gids[i]))
			return -EMSGSIZE;
	return 0;
}

static int put_membership(struct sk_buff *skb, const struct ib_at_membership *membership)
{
	if (membership->has_joined)
		return nla_put_flag(skb, IB_AT_A_JOINED);
	return membership->exists && (nla_put_u8(skb, IB_AT_A_MTU, membership->group.mtu) ||
				      nla_put_u8(skb, IB_AT_A_RATE, membership->group.rate));
}

static int put_result(struct sk_buff *skb, const struct ib_at_job *job,
		      const struct ib_at_job_item *item)
{
	const struct ib_at_route *route = &item->route;
	const struct ib_at_paths *paths = &item->paths;

	if (job->cmd == IB_AT_CMD_OWNER_GET)
		return put_owners(skb, &item->owners);
	if (item->by_ip)
		return put_addr(skb, job->args.net, &route->addr) ||
		       (job->cmd == IB_AT_CMD_PATH &&
			(ib_at_put_paths(skb, &route->path, 1) ||
			 put_path_origin(skb, route->origin, route->confirmed)));

	if (ib_at_put_gid(skb, IB_AT_A_DGID, &item->dgid))
		return -EMSGSIZE;
	if (job->cmd == IB_AT_CMD_MEMBERSHIP_GET)
		return put_membership(skb, &item->membership);
	if (job->cmd == IB_AT_CMD_REVERSE)
		return put_addrs(skb, &item->addrs);
	return ib_at_put_interface(skb, job->args.net, paths->ifindex) ||
	       ib_at_put_endpoint(skb, &paths->local) ||
	       ib_at_put_paths(skb, paths->paths, paths->count) ||
	       put_path_origin(skb, paths->origin, paths->confirmed);
}

/* Returns nonzero if the message is full. */
int ib_at_put_job_item(struct sk_buff *skb, const struct ib_at_job *job,
		       const struct ib_at_job_item *item)
{
	const struct ib_at_error *error = &item->req.error;

	if (nla_put_u32(skb, IB_AT_A_INDEX, item - job->items) ||
	    (item->ret && ib_at_put_error(skb, error)))
		return -EMSGSIZE;
	if (!item->ret || error->reason == IB_AT_PEER_MISMATCH)
		return put_result(skb, job, item);
	return error->ifname[0] && nla_put_string(skb, IB_AT_A_IFNAME, error->ifname);
}

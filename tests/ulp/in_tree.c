// SPDX-License-Identifier: GPL-2.0
/* Looking up as a ULP does without ib_at. */

#include <net/arp.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "compat/ulp.h"
#include "ulp.h"

/* The destination's neighbour entry, with a reference, by the cheapest calls there are. */
static __always_inline struct neighbour *find_neighbour(struct net *net,
							const union ib_at_sockaddr *dst)
{
	struct neighbour *neigh;
	struct dst_entry *route;

	if (dst->sa.sa_family == AF_INET) {
		struct flowi4 fl4 = { .daddr = dst->sin.sin_addr.s_addr };
		struct rtable *rt = __ip_route_output_key(net, &fl4);

		if (IS_ERR(rt))
			return NULL;
		route = &rt->dst;
		neigh = __ipv4_neigh_lookup(route->dev, (__force u32)fl4.daddr);
	} else {
		struct flowi6 fl6 = { .daddr = dst->sin6.sin6_addr };

		if (ip6_dst_lookup(net, NULL, &route, &fl6))
			return NULL;
		neigh = __ipv6_neigh_lookup(route->dev, &fl6.daddr);
	}
	dst_release(route);
	return neigh;
}

void forget_neighbour(const struct options *options)
{
	struct neighbour *neigh = find_neighbour(options->net, &options->dst);

	if (!neigh)
		return;
	neigh_update(neigh, NULL, NUD_FAILED, NEIGH_UPDATE_F_OVERRIDE, 0);
	neigh_release(neigh);
}

/* What no resolver can do without: one route and one neighbour. */
static int start_floor(struct lookup *lookup)
{
	struct neighbour *neigh = find_neighbour(lookup->args.net, &lookup->args.dst);

	if (!neigh)
		return -ENOENT;
	neigh_ha_snapshot(lookup->dev_addr.dst_dev_addr, neigh, neigh->dev);
	neigh_release(neigh);
	return 0;
}

static void take_addr(struct lookup *lookup, const void *src, struct rdma_dev_addr *dev_addr)
{
	struct ib_at_addr *addr = &lookup->route.addr;

	memcpy(&addr->src, src, sizeof(addr->src));
	addr->ifindex = dev_addr->bound_dev_if;
	rdma_addr_get_sgid(dev_addr, &addr->local.gid);
	rdma_addr_get_dgid(dev_addr, &addr->dgid);
}

static void addr_done(int status, struct sockaddr *src, struct rdma_dev_addr *dev_addr,
		      void *lookup)
{
	if (!status && dev_addr->dev_type != ARPHRD_INFINIBAND)
		status = -EMEDIUMTYPE;
	take_addr(lookup, src, dev_addr);
	lookup_done(lookup, status);
}

static int resolve_ip(struct lookup *lookup,
		      void (*done)(int status, struct sockaddr *src, struct rdma_dev_addr *dev_addr,
				   void *lookup))
{
	struct ib_at_addr_args *args = &lookup->args;

	lookup->dev_addr.net = args->net;
	lookup->dev_addr.bound_dev_if = args->ifindex;
	return rdma_resolve_ip(args->src.sa.sa_family ? &args->src.sa : NULL, &args->dst.sa,
			       &lookup->dev_addr, args->timeout_ms, done, false, lookup) ?:
	       -EINPROGRESS;
}

static int start_addr(struct lookup *lookup)
{
	return resolve_ip(lookup, addr_done);
}

static void path_done(int status, COMPAT_PATH_ARGS, void *context)
{
	struct lookup *lookup = context;

	if (!status)
		lookup->route.path = *path;
	lookup_done(lookup, status);
}

static int query_path(struct lookup *lookup, const union ib_gid *dgid)
{
	const struct job *job = lookup->job;
	struct sa_path_rec path = {
		.dgid = *dgid,
		.sgid = job->local.gid,
		.service_id = lookup->opts.service_id,
		.pkey = cpu_to_be16(job->local.pkey),
		.numb_path = 1,
		.reversible = 1,
	};
	ib_sa_comp_mask mask = IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_PKEY |
			       IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_REVERSIBLE;
	int ret;

	if (!job->device)
		return -ENODEV;
	if (lookup->opts.flags & IB_AT_HAS_SERVICE_ID)
		mask |= IB_SA_PATH_REC_SERVICE_ID;
	if (job->options.one_way)
		mask &= ~IB_SA_PATH_REC_REVERSIBLE;
	/* The cast is for kernels where the count is signed. */
	ret = ib_sa_path_rec_get(&ulp_sa_client, job->device, job->local.port, &path, mask,
				 lookup->args.timeout_ms, GFP_KERNEL, (void *)path_done, lookup,
				 &lookup->query);
	return ret < 0 ? ret : -EINPROGRESS;
}

static int start_gid(struct lookup *lookup)
{
	return query_path(lookup, &lookup->by_gid.dgid);
}

static void addr_for_path_done(int status, struct sockaddr *src, struct rdma_dev_addr *dev_addr,
			       void *context)
{
	struct lookup *lookup = context;

	take_addr(lookup, src, dev_addr);
	status = status ?: query_path(lookup, &lookup->route.addr.dgid);
	if (status != -EINPROGRESS)
		lookup_done(lookup, status);
}

static int start_path(struct lookup *lookup)
{
	return resolve_ip(lookup, addr_for_path_done);
}

static int cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct lookup *lookup = id->context;
	int status = event->status;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		take_addr(lookup, &id->route.addr.src_addr, &id->route.addr.dev_addr);
		status = rdma_resolve_route(id, lookup->args.timeout_ms);
		if (!status)
			return 0;
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		lookup->route.path = *id->route.path_rec;
		if (!lookup->job->options.connect)
			break;
		status = rdma_connect_locked(id, &(struct rdma_conn_param){ .qp_num = 2 });
		if (!status)
			return 0;
		break;
	case RDMA_CM_EVENT_REJECTED:
		status = 0;
		break;
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
		break;
	default:
		return 0;
	}
	lookup_done(lookup, status);
	return 0;
}

static int start_cm(struct lookup *lookup)
{
	struct ib_at_addr_args *args = &lookup->args;

	lookup->id = rdma_create_id(args->net, cm_event, lookup, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(lookup->id))
		return PTR_ERR(lookup->id);
	if (args->tos)
		rdma_set_service_type(lookup->id, args->tos);
	args->dst.sin.sin_port = htons(be64_to_cpu(lookup->opts.service_id));
	return rdma_resolve_addr(lookup->id, args->src.sa.sa_family ? &args->src.sa : NULL,
				 &args->dst.sa, args->timeout_ms) ?: -EINPROGRESS;
}

static void finish_cm(struct lookup *lookup)
{
	if (!IS_ERR(lookup->id))
		rdma_destroy_id(lookup->id);
}

const struct way in_tree_ways[] = {
	{ "floor", start_floor },
	{ "tree-addr", start_addr },
	{ "tree-path", start_path, .needs_device = true },
	{ "tree-gid", start_gid, .needs_device = true },
	{ "cm", start_cm, finish_cm },
	{}
};

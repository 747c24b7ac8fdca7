// SPDX-License-Identifier: GPL-2.0
/* The messages of the kernel's local service, RDMA_NL_LS. */

#include "local_service/wire.h"

#define PATH_NEEDS (BIT(LS_NLA_TYPE_DGID) | BIT(LS_NLA_TYPE_SGID) | BIT(LS_NLA_TYPE_PKEY))

static bool take(void *value, size_t size, const struct nlattr *attr)
{
	if (nla_len(attr) != size)
		return false;
	memcpy(value, nla_data(attr), size);
	return true;
}

static bool take_path_attr(union ib_at_ls_request *request, const struct nlattr *attr, int type)
{
	struct ib_at_path_opts *opts = &request->opts;
	u64 service_id;

	switch (type) {
	case LS_NLA_TYPE_DGID:
		return take(&request->path.dgid, sizeof(union ib_gid), attr);
	case LS_NLA_TYPE_SGID:
		return take(&request->path.sgid, sizeof(union ib_gid), attr) &&
		       request->path.sgid.global.interface_id;
	case LS_NLA_TYPE_PKEY:
		return take(&request->path.pkey, sizeof(u16), attr) && request->path.pkey;
	case LS_NLA_TYPE_SERVICE_ID:
		if (!take(&service_id, sizeof(service_id), attr))
			return false;
		opts->flags |= IB_AT_HAS_SERVICE_ID;
		opts->service_id = cpu_to_be64(service_id);
		return true;
	case LS_NLA_TYPE_QOS_CLASS:
		opts->flags |= IB_AT_HAS_QOS_CLASS;
		return take(&opts->qos_class, sizeof(u16), attr);
	case LS_NLA_TYPE_TCLASS:
		opts->flags |= IB_AT_HAS_TRAFFIC_CLASS;
		return take(&opts->traffic_class, sizeof(u8), attr);
	default:
		return false;
	}
}

static enum ib_at_ls_kind parse_path(const struct nlmsghdr *nlh, union ib_at_ls_request *request)
{
	const struct rdma_ls_resolve_header *header = nlmsg_data(nlh);
	const struct nlattr *attr;
	unsigned int seen = 0;
	bool one_way;
	int rem;

	if (nlmsg_len(nlh) < NLMSG_ALIGN(sizeof(*header)))
		return IB_AT_LS_UNKNOWN;
	one_way = header->path_use == LS_RESOLVE_PATH_USE_UNIDIRECTIONAL;
	if (!one_way && header->path_use != LS_RESOLVE_PATH_USE_ALL &&
	    header->path_use != LS_RESOLVE_PATH_USE_GMP)
		return IB_AT_LS_UNKNOWN;

	nlmsg_for_each_attr(attr, nlh, sizeof(*header), rem) {
		int type = attr->nla_type & RDMA_NLA_TYPE_MASK;

		if (!take_path_attr(request, attr, type))
			return IB_AT_LS_UNKNOWN;
		seen |= BIT(type);
	}
	if (rem > 0 || (seen & PATH_NEEDS) != PATH_NEEDS)
		return IB_AT_LS_UNKNOWN;
	return one_way ? IB_AT_LS_ONE_WAY : IB_AT_LS_PATH;
}

static enum ib_at_ls_kind parse_address(const struct nlmsghdr *nlh, struct ib_at_addr_args *args)
{
	const struct rdma_ls_ip_resolve_header *header = nlmsg_data(nlh);
	const struct nlattr *attr = nlmsg_attrdata(nlh, sizeof(*header));
	int len = nlmsg_attrlen(nlh, sizeof(*header));
	bool taken = false;

	if (!nla_ok(attr, len) || nla_total_size(nla_len(attr)) != len || !header->ifindex)
		return IB_AT_LS_UNKNOWN;

	args->ifindex = header->ifindex;
	switch (attr->nla_type & RDMA_NLA_TYPE_MASK) {
	case LS_NLA_TYPE_IPV4:
		args->dst.sa.sa_family = AF_INET;
		taken = take(&args->dst.sin.sin_addr, sizeof(struct in_addr), attr);
		break;
	case LS_NLA_TYPE_IPV6:
		args->dst.sa.sa_family = AF_INET6;
		taken = take(&args->dst.sin6.sin6_addr, sizeof(struct in6_addr), attr);
		break;
	}
	return taken ? IB_AT_LS_ADDRESS : IB_AT_LS_UNKNOWN;
}

/* @len bytes are readable at @nlh. Anything not wholly understood is unknown. */
enum ib_at_ls_kind ib_at_ls_parse(const struct nlmsghdr *nlh, size_t len,
				  union ib_at_ls_request *request)
{
	memset(request, 0, sizeof(*request));
	if (!nlmsg_ok(nlh, len))
		return IB_AT_LS_UNKNOWN;

	switch (nlh->nlmsg_type) {
	case RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE):
		return parse_path(nlh, request);
	case RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_IP_RESOLVE):
		return parse_address(nlh, &request->addr);
	default:
		return IB_AT_LS_UNKNOWN;
	}
}

/* Every reply starts as one that makes the kernel ask the SA itself. */
void ib_at_ls_hand_back(struct ib_at_ls_reply *reply, u16 type, u32 seq)
{
	reply->header = (struct nlmsghdr){
		.nlmsg_len = NLMSG_HDRLEN,
		.nlmsg_type = type,
		.nlmsg_flags = RDMA_NL_LS_F_ERR,
		.nlmsg_seq = seq,
	};
}

/* The kernel overlooks an attribute that has the mandatory bit. */
static void set_attr(struct ib_at_ls_reply *reply, u16 type, size_t size)
{
	reply->header.nlmsg_flags = 0;
	reply->header.nlmsg_len = NLMSG_HDRLEN + nla_total_size(size);
	reply->attr = (struct nlattr){ .nla_len = nla_attr_size(size), .nla_type = type };
}

void ib_at_ls_set_path(struct ib_at_ls_reply *reply, struct sa_path_rec *path)
{
	set_attr(reply, LS_NLA_TYPE_PATH_RECORD, sizeof(reply->path));
	reply->path = (struct ib_path_rec_data){
		.flags = IB_PATH_PRIMARY | IB_PATH_GMP | IB_PATH_BIDIRECTIONAL,
	};
	ib_sa_pack_path(path, reply->path.path_rec);
}

void ib_at_ls_set_dgid(struct ib_at_ls_reply *reply, const union ib_gid *dgid)
{
	set_attr(reply, LS_NLA_TYPE_DGID, sizeof(reply->dgid));
	memcpy(reply->dgid, dgid, sizeof(reply->dgid));
}

/* Not a reply but a request: how long the kernel is to wait for any local service. */
void ib_at_ls_set_timeout(struct ib_at_ls_reply *message, u32 timeout_ms)
{
	ib_at_ls_hand_back(message, RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_SET_TIMEOUT), 0);
	set_attr(message, LS_NLA_TYPE_TIMEOUT, sizeof(message->timeout_ms));
	message->header.nlmsg_flags = NLM_F_REQUEST;
	message->timeout_ms = timeout_ms;
}

// SPDX-License-Identifier: GPL-2.0
/* A request that is accepted must be well formed, and say just what the parser reports. */

#include "fuzz.h"
#include "local_service/wire.h"

#define TYPE(op) RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_##op)

static const u8 value_size[LS_NLA_TYPE_MAX] = {
	[LS_NLA_TYPE_SERVICE_ID] = 8,
	[LS_NLA_TYPE_DGID] = 16,
	[LS_NLA_TYPE_SGID] = 16,
	[LS_NLA_TYPE_TCLASS] = 1,
	[LS_NLA_TYPE_PKEY] = 2,
	[LS_NLA_TYPE_QOS_CLASS] = 2,
	[LS_NLA_TYPE_IPV4] = 4,
	[LS_NLA_TYPE_IPV6] = 16,
};

/* Find the last value of each type, without the netlink helpers. Returns how many there are. */
static int find_values(const struct nlmsghdr *nlh, size_t header_size, const void **values)
{
	size_t at = NLMSG_HDRLEN + header_size;
	int count;

	for (count = 0; at < nlh->nlmsg_len; count++) {
		const struct nlattr *attr = (const void *)nlh + at;
		int type;

		CHECK(at + sizeof(*attr) <= nlh->nlmsg_len);
		CHECK(at + attr->nla_len <= nlh->nlmsg_len);
		type = attr->nla_type & RDMA_NLA_TYPE_MASK;
		CHECK(type < LS_NLA_TYPE_MAX && value_size[type]);
		CHECK(attr->nla_len == sizeof(*attr) + value_size[type]);
		values[type] = attr + 1;
		at += ALIGN(attr->nla_len, 4);
	}
	return count;
}

static bool copy_value(void *to, const void **values, int type)
{
	if (values[type])
		memcpy(to, values[type], value_size[type]);
	return values[type];
}

static void expect_path(const struct nlmsghdr *nlh, union ib_at_ls_request *request)
{
	const void *values[LS_NLA_TYPE_MAX] = {};
	struct ib_at_path_opts *opts = &request->opts;
	u64 service_id = 0;

	find_values(nlh, ALIGN(sizeof(struct rdma_ls_resolve_header), 4), values);
	CHECK(!values[LS_NLA_TYPE_IPV4] && !values[LS_NLA_TYPE_IPV6]);
	CHECK(copy_value(&request->path.dgid, values, LS_NLA_TYPE_DGID));
	CHECK(copy_value(&request->path.sgid, values, LS_NLA_TYPE_SGID));
	CHECK(copy_value(&request->path.pkey, values, LS_NLA_TYPE_PKEY));
	/* Zero would leave the choice of port or partition to us. */
	CHECK(request->path.sgid.global.interface_id && request->path.pkey);

	if (copy_value(&service_id, values, LS_NLA_TYPE_SERVICE_ID))
		opts->flags |= IB_AT_HAS_SERVICE_ID;
	opts->service_id = cpu_to_be64(service_id);
	if (copy_value(&opts->qos_class, values, LS_NLA_TYPE_QOS_CLASS))
		opts->flags |= IB_AT_HAS_QOS_CLASS;
	if (copy_value(&opts->traffic_class, values, LS_NLA_TYPE_TCLASS))
		opts->flags |= IB_AT_HAS_TRAFFIC_CLASS;
}

static void expect_address(const struct nlmsghdr *nlh, struct ib_at_addr_args *args)
{
	const struct rdma_ls_ip_resolve_header *header = nlmsg_data(nlh);
	const void *values[LS_NLA_TYPE_MAX] = {};

	CHECK(find_values(nlh, sizeof(*header), values) == 1);
	args->ifindex = header->ifindex;
	if (copy_value(&args->dst.sin.sin_addr, values, LS_NLA_TYPE_IPV4))
		args->dst.sa.sa_family = AF_INET;
	if (copy_value(&args->dst.sin6.sin6_addr, values, LS_NLA_TYPE_IPV6))
		args->dst.sa.sa_family = AF_INET6;
	CHECK(args->ifindex && args->dst.sa.sa_family);
}

static u8 path_use(const struct nlmsghdr *nlh)
{
	const struct rdma_ls_resolve_header *header = nlmsg_data(nlh);

	CHECK(nlh->nlmsg_type == TYPE(RESOLVE));
	CHECK(nlh->nlmsg_len >= NLMSG_HDRLEN + sizeof(*header));
	return header->path_use;
}

static void check_message(const struct nlmsghdr *nlh, size_t size)
{
	union ib_at_ls_request request, expected;
	enum ib_at_ls_kind kind;

	memset(&request, 0xa5, sizeof(request));
	memset(&expected, 0, sizeof(expected));
	kind = ib_at_ls_parse(nlh, size, &request);
	if (kind == IB_AT_LS_UNKNOWN)
		return;

	CHECK(size >= NLMSG_HDRLEN && nlh->nlmsg_len <= size);
	if (kind == IB_AT_LS_ONE_WAY) {
		CHECK(path_use(nlh) == LS_RESOLVE_PATH_USE_UNIDIRECTIONAL);
		expect_path(nlh, &expected);
	} else if (kind == IB_AT_LS_PATH) {
		CHECK(path_use(nlh) == LS_RESOLVE_PATH_USE_ALL ||
		      path_use(nlh) == LS_RESOLVE_PATH_USE_GMP);
		expect_path(nlh, &expected);
	} else {
		CHECK(kind == IB_AT_LS_ADDRESS && nlh->nlmsg_type == TYPE(IP_RESOLVE));
		expect_address(nlh, &expected.addr);
	}
	CHECK(!memcmp(&request, &expected, sizeof(request)));
}

int fuzz_one(const u8 *data, size_t size)
{
	struct nlmsghdr *nlh = memcpy(malloc(size), data, size);

	check_message(nlh, size);
	/* Few mutations that change the size also put the length field right. */
	if (size >= NLMSG_HDRLEN) {
		nlh->nlmsg_len = size;
		check_message(nlh, size);
	}
	free(nlh);
	return 0;
}

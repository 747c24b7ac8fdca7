// SPDX-License-Identifier: GPL-2.0
/* The local service's requests, built as ib_sa and ib_addr build them, and its replies. */

#include "local_service/wire.h"
#include "support.h"

#define RESOLVE		RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE)
#define IP_RESOLVE	RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_IP_RESOLVE)

static const u8 dgid[20] = { 0xfe, 0x80, [15] = 2 }, sgid[20] = { 0xfe, 0x80, [15] = 1 };
static const u64 service_id[2] = { 0x1061144 };
static const u16 pkey[2] = { 0x8001 }, qos_class[2] = { 96 };
static const u8 traffic_class[2] = { 0x68 };

/* The first three are required. Each value has room to be sent too long. */
static const struct {
	u16 type;
	const void *value;
	size_t size;
} attrs[] = {
	{ LS_NLA_TYPE_DGID, dgid, 16 },
	{ LS_NLA_TYPE_SGID, sgid, 16 },
	{ LS_NLA_TYPE_PKEY, pkey, 2 },
	{ LS_NLA_TYPE_SERVICE_ID, service_id, 8 },
	{ LS_NLA_TYPE_QOS_CLASS, qos_class, 2 },
	{ LS_NLA_TYPE_TCLASS, traffic_class, 1 },
};

#define REQUIRED	GENMASK(2, 0)
#define ALL		GENMASK(5, 0)

static struct nlmsghdr *message(struct kunit *test, u16 type, const void *header, size_t size)
{
	struct nlmsghdr *nlh = test_alloc(test, 512);

	nlh->nlmsg_type = type;
	nlh->nlmsg_flags = NLM_F_REQUEST;
	nlh->nlmsg_len = nlmsg_total_size(size);
	memcpy((void *)nlh + NLMSG_HDRLEN, header, size);
	return nlh;
}

static void put(struct nlmsghdr *nlh, u16 type, const void *value, size_t size)
{
	struct nlattr *attr = (void *)nlh + nlh->nlmsg_len;

	attr->nla_type = type | RDMA_NLA_F_MANDATORY;
	attr->nla_len = nla_attr_size(size);
	memcpy(nla_data(attr), value, size);
	nlh->nlmsg_len += nla_total_size(size);
}

static struct nlmsghdr *path_request(struct kunit *test, u8 use, unsigned long which)
{
	struct rdma_ls_resolve_header header = { "mlx5_0", 1, use };
	struct nlmsghdr *nlh = message(test, RESOLVE, &header, sizeof(header));
	unsigned int i;

	for_each_set_bit(i, &which, ARRAY_SIZE(attrs))
		put(nlh, attrs[i].type, attrs[i].value, attrs[i].size);
	return nlh;
}

static struct nlmsghdr *address_request(struct kunit *test, u32 ifindex, u16 type, size_t size)
{
	struct rdma_ls_ip_resolve_header header = { ifindex };
	struct nlmsghdr *nlh = message(test, IP_RESOLVE, &header, sizeof(header));

	put(nlh, type, dgid, size);
	return nlh;
}

/* From a copy with no room to spare, so that KASAN sees a read past its end. */
static union ib_at_ls_request *expect_kind(struct kunit *test, const struct nlmsghdr *nlh,
					   enum ib_at_ls_kind kind)
{
	union ib_at_ls_request *request = test_alloc(test, sizeof(*request));
	size_t len = nlh->nlmsg_len;
	void *copy = memcpy(test_alloc(test, len), nlh, len);

	KUNIT_EXPECT_EQ_MSG(test, ib_at_ls_parse(copy, len, request), kind, "length %zu", len);
	return request;
}

static void path_request_fields(struct kunit *test)
{
	union ib_at_ls_request *request;

	request = expect_kind(test, path_request(test, LS_RESOLVE_PATH_USE_GMP, ALL),
			      IB_AT_LS_PATH);
	test_expect_bytes(test, &request->path.dgid, dgid, 16);
	test_expect_bytes(test, &request->path.sgid, sgid, 16);
	KUNIT_EXPECT_EQ(test, request->path.pkey, 0x8001);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(request->opts.service_id), 0x1061144);
	KUNIT_EXPECT_EQ(test, request->opts.qos_class, 96);
	KUNIT_EXPECT_EQ(test, request->opts.traffic_class, 0x68);
	KUNIT_EXPECT_EQ(test, request->opts.flags,
			IB_AT_HAS_SERVICE_ID | IB_AT_HAS_QOS_CLASS | IB_AT_HAS_TRAFFIC_CLASS);

	request = expect_kind(test, path_request(test, LS_RESOLVE_PATH_USE_ALL, REQUIRED),
			      IB_AT_LS_PATH);
	KUNIT_EXPECT_EQ(test, request->opts.flags, 0);
}

static void other_uses_and_types(struct kunit *test)
{
	struct nlmsghdr *nlh = path_request(test, LS_RESOLVE_PATH_USE_GMP, ALL);

	expect_kind(test, path_request(test, LS_RESOLVE_PATH_USE_UNIDIRECTIONAL, ALL),
		    IB_AT_LS_ONE_WAY);
	expect_kind(test, path_request(test, LS_RESOLVE_PATH_USE_MAX, ALL), IB_AT_LS_UNKNOWN);
	nlh->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_SET_TIMEOUT);
	expect_kind(test, nlh, IB_AT_LS_UNKNOWN);
}

static void missing_short_long_and_unknown_attributes(struct kunit *test)
{
	struct nlmsghdr *nlh;
	int i, error;

	for (i = 0; i < ARRAY_SIZE(attrs); i++) {
		for (error = -1; error <= 1; error += 2) {
			nlh = path_request(test, LS_RESOLVE_PATH_USE_GMP, ALL & ~BIT(i));
			expect_kind(test, nlh,
				    REQUIRED & BIT(i) ? IB_AT_LS_UNKNOWN : IB_AT_LS_PATH);
			put(nlh, attrs[i].type, attrs[i].value, attrs[i].size + error);
			expect_kind(test, nlh, IB_AT_LS_UNKNOWN);
		}
	}
	nlh = path_request(test, LS_RESOLVE_PATH_USE_GMP, ALL);
	put(nlh, 100, pkey, 2);
	expect_kind(test, nlh, IB_AT_LS_UNKNOWN);
}

static void truncated_requests(struct kunit *test)
{
	struct nlmsghdr *path = path_request(test, LS_RESOLVE_PATH_USE_GMP, REQUIRED);
	struct nlmsghdr *address = address_request(test, 7, LS_NLA_TYPE_IPV6, 16);
	union ib_at_ls_request request;

	KUNIT_EXPECT_EQ(test, ib_at_ls_parse(path, path->nlmsg_len - 1, &request),
			IB_AT_LS_UNKNOWN);
	/* The P_Key comes last, and two bytes of padding after it. */
	path->nlmsg_len -= 2;
	while (--path->nlmsg_len)
		expect_kind(test, path, IB_AT_LS_UNKNOWN);
	while (--address->nlmsg_len)
		expect_kind(test, address, IB_AT_LS_UNKNOWN);
}

static void address_requests(struct kunit *test)
{
	struct ib_at_addr_args *args;

	args = &expect_kind(test, address_request(test, 7, LS_NLA_TYPE_IPV4, 4),
			    IB_AT_LS_ADDRESS)->addr;
	KUNIT_EXPECT_EQ(test, args->ifindex, 7);
	KUNIT_EXPECT_EQ(test, args->dst.sa.sa_family, AF_INET);
	test_expect_bytes(test, &args->dst.sin.sin_addr, dgid, 4);

	args = &expect_kind(test, address_request(test, 7, LS_NLA_TYPE_IPV6, 16),
			    IB_AT_LS_ADDRESS)->addr;
	KUNIT_EXPECT_EQ(test, args->dst.sa.sa_family, AF_INET6);
	test_expect_bytes(test, &args->dst.sin6.sin6_addr, dgid, 16);

	expect_kind(test, address_request(test, 0, LS_NLA_TYPE_IPV4, 4), IB_AT_LS_UNKNOWN);
	expect_kind(test, address_request(test, 7, LS_NLA_TYPE_IPV4, 16), IB_AT_LS_UNKNOWN);
	expect_kind(test, address_request(test, 7, LS_NLA_TYPE_IPV6, 4), IB_AT_LS_UNKNOWN);
	expect_kind(test, address_request(test, 7, LS_NLA_TYPE_DGID, 16), IB_AT_LS_UNKNOWN);
}

static struct ib_at_ls_reply *hand_back(struct kunit *test, u16 type)
{
	struct ib_at_ls_reply *reply = test_alloc(test, sizeof(*reply));

	memset(reply, 0xa5, sizeof(*reply));
	ib_at_ls_hand_back(reply, type, 42);
	return reply;
}

/* An answer has no flags, no family header, and one attribute without the mandatory bit. */
static void expect_answer(struct kunit *test, const struct ib_at_ls_reply *reply, u16 type,
			  u16 attr_type, const void *value, size_t size)
{
	struct nlmsghdr header = { 16 + 4 + size, type, 0, 42 };
	struct nlattr attr = { 4 + size, attr_type };

	test_expect_bytes(test, reply, &header, 16);
	test_expect_bytes(test, (const u8 *)reply + 16, &attr, 4);
	test_expect_bytes(test, (const u8 *)reply + 20, value, size);
}

static void hand_back_reply(struct kunit *test)
{
	struct nlmsghdr want = { 16, RESOLVE, RDMA_NL_LS_F_ERR, 42 };

	test_expect_bytes(test, hand_back(test, RESOLVE), &want, sizeof(want));
}

static void path_reply(struct kunit *test)
{
	struct ib_path_rec_data want = { IB_PATH_PRIMARY | IB_PATH_GMP | IB_PATH_BIDIRECTIONAL };
	struct ib_at_ls_reply *reply = hand_back(test, RESOLVE);
	struct sa_path_rec path = {
		.dgid = test_gid(test, "fe80::2"),
		.ib.dlid = cpu_to_be16(7),
		.reversible = 1,
	};

	test_put_hex(test, want.path_rec, 8, "fe800000000000000000000000000002");
	test_put_hex(test, want.path_rec, 40, "00070000000000000080");
	ib_at_ls_set_path(reply, &path);
	expect_answer(test, reply, RESOLVE, LS_NLA_TYPE_PATH_RECORD, &want, sizeof(want));
}

static void address_reply(struct kunit *test)
{
	struct ib_at_ls_reply *reply = hand_back(test, IP_RESOLVE);
	union ib_gid gid = test_gid(test, "fe80::2");

	ib_at_ls_set_dgid(reply, &gid);
	expect_answer(test, reply, IP_RESOLVE, LS_NLA_TYPE_DGID, dgid, 16);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(path_request_fields),
	KUNIT_CASE(other_uses_and_types),
	KUNIT_CASE(missing_short_long_and_unknown_attributes),
	KUNIT_CASE(truncated_requests),
	KUNIT_CASE(address_requests),
	KUNIT_CASE(hand_back_reply),
	KUNIT_CASE(path_reply),
	KUNIT_CASE(address_reply),
	{}
};

IB_AT_SUITE(local_service);

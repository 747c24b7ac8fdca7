// SPDX-License-Identifier: GPL-2.0
/* The addresses in an SDP Hello and in an RDMA IP CM header. */

#include "support.h"

struct format {
	int (*parse)(const void *data, size_t len, union ib_at_sockaddr *src,
		     union ib_at_sockaddr *dst);
	size_t size, version, ip_version, port, src, dst;
	u8 versions[2];
};

static const struct format sdp = { ib_at_parse_sdp_hello, 64, 16, 17, 28, 32, 48, { 0x11, 0x22 } };
static const struct format ip_cm = { ib_at_parse_ip_cm, 36, 0, 1, 2, 4, 20, { 0, 0 } };

static u8 *header(struct kunit *test, const struct format *format, u8 ip_version)
{
	u8 *data = memset(test_alloc(test, format->size), 0xa5, format->size);

	data[format->version] = format->versions[0];
	data[format->ip_version] = ip_version;
	test_put_hex(test, data, format->port, "1f90");
	test_put_hex(test, data, format->src, "fd00000000000000000000000a000001");
	test_put_hex(test, data, format->dst, "fd00000000000000000000000a000002");
	return data;
}

static void expect_addrs(struct kunit *test, const struct format *format, u8 ip_version,
			 const char *want)
{
	union ib_at_sockaddr src, dst;
	char got[128];

	memset(&src, 0xff, sizeof(src));
	dst = src;
	KUNIT_ASSERT_EQ(test, format->parse(header(test, format, ip_version), format->size,
					    &src, &dst), 0);
	snprintf(got, sizeof(got), "%pIScp %pIScp", &src, &dst);
	KUNIT_EXPECT_STREQ(test, &got[0], want);
	KUNIT_EXPECT_EQ(test, src.sin6.sin6_scope_id | dst.sin6.sin6_scope_id, 0);
}

static void check_addresses(struct kunit *test, const struct format *format)
{
	expect_addrs(test, format, 0x40, "10.0.0.1:8080 10.0.0.2:0");
	expect_addrs(test, format, 0x4f, "10.0.0.1:8080 10.0.0.2:0");
	expect_addrs(test, format, 0x60, "[fd00::a00:1]:8080 [fd00::a00:2]:0");
}

static void check_refusals(struct kunit *test, const struct format *format)
{
	u8 *data = header(test, format, 0x40);
	union ib_at_sockaddr src, dst;
	size_t size = format->size, i;

	/* The tail, so that KASAN sees a read past its end. */
	for (i = 0; i < size; i++)
		KUNIT_EXPECT_EQ(test, format->parse(data + size - i, i, &src, &dst), -EMSGSIZE);
	for (i = 0; i <= U8_MAX; i++) {
		data[format->version] = i;
		KUNIT_EXPECT_EQ(test, format->parse(data, size, &src, &dst),
				memchr(format->versions, i, 2) ? 0 : -EPROTONOSUPPORT);
	}
	data[format->version] = format->versions[0];
	for (i = 0; i < 16; i++) {
		data[format->ip_version] = i << 4 | 4;
		KUNIT_EXPECT_EQ(test, format->parse(data, size, &src, &dst),
				i == 4 || i == 6 ? 0 : -EAFNOSUPPORT);
	}
}

static void sdp_hello_addresses(struct kunit *test)
{
	check_addresses(test, &sdp);
}

static void sdp_hello_refusals(struct kunit *test)
{
	check_refusals(test, &sdp);
}

static void ip_cm_addresses(struct kunit *test)
{
	check_addresses(test, &ip_cm);
}

static void ip_cm_refusals(struct kunit *test)
{
	check_refusals(test, &ip_cm);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(sdp_hello_addresses),
	KUNIT_CASE(sdp_hello_refusals),
	KUNIT_CASE(ip_cm_addresses),
	KUNIT_CASE(ip_cm_refusals),
	{}
};

IB_AT_SUITE(private_data);

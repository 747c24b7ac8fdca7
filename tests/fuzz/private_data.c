// SPDX-License-Identifier: GPL-2.0
/* Both headers in private data, against their layouts written as structures. */

#include "fuzz.h"
#include "ib_addr.h"

struct ip_cm {
	u8 version;
	u8 ip_version;
	__be16 port;
	struct in6_addr src, dst;
};

struct sdp_hello {
	u8 base_header[16];
	u8 version;
	u8 ip_version;
	u8 buffers[10];
	__be16 port;
	__be16 reserved;
	struct in6_addr src, dst;
};

/* Comparing all of it shows that nothing of the caller's old contents is left. */
static void check_addr(const union ib_at_sockaddr *addr, int ip_version, const struct in6_addr *ip,
		       __be16 port)
{
	union ib_at_sockaddr expected;

	memset(&expected, 0, sizeof(expected));
	if (ip_version == 4) {
		expected.sin.sin_family = AF_INET;
		expected.sin.sin_port = port;
		expected.sin.sin_addr.s_addr = ip->s6_addr32[3];
	} else {
		expected.sin6.sin6_family = AF_INET6;
		expected.sin6.sin6_port = port;
		expected.sin6.sin6_addr = *ip;
	}
	CHECK(!memcmp(addr, &expected, sizeof(expected)));
}

static void check_parser(typeof(ib_at_parse_ip_cm) parse, const u8 *data, size_t size,
			 size_t needed, bool known_version, const struct ip_cm *claim)
{
	int ip_version = claim->ip_version >> 4, ret;
	union ib_at_sockaddr src, dst;

	memset(&src, 0xa5, sizeof(src));
	memset(&dst, 0xa5, sizeof(dst));
	ret = parse(data, size, &src, &dst);
	if (size < needed) {
		CHECK(ret == -EMSGSIZE);
	} else if (!known_version) {
		CHECK(ret == -EPROTONOSUPPORT);
	} else if (ip_version != 4 && ip_version != 6) {
		CHECK(ret == -EAFNOSUPPORT);
	} else {
		CHECK(!ret);
		check_addr(&src, ip_version, &claim->src, claim->port);
		check_addr(&dst, ip_version, &claim->dst, 0);
	}
}

int fuzz_one(const u8 *data, size_t size)
{
	struct sdp_hello hello = {};
	struct ip_cm cm = {};

	memcpy(&cm, data, min(size, sizeof(cm)));
	check_parser(ib_at_parse_ip_cm, data, size, sizeof(cm), !cm.version, &cm);

	memcpy(&hello, data, min(size, sizeof(hello)));
	check_parser(ib_at_parse_sdp_hello, data, size, sizeof(hello),
		     hello.version == 0x11 || hello.version == 0x22,
		     &(struct ip_cm){ 0, hello.ip_version, hello.port, hello.src, hello.dst });
	return 0;
}

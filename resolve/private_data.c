// SPDX-License-Identifier: GPL-2.0
/* The addresses in a connection request's private data, which is untrusted. */

#include <linux/export.h>

#include "ib_addr.h"

#define ADDR_SIZE 16

/* A header's size, and the offsets of its fields. */
struct layout {
	u8 size;
	u8 ip_version;
	u8 src_port;
	u8 src;
	u8 dst;
};

static const struct layout sdp_hello = { 64, 17, 28, 32, 48 };
static const struct layout ip_cm = { 36, 1, 2, 4, 20 };

#define SDP_VERSION_OFFSET 16

static int read_addrs(const u8 *data, const struct layout *layout, union ib_at_sockaddr *src,
		      union ib_at_sockaddr *dst)
{
	memset(src, 0, sizeof(*src));
	memset(dst, 0, sizeof(*dst));

	switch (data[layout->ip_version] >> 4) {
	case 4:
		src->sin.sin_family = AF_INET;
		memcpy(&src->sin.sin_addr, data + layout->src + ADDR_SIZE - 4, 4);
		memcpy(&dst->sin.sin_addr, data + layout->dst + ADDR_SIZE - 4, 4);
		break;
	case 6:
		src->sin6.sin6_family = AF_INET6;
		memcpy(&src->sin6.sin6_addr, data + layout->src, ADDR_SIZE);
		memcpy(&dst->sin6.sin6_addr, data + layout->dst, ADDR_SIZE);
		break;
	default:
		return -EAFNOSUPPORT;
	}
	dst->sa.sa_family = src->sa.sa_family;
	/* Both families keep it in the same place. */
	memcpy(&src->sin.sin_port, data + layout->src_port, sizeof(src->sin.sin_port));
	return 0;
}

int ib_at_parse_sdp_hello(const void *data, size_t len, union ib_at_sockaddr *src,
			  union ib_at_sockaddr *dst)
{
	const u8 *bytes = data;

	if (len < sdp_hello.size)
		return -EMSGSIZE;
	if (bytes[SDP_VERSION_OFFSET] != 0x11 && bytes[SDP_VERSION_OFFSET] != 0x22)
		return -EPROTONOSUPPORT;
	return read_addrs(bytes, &sdp_hello, src, dst);
}
EXPORT_SYMBOL_GPL(ib_at_parse_sdp_hello);

int ib_at_parse_ip_cm(const void *data, size_t len, union ib_at_sockaddr *src,
		      union ib_at_sockaddr *dst)
{
	const u8 *bytes = data;

	if (len < ip_cm.size)
		return -EMSGSIZE;
	if (bytes[0])
		return -EPROTONOSUPPORT;
	return read_addrs(bytes, &ip_cm, src, dst);
}
EXPORT_SYMBOL_GPL(ib_at_parse_ip_cm);

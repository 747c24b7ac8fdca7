// SPDX-License-Identifier: GPL-2.0
/* What the suites share. */

#include <linux/hex.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <net/ipv6.h>

#include "support.h"

/* Zeroed, of exactly this size so that KASAN sees an overrun, and freed after the test. */
void *test_alloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

/* IPv4 takes the mapped form. */
struct in6_addr test_ip(struct kunit *test, const char *text)
{
	struct in6_addr ip;
	__be32 v4;

	if (in4_pton(text, -1, (u8 *)&v4, -1, NULL))
		ipv6_addr_set_v4mapped(v4, &ip);
	else
		KUNIT_ASSERT_TRUE_MSG(test, in6_pton(text, -1, ip.s6_addr, -1, NULL), "%s", text);
	return ip;
}

union ib_gid test_gid(struct kunit *test, const char *text)
{
	struct in6_addr ip = test_ip(test, text);
	union ib_gid gid;

	memcpy(&gid, &ip, sizeof(gid));
	return gid;
}

void test_put_hex(struct kunit *test, void *buffer, size_t offset, const char *hex)
{
	KUNIT_ASSERT_EQ(test, hex2bin(buffer + offset, hex, strlen(hex) / 2), 0);
}

void test_expect_bytes(struct kunit *test, const void *got, const void *want, size_t size)
{
	const u8 *a = got, *b = want;
	size_t i;

	for (i = 0; i < size; i++) {
		if (a[i] != b[i]) {
			KUNIT_FAIL(test, "byte %zu of %zu is %#x, not %#x", i, size, a[i], b[i]);
			return;
		}
	}
}

/* A good reply to @method, with each 200 bytes of data in an allocation of their own. */
struct sa_exchange *test_exchange(struct kunit *test, u8 method, const void *records,
				  size_t stride, unsigned int count)
{
	struct sa_exchange *exchange = test_alloc(test, sizeof(*exchange));
	size_t size = stride * count, done = 0;

	exchange->request.method = method;
	exchange->request.attr_id = cpu_to_be16(0x35);
	exchange->wc.mad_len = method == IB_SA_METHOD_GET_TABLE ? 56 + size : 256;
	INIT_LIST_HEAD(&exchange->wc.rmpp_list);
	do {
		struct ib_mad_recv_buf *segment = test_alloc(test, sizeof(*segment));
		struct ib_sa_mad *mad = test_alloc(test, sizeof(*mad));

		mad->mad_hdr = exchange->request;
		mad->mad_hdr.method = method == IB_MGMT_METHOD_SET ? 0x81 : method | 0x80;
		mad->sa_hdr.attr_offset = cpu_to_be16(count ? stride / 8 : 0);
		if (size)
			memcpy(mad->data, records + done, min_t(size_t, size - done, 200));
		segment->mad = (struct ib_mad *)mad;
		list_add_tail(&segment->list, &exchange->wc.rmpp_list);
		if (!done)
			exchange->first = mad;
		done += 200;
	} while (done < size);
	return exchange;
}

struct ib_at_sa_reply *test_open(struct sa_exchange *exchange, size_t record_size)
{
	ib_at_sa_reply_open(&exchange->reply, &exchange->request, &exchange->wc, record_size);
	return &exchange->reply;
}

MODULE_DESCRIPTION("KUnit suites for ib_at");
MODULE_LICENSE("GPL");

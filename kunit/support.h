/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_KUNIT_SUPPORT_H
#define IB_AT_KUNIT_SUPPORT_H

#include <kunit/test.h>

#include "sa/wire.h"

/* Defines and registers the suite ib_at_<subject> of the array cases. */
#define IB_AT_SUITE(subject, ...)			\
	static struct kunit_suite suite = {		\
		.name = "ib_at_" #subject,		\
		.test_cases = cases,			\
		__VA_ARGS__				\
	};						\
	kunit_test_suite(suite)

/**
 * struct sa_exchange - a query, and its reply as the MAD layer hands it over
 * @request: the query's header
 * @wc: the reply
 * @first: its first segment, whose header counts
 * @reply: for ib_at_sa_reply_open()
 */
struct sa_exchange {
	struct ib_mad_hdr request;
	struct ib_mad_recv_wc wc;
	struct ib_sa_mad *first;
	struct ib_at_sa_reply reply;
};

void *test_alloc(struct kunit *test, size_t size);
struct in6_addr test_ip(struct kunit *test, const char *text);
union ib_gid test_gid(struct kunit *test, const char *text);
void test_put_hex(struct kunit *test, void *buffer, size_t offset, const char *hex);
void test_expect_bytes(struct kunit *test, const void *got, const void *want, size_t size);
struct sa_exchange *test_exchange(struct kunit *test, u8 method, const void *records,
				  size_t stride, unsigned int count);
struct ib_at_sa_reply *test_open(struct sa_exchange *exchange, size_t record_size);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Reading the SA's replies, honest or not, and when to ask again. */

#include "support.h"

#define GET	IB_MGMT_METHOD_GET
#define TABLE	IB_SA_METHOD_GET_TABLE

static u8 *pattern(struct kunit *test, size_t size)
{
	u8 *bytes = test_alloc(test, size);

	while (size--)
		bytes[size] = size % 251;
	return bytes;
}

static void expect_reply(struct kunit *test, struct sa_exchange *exchange,
			 enum ib_at_reason reason, unsigned int records)
{
	struct ib_at_sa_reply *reply = test_open(exchange, 64);

	KUNIT_EXPECT_EQ_MSG(test, reply->reason, reason, "status %#x, length %d, stride %u",
			    reply->status, exchange->wc.mad_len, reply->stride);
	KUNIT_EXPECT_EQ(test, reply->left, records);
}

static void single_records(struct kunit *test)
{
	static const u8 methods[] = { GET, IB_MGMT_METHOD_SET, IB_SA_METHOD_DELETE };
	u8 *sent = pattern(test, 64), got[64];
	int i;

	for (i = 0; i < ARRAY_SIZE(methods); i++) {
		struct sa_exchange *exchange = test_exchange(test, methods[i], sent, 64, 1);

		expect_reply(test, exchange, IB_AT_OK, 1);
		ib_at_sa_reply_read(&exchange->reply, got, 64);
		test_expect_bytes(test, got, sent, 64);
		KUNIT_EXPECT_EQ(test, exchange->reply.left, 0);
	}
}

static void an_error_holds_no_record(struct kunit *test)
{
	static const struct {
		u16 status;
		enum ib_at_reason reason;
	} rows[] = {
		{ 0x0001, IB_AT_SA_BUSY }, { 0x0301, IB_AT_SA_BUSY }, { 0x0100, IB_AT_SA_BUSY },
		{ 0x0300, IB_AT_OK }, { 0x0500, IB_AT_OK }, { 0x0200, IB_AT_SA_REFUSED },
		{ 0x0400, IB_AT_SA_REFUSED }, { 0x0700, IB_AT_SA_REFUSED },
		{ 0x0002, IB_AT_SA_REFUSED }, { 0x000c, IB_AT_SA_SILENT },
	};
	int i;

	for (i = 0; i < 2 * ARRAY_SIZE(rows); i++) {
		struct sa_exchange *exchange = test_exchange(test, i % 2 ? GET : TABLE,
							     pattern(test, 64), 64, 1);

		exchange->first->mad_hdr.status = cpu_to_be16(rows[i / 2].status);
		expect_reply(test, exchange, rows[i / 2].reason, 0);
		KUNIT_EXPECT_EQ(test, exchange->reply.status, rows[i / 2].status);
	}
}

static void reply_to_another_question(struct kunit *test)
{
	struct sa_exchange *exchange = test_exchange(test, GET, pattern(test, 64), 64, 1);

	exchange->first->mad_hdr.method = 0x92;
	expect_reply(test, exchange, IB_AT_BAD_REPLY, 0);
	exchange->first->mad_hdr.method = 0x81;
	exchange->first->mad_hdr.attr_id = cpu_to_be16(0x31);
	expect_reply(test, exchange, IB_AT_BAD_REPLY, 0);
}

static void short_single_record(struct kunit *test)
{
	struct sa_exchange *exchange = test_exchange(test, GET, pattern(test, 64), 64, 1);

	for (exchange->wc.mad_len = -1; exchange->wc.mad_len < 56 + 64; exchange->wc.mad_len++)
		expect_reply(test, exchange, IB_AT_BAD_REPLY, 0);
	expect_reply(test, exchange, IB_AT_OK, 1);
}

static void empty_table(struct kunit *test)
{
	struct sa_exchange *exchange = test_exchange(test, TABLE, NULL, 64, 0);

	expect_reply(test, exchange, IB_AT_OK, 0);
	exchange->wc.mad_len = 256;
	expect_reply(test, exchange, IB_AT_OK, 0);
	exchange->wc.mad_len = 56;
	exchange->first->sa_hdr.attr_offset = cpu_to_be16(8);
	expect_reply(test, exchange, IB_AT_OK, 0);
}

static void lying_lengths(struct kunit *test)
{
	/* Each claims something of a table that has two segments. */
	static const struct {
		int mad_len;
		u16 words;
		unsigned int records;
	} rows[] = {
		{ 56 + 400, 8, 6 }, { 56 + 127, 8, 1 }, { 56 + 400, 50, 1 },
		{ 56 + 401, 8 }, { INT_MAX, 8 }, { -1, 8 }, { 55, 8 }, { 56 + 63, 8 },
		{ 56 + 384, 7 }, { 56 + 384, 0 }, { 56 + 384, 0xffff },
	};
	struct sa_exchange *exchange = test_exchange(test, TABLE, pattern(test, 384), 64, 6);
	int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		exchange->wc.mad_len = rows[i].mad_len;
		exchange->first->sa_hdr.attr_offset = cpu_to_be16(rows[i].words);
		expect_reply(test, exchange, rows[i].records ? IB_AT_OK : IB_AT_BAD_REPLY,
			     rows[i].records);
	}
}

static void records_cross_segments(struct kunit *test)
{
	/* Size and stride. Twenty-five records end exactly with a segment. */
	static const size_t rows[][2] = { { 64, 64 }, { 64, 72 }, { 176, 176 }, { 64, 456 } };
	int i, n;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		size_t size = rows[i][0], stride = rows[i][1];
		u8 *sent = pattern(test, 25 * stride), *got = test_alloc(test, size);
		struct ib_at_sa_reply *reply;

		reply = test_open(test_exchange(test, TABLE, sent, stride, 25), size);
		for (n = 0; n < 25; n++) {
			KUNIT_ASSERT_EQ(test, reply->left, 25 - n);
			ib_at_sa_reply_read(reply, got, size);
			test_expect_bytes(test, got, sent + n * stride, size);
		}
	}
}

/* Reads a good PathRecord with @hex written over it at @offset. */
static bool read_path(struct kunit *test, struct sa_path_rec *path, size_t offset, const char *hex)
{
	u8 wire[64] = {};

	test_put_hex(test, wire, 8, "fe800000000000000000000000000002");
	test_put_hex(test, wire, 24, "fe800000000000000000000000000001");
	test_put_hex(test, wire, 40, "00070003000000000080ffff0005848392");
	test_put_hex(test, wire, offset, hex);
	return ib_at_sa_reply_read_path(test_open(test_exchange(test, GET, wire, 64, 1), 64), path);
}

static void path_fields(struct kunit *test)
{
	struct sa_path_rec path;

	KUNIT_ASSERT_TRUE(test, read_path(test, &path, 0, ""));
	KUNIT_EXPECT_EQ(test, path.rec_type, SA_PATH_REC_TYPE_IB);
	KUNIT_EXPECT_EQ(test, path.dgid.raw[15], 2);
	KUNIT_EXPECT_EQ(test, path.sgid.raw[15], 1);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(path.ib.dlid), 7);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(path.ib.slid), 3);
	KUNIT_EXPECT_EQ(test, path.sl, 5);
	KUNIT_EXPECT_EQ(test, path.mtu, IB_MTU_2048);
	KUNIT_EXPECT_EQ(test, path.rate, 3);
	KUNIT_EXPECT_EQ(test, path.packet_life_time, 18);
}

static void unusable_paths(struct kunit *test)
{
	struct sa_path_rec path;

	KUNIT_EXPECT_TRUE(test, read_path(test, &path, 40, "bfff"));
	KUNIT_EXPECT_FALSE(test, read_path(test, &path, 40, "c000"));
	KUNIT_EXPECT_FALSE(test, read_path(test, &path, 40, "0000"));
	KUNIT_EXPECT_FALSE(test, read_path(test, &path, 42, "0000"));
	KUNIT_EXPECT_FALSE_MSG(test, read_path(test, &path, 49, "00"), "not reversible");
	KUNIT_EXPECT_FALSE_MSG(test, read_path(test, &path, 54, "80"), "no MTU");
	KUNIT_EXPECT_FALSE_MSG(test, read_path(test, &path, 54, "86"), "MTU over 4096");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(single_records),
	KUNIT_CASE(an_error_holds_no_record),
	KUNIT_CASE(reply_to_another_question),
	KUNIT_CASE(short_single_record),
	KUNIT_CASE(empty_table),
	KUNIT_CASE(lying_lengths),
	KUNIT_CASE(records_cross_segments),
	KUNIT_CASE(path_fields),
	KUNIT_CASE(unusable_paths),
	{}
};

IB_AT_SUITE(sa_reply);

// SPDX-License-Identifier: GPL-2.0
/* Round trips, the window and back-off. */

#include "sa/congestion.h"
#include "support.h"

static void backoff_doubles_to_a_limit_and_strays_by_a_quarter(struct kunit *test)
{
	static const unsigned int rows[][2] = {
		{ 0, 300 }, { 1, 600 }, { 3, 2400 }, { 4, 4000 }, { 33, 4000 }, { UINT_MAX, 4000 },
	};
	unsigned int i, n;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		unsigned int low = UINT_MAX, high = 0;

		for (n = 0; n < 4000; n++) {
			unsigned int gap = ib_at_backoff_ms(300, rows[i][0], 4000, U32_MAX - n);

			low = min(low, gap);
			high = max(high, gap);
		}
		KUNIT_EXPECT_EQ(test, low, rows[i][1] * 3 / 4);
		KUNIT_EXPECT_EQ(test, high, rows[i][1] * 5 / 4);
	}
}

static void the_bound_covers_a_new_pace_at_once(struct kunit *test)
{
	static const s64 paces[] = { 100, 20000, 1700000, 20000000, 100000000 };
	struct ib_at_rtt rtt = {};
	unsigned int i, n;

	for (i = 0; i < ARRAY_SIZE(paces); i++) {
		for (n = 0; n < 100; n++) {
			ib_at_rtt_sample(&rtt, paces[i]);
			/* Less what whole microseconds lose. */
			KUNIT_ASSERT_GE(test, ib_at_rtt_bound(&rtt), paces[i] - 8);
		}
		KUNIT_EXPECT_LE(test, ib_at_rtt_bound(&rtt), paces[i] * 11 / 10);
	}
}

static void one_quick_reply_ends_a_stall(struct kunit *test)
{
	struct ib_at_rtt rtt = {};

	ib_at_rtt_sample(&rtt, 100);
	ib_at_rtt_sample(&rtt, S64_MAX);
	KUNIT_EXPECT_GE(test, ib_at_rtt_bound(&rtt), IB_AT_MAX_GAP_MS * 1000);
	ib_at_rtt_sample(&rtt, 100);
	KUNIT_EXPECT_LE(test, ib_at_rtt_bound(&rtt), 1000);
}

static void loss_shrinks_the_window_and_replies_grow_it(struct kunit *test)
{
	struct ib_at_cwnd cwnd = { .size = 16 };
	unsigned int replies;

	ib_at_cwnd_shrink(&cwnd);
	KUNIT_EXPECT_EQ(test, cwnd.size, 8);
	for (replies = 0; replies < 10; replies++)
		ib_at_cwnd_shrink(&cwnd);
	KUNIT_EXPECT_EQ(test, cwnd.size, 2);
	for (replies = 0; replies < 6; replies++)
		ib_at_cwnd_grow(&cwnd, 16);
	KUNIT_EXPECT_EQ(test, cwnd.size, 8);
	ib_at_cwnd_grow(&cwnd, 16);
	KUNIT_EXPECT_EQ(test, cwnd.size, 8);
	for (replies = 0; replies < 1000; replies++)
		ib_at_cwnd_grow(&cwnd, 16);
	KUNIT_EXPECT_EQ(test, cwnd.size, 16);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(backoff_doubles_to_a_limit_and_strays_by_a_quarter),
	KUNIT_CASE(the_bound_covers_a_new_pace_at_once),
	KUNIT_CASE(one_quick_reply_ends_a_stall),
	KUNIT_CASE(loss_shrinks_the_window_and_replies_grow_it),
	{}
};

IB_AT_SUITE(congestion);

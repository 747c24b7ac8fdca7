// SPDX-License-Identifier: GPL-2.0
/* Reasons for failure: errno, name and words. */

#include "core/error.h"
#include "support.h"

#define for_each_reason(reason) \
	for ((reason) = IB_AT_OK + 1; (reason) < IB_AT_REASON_COUNT; (reason)++)

static void errnos_keep_their_promises(struct kunit *test)
{
	int reason;

	KUNIT_EXPECT_EQ(test, ib_at_reason_errno(IB_AT_OK), 0);
	for_each_reason(reason) {
		int error = ib_at_reason_errno(reason);

		KUNIT_EXPECT_TRUE_MSG(test, error < 0 && error != -EINPROGRESS && error != -EBUSY,
				      "reason %d gives %d", reason, error);
		KUNIT_EXPECT_EQ(test, error == -EMEDIUMTYPE, reason == IB_AT_NOT_INFINIBAND);
		KUNIT_EXPECT_EQ(test, error == -ESTALE, reason == IB_AT_PATH_DIFFERS);
		KUNIT_EXPECT_EQ(test, error == -EACCES,
				reason == IB_AT_PEER_MISMATCH || reason == IB_AT_WRONG_PORT);
	}
}

static void names_are_unique_words(struct kunit *test)
{
	int reason, other, stage;

	for_each_reason(reason) {
		const char *name = ib_at_reason_name(reason);

		KUNIT_ASSERT_NOT_NULL_MSG(test, name, "reason %d", reason);
		KUNIT_EXPECT_EQ(test, strspn(name, "abcdefghijklmnopqrstuvwxyz-"), strlen(name));
		for (other = 0; other < reason; other++)
			KUNIT_EXPECT_STRNEQ(test, name, ib_at_reason_name(other));
	}
	for (stage = IB_AT_STAGE_REQUEST; stage <= IB_AT_STAGE_SA; stage++)
		KUNIT_EXPECT_NOT_NULL(test, ib_at_stage_name(stage));
}

static void every_text_fits(struct kunit *test)
{
	struct ib_at_error error = { .sa_status = 0xffff, .ifname = "fifteen-letters" };
	char text[2 * IB_AT_ERROR_TEXT_SIZE];

	for_each_reason(error.reason) {
		ib_at_format_error(&error, text, sizeof(text));
		KUNIT_EXPECT_LT_MSG(test, strlen(text), IB_AT_ERROR_TEXT_SIZE, "%s", text);
		KUNIT_EXPECT_NULL(test, strstr(text, "(null)"));
	}
}

static void wording(struct kunit *test)
{
	struct ib_at_error error = { .reason = IB_AT_NO_ARP_REPLY, .ifname = "ib0" };
	char text[IB_AT_ERROR_TEXT_SIZE];

	KUNIT_EXPECT_STREQ(test, ib_at_format_error(&error, text, sizeof(text)),
			   "no ARP reply on ib0");
	error = (struct ib_at_error){ .reason = IB_AT_SA_REFUSED, .sa_status = 0x700 };
	KUNIT_EXPECT_STREQ(test, ib_at_format_error(&error, text, sizeof(text)),
			   "the SA refused the query with status 0x0700");
}

static void short_buffers_truncate(struct kunit *test)
{
	struct ib_at_error error = { .reason = IB_AT_SA_REFUSED, .ifname = "ib0" };
	char whole[IB_AT_ERROR_TEXT_SIZE];
	size_t size;

	ib_at_format_error(&error, whole, sizeof(whole));
	for (size = 1; size <= strlen(whole); size++) {
		const char *text = ib_at_format_error(&error, test_alloc(test, size), size);

		KUNIT_EXPECT_EQ(test, strnlen(text, size), size - 1);
		test_expect_bytes(test, text, whole, size - 1);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(errnos_keep_their_promises),
	KUNIT_CASE(names_are_unique_words),
	KUNIT_CASE(every_text_fits),
	KUNIT_CASE(wording),
	KUNIT_CASE(short_buffers_truncate),
	{}
};

IB_AT_SUITE(error);

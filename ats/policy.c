// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a port's SA drops table queries for ServiceRecords, as a hardened one does.
 *
 * No attribute tells, so a search finds out. From then on nobody waits for a table:
 * an optional query beside the searches sees whether tables are back.
 */

#include <linux/slab.h>

#include "ats/policy.h"
#include "ats/record.h"

#define CHECK_WITHIN_MS		3000
/* Loss can pass for a policy, so the first check comes soon; the last after 85 minutes. */
#define CHECK_AFTER		(5UL * HZ)
#define CHECK_DOUBLINGS		10U

/**
 * struct ib_at_ats_policy - what a port knows of its SA's policy; read without a lock
 * @check: asks for an empty table
 * @checking: bit 0 is set while @check is submitted
 * @check_at: when it is next due
 * @failures: how many checks got no table
 * @drops_tables: the policy
 */
struct ib_at_ats_policy {
	struct ib_at_sa_query check;
	unsigned long checking;
	unsigned long check_at;
	unsigned int failures;
	bool drops_tables;
};

bool ib_at_ats_drops_tables(const struct ib_at_ats_policy *policy)
{
	return READ_ONCE(policy->drops_tables);
}

static void schedule_check(struct ib_at_ats_policy *policy, unsigned int failures)
{
	WRITE_ONCE(policy->failures, min(failures, CHECK_DOUBLINGS));
	WRITE_ONCE(policy->check_at, jiffies + (CHECK_AFTER << min(failures, CHECK_DOUBLINGS)));
}

void ib_at_ats_table_dropped(struct ib_at_ats_policy *policy)
{
	schedule_check(policy, 0);
	WRITE_ONCE(policy->drops_tables, true);
}

/* This may be another SA. */
void ib_at_ats_policy_expire(struct ib_at_ats_policy *policy)
{
	WRITE_ONCE(policy->check_at, jiffies);
}

/* For whoever is about to act on the policy, so that an idle port sends nothing. */
void ib_at_ats_policy_check(struct ib_at_ats_policy *policy)
{
	if (ib_at_ats_drops_tables(policy) && time_after_eq(jiffies, READ_ONCE(policy->check_at)) &&
	    !test_and_set_bit_lock(0, &policy->checking))
		ib_at_sa_submit(&policy->check);
}

static void check_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_ats_fill_empty_table(mad);
}

static void check_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct ib_at_ats_policy *policy = container_of(query, struct ib_at_ats_policy, check);

	if (reply->reason)
		schedule_check(policy, READ_ONCE(policy->failures) + 1);
	else
		WRITE_ONCE(policy->drops_tables, false);
	clear_bit_unlock(0, &policy->checking);
}

static void policy_free(struct kref *ref)
{
	kfree(container_of(ref, struct ib_at_ats_policy, check.ref));
}

static const struct ib_at_sa_query_ops check_ops = {
	.fill = check_fill,
	.done = check_done,
	.release = policy_free,
	.record_size = sizeof(struct ib_at_service_record),
};

struct ib_at_ats_policy *ib_at_ats_policy_create(struct ib_at_sa *sa)
{
	struct ib_at_ats_policy *policy = kzalloc(sizeof(*policy), GFP_KERNEL);

	if (!policy)
		return NULL;
	ib_at_sa_query_init(&policy->check, sa, &check_ops);
	policy->check.effort.class = IB_AT_SA_OPTIONAL;
	policy->check.effort.max_gap_ms = CHECK_WITHIN_MS;
	return policy;
}

/* Once nobody searches any more. Free it after the SA client, whose late replies read it. */
void ib_at_ats_policy_stop(struct ib_at_ats_policy *policy)
{
	ib_at_sa_cancel(&policy->check);
}

void ib_at_ats_policy_put(struct ib_at_ats_policy *policy)
{
	ib_at_sa_query_put(&policy->check);
}

// SPDX-License-Identifier: GPL-2.0
/* Blocking calls that write, delete and list ATS records, for the publisher. */

#include <linux/slab.h>

#include "ats/exchange.h"
#include "core/ip.h"
#include "core/params.h"
#include "core/stats.h"

#define HURRIED_WAIT HZ

/* A reply can race with giving up, so the call owns all that its reply touches. */
struct call {
	struct ib_at_sa_query query;
	struct ib_at_ats_caller *caller;
	struct ib_at_ats_record record;
	u8 method;
	bool done;
	int status;
	struct ib_at_ats_record *records;
	unsigned int count;
};

static void call_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	struct call *call = container_of(query, struct call, query);

	if (call->method == IB_MGMT_METHOD_SET)
		ib_at_ats_fill_set(mad, &call->record, READ_ONCE(ib_at_params.ats_lease_s));
	else if (call->method == IB_SA_METHOD_DELETE)
		ib_at_ats_fill_delete(mad, &call->record);
	else
		ib_at_ats_fill_by_gid(mad, &call->record.gid);
}

/* Keep the records that we could have written ourselves. */
static int read_list(struct call *call, struct ib_at_sa_reply *reply)
{
	if (reply->left > IB_AT_ATS_REPLY_MAX)
		return -EREMOTEIO;
	call->records = kmalloc_array(reply->left, sizeof(*call->records), GFP_NOIO | __GFP_NOWARN);
	if (!call->records)
		return -ENOMEM;

	while (reply->left) {
		struct ib_at_ats_record *record = &call->records[call->count];

		if (ib_at_ats_read(reply, record) && record->slot < IB_AT_ATS_SLOTS &&
		    record->pkey & IB_AT_PKEY_FULL &&
		    ib_at_gid_equal(&record->gid, &call->record.gid))
			call->count++;
	}
	return 0;
}

static void call_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct call *call = container_of(query, struct call, query);

	if (reply->reason || (call->method == IB_MGMT_METHOD_SET && reply->status))
		call->status = -EREMOTEIO;
	else if (call->method == IB_SA_METHOD_GET_TABLE)
		call->status = read_list(call, reply);
	/* Publishes the above to call_finished(). */
	smp_store_release(&call->done, true);
	wake_up(&call->caller->wait);
}

static bool call_finished(const struct call *call)
{
	/* Pairs with call_done(). */
	return smp_load_acquire(&call->done);
}

static void call_free(struct kref *ref)
{
	struct call *call = container_of(ref, struct call, query.ref);

	kfree(call->records);
	kfree(call);
}

static const struct ib_at_sa_query_ops call_ops = {
	.fill = call_fill,
	.done = call_done,
	.release = call_free,
	.record_size = sizeof(struct ib_at_service_record),
	.first_gap_ms = IB_AT_SA_FIRST_GAP_MS,
};

static int call_sa(struct ib_at_ats_caller *caller, u8 method,
		   const struct ib_at_ats_record *record, struct ib_at_ats_record **records,
		   unsigned int *count)
{
	struct call *call = kzalloc(sizeof(*call), GFP_KERNEL);
	int ret = -ETIMEDOUT;

	if (!call)
		return -ENOMEM;
	ib_at_sa_query_init(&call->query, caller->sa, &call_ops);
	call->caller = caller;
	call->record = *record;
	call->method = method;

	ib_at_sa_submit(&call->query);
	wait_event_idle(caller->wait, call_finished(call) || READ_ONCE(caller->hurried));
	if (!call_finished(call)) {
		ib_at_sa_set_effort(&call->query, true, 0);
		wait_event_timeout(caller->wait, call_finished(call), HURRIED_WAIT);
	}

	if (call_finished(call))
		ret = call->status;
	else
		caller->gave_up = true;
	if (!ret && records) {
		swap(*records, call->records);
		*count = call->count;
	}
	ib_at_sa_cancel(&call->query);
	ib_at_sa_query_put(&call->query);
	return ret;
}

int ib_at_ats_set(struct ib_at_ats_caller *caller, const struct ib_at_ats_record *record)
{
	ib_at_stat_inc(IB_AT_STAT_ATS_SETS);
	return call_sa(caller, IB_MGMT_METHOD_SET, record, NULL, NULL);
}

int ib_at_ats_delete(struct ib_at_ats_caller *caller, const struct ib_at_ats_record *record)
{
	ib_at_stat_inc(IB_AT_STAT_ATS_DELETES);
	return call_sa(caller, IB_SA_METHOD_DELETE, record, NULL, NULL);
}

/* The records of @gid in our format, in all partitions. The caller frees @records. */
int ib_at_ats_list(struct ib_at_ats_caller *caller, const union ib_gid *gid,
		   struct ib_at_ats_record **records, unsigned int *count)
{
	*records = NULL;
	*count = 0;
	return call_sa(caller, IB_SA_METHOD_GET_TABLE, &(struct ib_at_ats_record){ .gid = *gid },
		       records, count);
}

void ib_at_ats_hurry(struct ib_at_ats_caller *caller)
{
	WRITE_ONCE(caller->hurried, true);
	wake_up(&caller->wait);
}

// SPDX-License-Identifier: GPL-2.0
/* Exchanges with the SA that write, delete and list ATS records, for the publisher. */

#include <linux/slab.h>

#include "ats/exchange.h"
#include "core/ip.h"
#include "core/params.h"
#include "core/stats.h"
#include "sa/congestion.h"

#define HURRIED_WAIT	HZ
#define HURRIED_GAP_MS	300
/* So that a renewal gets several sends before the lease is over. */
#define SENDS_PER_LEASE	16

/* A reply can race with giving up, so the exchange owns all that its reply touches. */
struct exchange {
	struct ib_at_sa_query query;
	struct ib_at_ats_writer *writer;
	struct ib_at_ats_record record;
	u8 method;
	bool done;
	int status;
	struct ib_at_ats_record *records;
	unsigned int count;
};

static void exchange_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	struct exchange *exchange = container_of(query, struct exchange, query);

	if (exchange->method == IB_MGMT_METHOD_SET)
		ib_at_ats_fill_set(mad, &exchange->record, READ_ONCE(ib_at_params.ats_lease_s));
	else if (exchange->method == IB_SA_METHOD_DELETE)
		ib_at_ats_fill_delete(mad, &exchange->record);
	else
		ib_at_ats_fill_by_gid(mad, &exchange->record.gid);
}

/* Keep the records that we could have written ourselves. */
static int read_list(struct exchange *exchange, struct ib_at_sa_reply *reply)
{
	if (reply->left > IB_AT_ATS_REPLY_MAX)
		return -EREMOTEIO;
	exchange->records =
		kmalloc_array(reply->left, sizeof(*exchange->records), GFP_NOIO | __GFP_NOWARN);
	if (!exchange->records)
		return -ENOMEM;

	while (reply->left) {
		struct ib_at_ats_record *record = &exchange->records[exchange->count];

		if (ib_at_ats_read(reply, record) && record->slot < IB_AT_ATS_SLOTS &&
		    record->pkey & IB_AT_PKEY_FULL &&
		    ib_at_gid_equal(&record->gid, &exchange->record.gid))
			exchange->count++;
	}
	return 0;
}

static void exchange_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	struct exchange *exchange = container_of(query, struct exchange, query);

	if (reply->reason || (exchange->method == IB_MGMT_METHOD_SET && reply->status))
		exchange->status = -EREMOTEIO;
	else if (exchange->method == IB_SA_METHOD_GET_TABLE)
		exchange->status = read_list(exchange, reply);
	/* Publishes the above to exchange_finished(). */
	smp_store_release(&exchange->done, true);
	wake_up(&exchange->writer->wait);
}

static bool exchange_finished(const struct exchange *exchange)
{
	/* Pairs with exchange_done(). */
	return smp_load_acquire(&exchange->done);
}

static void exchange_free(struct kref *ref)
{
	struct exchange *exchange = container_of(ref, struct exchange, query.ref);

	kfree(exchange->records);
	kfree(exchange);
}

static const struct ib_at_sa_query_ops exchange_ops = {
	.fill = exchange_fill,
	.done = exchange_done,
	.release = exchange_free,
	.record_size = sizeof(struct ib_at_service_record),
};

static int exchange_run(struct ib_at_ats_writer *writer, u8 method,
			const struct ib_at_ats_record *record, struct ib_at_ats_record **records,
			unsigned int *count)
{
	struct exchange *exchange = kzalloc(sizeof(*exchange), GFP_KERNEL);
	int ret = -ETIMEDOUT;

	if (!exchange)
		return -ENOMEM;
	ib_at_sa_query_init(&exchange->query, writer->sa, &exchange_ops);
	exchange->writer = writer;
	exchange->record = *record;
	exchange->method = method;
	exchange->query.effort = (struct ib_at_sa_effort){
		.class = IB_AT_SA_LEASE,
		.max_gap_ms = min(READ_ONCE(ib_at_params.ats_lease_s) * 1000 / SENDS_PER_LEASE,
				  IB_AT_MAX_GAP_MS),
	};

	ib_at_sa_submit(&exchange->query);
	wait_event_idle(writer->wait, exchange_finished(exchange) || READ_ONCE(writer->hurried));
	if (!exchange_finished(exchange)) {
		ib_at_sa_set_effort(&exchange->query,
				    (struct ib_at_sa_effort){ .max_gap_ms = HURRIED_GAP_MS });
		wait_event_timeout(writer->wait, exchange_finished(exchange), HURRIED_WAIT);
	}

	if (exchange_finished(exchange))
		ret = exchange->status;
	else
		writer->gave_up = true;
	if (!ret && records) {
		swap(*records, exchange->records);
		*count = exchange->count;
	}
	ib_at_sa_cancel(&exchange->query);
	ib_at_sa_query_put(&exchange->query);
	return ret;
}

int ib_at_ats_set(struct ib_at_ats_writer *writer, const struct ib_at_ats_record *record)
{
	ib_at_stat_inc(IB_AT_STAT_ATS_SETS);
	return exchange_run(writer, IB_MGMT_METHOD_SET, record, NULL, NULL);
}

int ib_at_ats_delete(struct ib_at_ats_writer *writer, const struct ib_at_ats_record *record)
{
	ib_at_stat_inc(IB_AT_STAT_ATS_DELETES);
	return exchange_run(writer, IB_SA_METHOD_DELETE, record, NULL, NULL);
}

/* The records of @gid in our format, in all partitions. The caller frees @records. */
int ib_at_ats_list(struct ib_at_ats_writer *writer, const union ib_gid *gid,
		   struct ib_at_ats_record **records, unsigned int *count)
{
	*records = NULL;
	*count = 0;
	return exchange_run(writer, IB_SA_METHOD_GET_TABLE,
			    &(struct ib_at_ats_record){ .gid = *gid }, records, count);
}

void ib_at_ats_hurry(struct ib_at_ats_writer *writer)
{
	WRITE_ONCE(writer->hurried, true);
	wake_up(&writer->wait);
}

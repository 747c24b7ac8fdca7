/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_EXCHANGE_H
#define IB_AT_ATS_EXCHANGE_H

#include <linux/wait.h>

#include "ats/search.h"

/**
 * struct ib_at_ats_writer - one thread's exchanges with the SA
 * @sa: the port's SA client
 * @policy: and what it knows of the SA's policy
 * @wait: woken by a reply, and by ib_at_ats_hurry()
 * @writes: those that have been started and not ended, oldest first
 * @write_count: their number
 * @hurried_at: when the port began to leave, or 0
 * @drops: how many new records in a row the SA has dropped; others may read it
 * @offer_at: when the next is offered, after a drop
 */
struct ib_at_ats_writer {
	struct ib_at_sa *sa;
	struct ib_at_ats_policy *policy;
	wait_queue_head_t wait;
	struct list_head writes;
	unsigned int write_count;
	unsigned long hurried_at;
	unsigned int drops;
	unsigned long offer_at;
};

/**
 * struct ib_at_ats_listing - what the SA holds for a GID
 * @records: for the caller to free, also after a failure
 * @count: their number
 * @one_partition: the others were not searched
 */
struct ib_at_ats_listing {
	struct ib_at_ats_record *records;
	unsigned int count;
	bool one_partition;
};

void ib_at_ats_writer_init(struct ib_at_ats_writer *writer, const struct ib_at_port *port);
void ib_at_ats_hurry(struct ib_at_ats_writer *writer);

/*
 * Each returns 0, -ETIMEDOUT if hurried, -EREMOTEIO if the SA will not do it, -EDQUOT
 * if it drops the port's new records, or -ENOMEM.
 */
int ib_at_ats_write_start(struct ib_at_ats_writer *writer, const struct ib_at_ats_record *record,
			  bool limited);
int ib_at_ats_write_end(struct ib_at_ats_writer *writer, struct ib_at_ats_record *record,
			u64 *lease_ends);
int ib_at_ats_list(struct ib_at_ats_writer *writer, const union ib_gid *gid, u16 pkey,
		   struct ib_at_ats_listing *listing);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_EXCHANGE_H
#define IB_AT_ATS_EXCHANGE_H

#include <linux/wait.h>

#include "ats/record.h"
#include "sa/client.h"

/**
 * struct ib_at_ats_writer - one thread's exchanges with the SA
 * @sa: the port's SA client
 * @wait: woken by a reply, and by ib_at_ats_hurry()
 * @writes: those that have been started and not ended, oldest first
 * @write_count: their number
 * @hurried_at: when the port began to leave, or 0
 */
struct ib_at_ats_writer {
	struct ib_at_sa *sa;
	wait_queue_head_t wait;
	struct list_head writes;
	unsigned int write_count;
	unsigned long hurried_at;
};

void ib_at_ats_writer_init(struct ib_at_ats_writer *writer, struct ib_at_sa *sa);
void ib_at_ats_hurry(struct ib_at_ats_writer *writer);

/* Each returns 0, -ETIMEDOUT if hurried, -EREMOTEIO if the SA will not do it, or -ENOMEM. */
int ib_at_ats_write_start(struct ib_at_ats_writer *writer, const struct ib_at_ats_record *record);
int ib_at_ats_write_end(struct ib_at_ats_writer *writer, struct ib_at_ats_record *record,
			u64 *lease_ends);
int ib_at_ats_list(struct ib_at_ats_writer *writer, const union ib_gid *gid,
		   struct ib_at_ats_record **records, unsigned int *count);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_EXCHANGE_H
#define IB_AT_ATS_EXCHANGE_H

#include <linux/wait.h>

#include "ats/record.h"
#include "sa/client.h"

/**
 * struct ib_at_ats_writer - makes one exchange with the SA at a time
 * @sa: the port's SA client
 * @wait: woken by a reply, and by ib_at_ats_hurry()
 * @hurried: wait no more than a second for any reply
 * @gave_up: one such wait was in vain
 */
struct ib_at_ats_writer {
	struct ib_at_sa *sa;
	wait_queue_head_t wait;
	bool hurried;
	bool gave_up;
};

/* Each returns 0, -ETIMEDOUT if hurried, -EREMOTEIO if the SA will not do it, or -ENOMEM. */
int ib_at_ats_set(struct ib_at_ats_writer *writer, const struct ib_at_ats_record *record);
int ib_at_ats_delete(struct ib_at_ats_writer *writer, const struct ib_at_ats_record *record);
int ib_at_ats_list(struct ib_at_ats_writer *writer, const union ib_gid *gid,
		   struct ib_at_ats_record **records, unsigned int *count);
void ib_at_ats_hurry(struct ib_at_ats_writer *writer);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PATH_AUDIT_H
#define IB_AT_PATH_AUDIT_H

#include "path/query.h"
#include "sa/info.h"

/* A host has few services that it uses steadily, so they seldom share a bit. */
#define IB_AT_AUDITED_BITS 9
#define IB_AT_AUDITED_SIZE BIT(IB_AT_AUDITED_BITS)

/**
 * struct ib_at_auditor - when a port's next audit is wanted; changed under the port's lock
 * @due: from this time on, any hit will do
 * @open: none is running or waiting, and audits are switched on
 * @audited: a bit for each service and class whose shared path has had an audit
 *
 * Hits read it without the lock. The rest of the auditor is private to path/audit.c.
 */
struct ib_at_auditor {
	unsigned long due;
	bool open;
	DECLARE_BITMAP(audited, IB_AT_AUDITED_SIZE);
};

static inline unsigned int ib_at_audited_bit(const struct ib_at_path_options *options)
{
	return hash_64(be64_to_cpu(options->service_id) ^ (u64)options->qos_class << 32,
		       IB_AT_AUDITED_BITS);
}

/*
 * The question @exact has been answered with the path for @given. A service that shares a path for
 * the first time is wanted even before the audit is due, since it may not ask again for days.
 */
static __always_inline bool ib_at_audit_is_wanted(const struct ib_at_auditor *auditor,
						  const struct ib_at_path_options *exact,
						  const struct ib_at_path_options *given)
{
	if (time_before(jiffies, READ_ONCE(auditor->due)) &&
	    (exact->has == given->has || test_bit(ib_at_audited_bit(exact), auditor->audited)))
		return false;
	return READ_ONCE(auditor->open);
}

/* This is under the port's lock. */
void ib_at_audit_behind(const struct ib_at_path_question *question,
			const struct ib_at_path_options *exact, const struct ib_at_path *path);

int ib_at_sl_varies(struct ib_at_attempt *attempt, const struct ib_at_path_question *question);
const char *ib_at_finding_name(enum ib_at_finding finding);
bool ib_at_finding_service_id(struct ib_at_port *port, u64 *service_id);

void ib_at_audits_reschedule(struct ib_at_port *port);
void ib_at_audits_restart(struct ib_at_port *port);
struct ib_at_auditor *ib_at_auditor_create(struct ib_at_port *port);
void ib_at_auditor_stop(struct ib_at_auditor *auditor);

#endif

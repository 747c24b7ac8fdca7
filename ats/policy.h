/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_POLICY_H
#define IB_AT_ATS_POLICY_H

#include "sa/client.h"

bool ib_at_ats_drops_tables(const struct ib_at_ats_policy *policy);
void ib_at_ats_table_dropped(struct ib_at_ats_policy *policy);
void ib_at_ats_policy_check(struct ib_at_ats_policy *policy);
void ib_at_ats_policy_expire(struct ib_at_ats_policy *policy);
struct ib_at_ats_policy *ib_at_ats_policy_create(struct ib_at_sa *sa);
void ib_at_ats_policy_stop(struct ib_at_ats_policy *policy);
void ib_at_ats_policy_put(struct ib_at_ats_policy *policy);

#endif

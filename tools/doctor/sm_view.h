/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_SM_VIEW_H
#define IBAT_DOCTOR_SM_VIEW_H

#include "doctor/context.h"
#include "doctor/report.h"

bool check_prefix(const struct link *link, const struct port *port, enum status severity);
bool check_membership(const struct doctor *doctor, const struct link *link);
bool found_not_joined(const struct doctor *doctor, const struct link *link, const char *gid,
		      const char *subject);
void explain_no_carrier(const struct doctor *doctor, const struct link *link);

#endif

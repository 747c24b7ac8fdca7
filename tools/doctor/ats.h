/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_ATS_H
#define IBAT_DOCTOR_ATS_H

#include "doctor/context.h"

void check_published(const struct doctor *doctor, const struct link *link);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_LINK_H
#define IBAT_DOCTOR_LINK_H

#include "doctor/context.h"

bool check_link(const struct doctor *doctor, struct link *link);
bool check_links(const struct doctor *doctor);

#endif

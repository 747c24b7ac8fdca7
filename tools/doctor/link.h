/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_LINK_H
#define IBAT_DOCTOR_LINK_H

#include "doctor/context.h"

bool check_links(const struct doctor *doctor, const struct link *only);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_ROUTES_H
#define IBAT_DOCTOR_ROUTES_H

#include "doctor/context.h"

void check_routes(const struct doctor *doctor, const struct link *link);

#endif

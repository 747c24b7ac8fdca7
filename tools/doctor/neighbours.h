/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_NEIGHBOURS_H
#define IBAT_DOCTOR_NEIGHBOURS_H

#include "doctor/context.h"

void check_discovery(const struct link *link);
void check_neighbour_tables(void);

#endif

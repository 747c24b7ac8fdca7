/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_BOND_H
#define IBAT_DOCTOR_BOND_H

#include "doctor/context.h"

void check_bond(const struct doctor *doctor, const struct link *bond);

#endif

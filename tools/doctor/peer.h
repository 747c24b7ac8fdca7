/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_PEER_H
#define IBAT_DOCTOR_PEER_H

#include "doctor/context.h"

void check_peer(const struct doctor *doctor);

#endif

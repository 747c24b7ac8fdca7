/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_PEER_H
#define IBAT_DOCTOR_PEER_H

#include "doctor/context.h"

const char *peer_subject(const struct target *target, char text[INET6_ADDRSTRLEN]);
size_t check_peers(const struct doctor *doctor, const struct targets *targets);

#endif

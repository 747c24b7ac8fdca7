/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_ARP_H
#define IBAT_DOCTOR_ARP_H

#include "doctor/context.h"

void check_arp(const struct doctor *doctor);

#endif

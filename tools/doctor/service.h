/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_SERVICE_H
#define IBAT_DOCTOR_SERVICE_H

#include "host_links.h"

void check_service(void);
void check_audits(const struct link *link);

#endif

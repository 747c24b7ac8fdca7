/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_SERVICE_H
#define IBAT_DOCTOR_SERVICE_H

void check_service(void);

#endif

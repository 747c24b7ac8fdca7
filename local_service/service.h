/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_LOCAL_SERVICE_H
#define IB_AT_LOCAL_SERVICE_H

/* Only the worker in local_service/control.c calls these. */
int ib_at_service_start(void);
void ib_at_service_stop(void);

#endif

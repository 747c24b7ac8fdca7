/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_CM_ROUTE_H
#define IB_AT_CM_ROUTE_H

int ib_at_cm_routes_init(void);
void ib_at_cm_routes_exit(void);

#endif

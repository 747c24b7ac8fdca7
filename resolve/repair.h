/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_REPAIR_H
#define IB_AT_REPAIR_H

#include "host/port.h"

void ib_at_repair_neighbours(struct ib_at_port *port, const union ib_gid *gid, u16 pkey);

int ib_at_repair_init(void);
void ib_at_repair_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_TRAP_H
#define FAB_TRAP_H

#include "fabric.h"

void fab_trap_init(struct fab_switch *sw);
void fab_trap_link_change(struct fab_port *port);
void fab_trap_capability_change(struct fab_port *port);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_LINK_H
#define FAB_LINK_H

#include "fabric.h"

void fab_link_connect(struct fab_port *a, struct fab_port *b);
void fab_link_disconnect(struct fab_port *port);
void fab_link_retrain(struct fab_port *port);
void fab_link_enable(struct fab_port *port, bool enable);
void fab_port_set_state(struct fab_port *port, enum ib_port_state state);
enum ib_port_phys_state fab_port_phys_state(const struct fab_port *port);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_WATCH_H
#define IB_AT_WATCH_H

#include "host/port.h"

void ib_at_watches_port_changed(const struct ib_at_port *port);
void ib_at_watches_net_exit(const struct net *net);

int ib_at_watches_init(void);
void ib_at_watches_exit(void);

#endif

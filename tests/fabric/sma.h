/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_SMA_H
#define FAB_SMA_H

#include "fabric.h"

void fab_sma_init_port(struct fab_port *port);
int fab_sma_process(struct fab_port *port, struct ib_smp *smp);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_ALIAS_H
#define FAB_ALIAS_H

#include "fabric.h"

int fab_port_set_alias(struct fab_port *port, u64 guid);

#endif

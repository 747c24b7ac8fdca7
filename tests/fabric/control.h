/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_CONTROL_H
#define FAB_CONTROL_H

#include "fabric.h"

void fab_control_init(void);
void fab_control_exit(void);

#endif

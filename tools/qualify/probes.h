/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_QUALIFY_PROBES_H
#define IBAT_QUALIFY_PROBES_H

#include "qualify/context.h"

void check_probes(struct trial *trial);

#endif

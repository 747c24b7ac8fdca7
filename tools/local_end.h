/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_LOCAL_END_H
#define IBAT_LOCAL_END_H

#include "targets.h"

void local_end_choose(struct options *options, struct targets *targets, bool needs_interface);
const char *local_end_partitions(const struct options *options, const char *ifname);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_VENDOR_SM_H
#define FAB_VENDOR_SM_H

#include <rdma/ib_sa.h>

#include "fabric.h"

bool fab_policy_allows(struct fab_port *port, const struct ib_sa_mad *request);
void fab_paths_rewrite(struct ib_sa_mad *reply, u8 hop_limit, u8 rate, u8 sl);
void fab_qos_hide(struct ib_sa_mad *reply);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ERROR_H
#define IB_AT_ERROR_H

#include "ib_addr.h"

int ib_at_error_set(struct ib_at_error *error, enum ib_at_stage stage,
		    enum ib_at_reason reason, const struct net_device *dev);
int ib_at_reason_errno(enum ib_at_reason reason);
const char *ib_at_reason_name(enum ib_at_reason reason);
const char *ib_at_stage_name(enum ib_at_stage stage);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_WATCH_SCHEDULE_H
#define IB_AT_WATCH_SCHEDULE_H

#include "core/request.h"

int ib_at_watch_attempt(struct ib_at_attempt *attempt);

#endif

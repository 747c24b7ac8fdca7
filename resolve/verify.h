/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_VERIFY_H
#define IB_AT_VERIFY_H

#include "core/request.h"

int ib_at_verify_attempt(struct ib_at_attempt *attempt);

#endif

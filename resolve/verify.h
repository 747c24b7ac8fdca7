/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PEER_H
#define IB_AT_PEER_H

#include "core/request.h"

int ib_at_verify_step(struct ib_at_step *step);

#endif

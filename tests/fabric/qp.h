/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_QP_H
#define FAB_QP_H

#include "verbs.h"

extern const struct ib_device_ops fab_qp_ops;

#endif

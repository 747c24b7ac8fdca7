/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_CQ_H
#define FAB_CQ_H

#include "verbs.h"

extern const struct ib_device_ops fab_cq_ops;
void fab_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc);
void fab_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_QUEUE_H
#define FAB_QUEUE_H

#include "verbs.h"

void fab_av_init(struct fab_av *av, const struct rdma_ah_attr *attr);
struct fab_qp *fab_qp_find(struct fab_port *port, u32 qpn);
void fab_qp_complete_send(struct fab_qp *qp, struct ib_wc *wc, int send_flags);
enum ib_wc_status fab_qp_fill_receive(struct fab_qp *qp, const struct fab_sgl *from);
void fab_qp_complete_receive(struct fab_qp *qp, struct ib_wc *wc);
void fab_qp_fail(struct fab_qp *qp);
void fab_qp_event(struct fab_qp *qp, enum ib_event_type type);

#endif

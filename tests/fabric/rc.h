/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_RC_H
#define FAB_RC_H

#include "verbs.h"

int fab_rc_init(struct fab_qp *qp);
int fab_rc_post_send(struct fab_qp *qp, const struct ib_send_wr *wr, const struct fab_sgl *from);
void fab_rc_flush(struct fab_qp *qp);

#endif

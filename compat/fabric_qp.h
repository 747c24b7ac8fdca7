/* SPDX-License-Identifier: GPL-2.0 */
/* For tests/fabric/qp.c: an older ib_core leaves it to the driver to allocate a QP. */
#ifndef COMPAT_FABRIC_QP_H
#define COMPAT_FABRIC_QP_H

#include "tests/fabric/verbs.h"

#ifdef HAVE_CORE_ALLOCATES_QP
#define COMPAT_QP_OPS \
	.create_qp = create_qp, .destroy_qp = destroy_qp, INIT_RDMA_OBJ_SIZE(ib_qp, fab_qp, ibqp)
#else
#define COMPAT_QP_OPS .create_qp = alloc_and_create_qp, .destroy_qp = destroy_and_free_qp

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

static struct ib_qp *alloc_and_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *init,
					 struct ib_udata *udata)
{
	struct fab_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->ibqp.device = pd->device;
	qp->ibqp.qp_type = init->qp_type;
	err = create_qp(&qp->ibqp, init, udata);
	if (err)
		kfree(qp);
	return err ? ERR_PTR(err) : &qp->ibqp;
}

static int destroy_and_free_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	destroy_qp(ibqp, udata);
	kfree(to_fab_qp(ibqp));
	return 0;
}
#endif

#endif

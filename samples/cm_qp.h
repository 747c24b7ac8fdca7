/* SPDX-License-Identifier: GPL-2.0 */
/* The least queue pair that an rdma_cm ID can connect with. Nothing is posted to it. */
#ifndef SAMPLE_CM_QP_H
#define SAMPLE_CM_QP_H

#include <rdma/rdma_cm.h>

struct queue {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
};

/* @queue comes zeroed, and needs queue_destroy() even if this fails. */
static int queue_create(struct queue *queue, struct rdma_cm_id *id)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	int ret;

	queue->pd = ib_alloc_pd(id->device, 0);
	if (IS_ERR(queue->pd))
		return PTR_ERR(queue->pd);
	queue->cq = ib_alloc_cq_any(id->device, NULL, 2, IB_POLL_WORKQUEUE);
	if (IS_ERR(queue->cq))
		return PTR_ERR(queue->cq);
	attr.send_cq = queue->cq;
	attr.recv_cq = queue->cq;
	ret = rdma_create_qp(id, queue->pd, &attr);
	queue->qp = id->qp;
	return ret;
}

/* While the ID still keeps the device. */
static void queue_destroy(struct queue *queue, struct rdma_cm_id *id)
{
	if (queue->qp)
		rdma_destroy_qp(id);
	if (!IS_ERR_OR_NULL(queue->cq))
		ib_free_cq(queue->cq);
	if (!IS_ERR_OR_NULL(queue->pd))
		ib_dealloc_pd(queue->pd);
}

#endif

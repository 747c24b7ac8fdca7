// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */

#include "compat/fabric.h"
#include "cq.h"

/**
 * struct fab_cq - a completion queue
 * @ibcq: ib_core's part
 * @completions: of struct ib_wc
 * @armed: the next completion calls the handler
 * @notify_work: calls the handler
 */
struct fab_cq {
	struct ib_cq ibcq;
	struct fab_ring completions;
	bool armed;
	struct work_struct notify_work;
};

static struct fab_cq *to_fab_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct fab_cq, ibcq);
}

static void notify(struct work_struct *work)
{
	struct fab_cq *cq = container_of(work, struct fab_cq, notify_work);

	/* Handlers raise softirqs, which have to run as after an interrupt. */
	local_bh_disable();
	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	local_bh_enable();
}

void fab_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc)
{
	struct fab_cq *cq = to_fab_cq(ibcq);
	struct ib_wc *slot;

	lockdep_assert_held(&fab_lock);
	slot = fab_ring_push(&cq->completions);
	if (WARN_ONCE(!slot, "%s: completion queue overrun\n", dev_name(&ibcq->device->dev)))
		return;
	*slot = *wc;
	if (cq->armed && ibcq->comp_handler) {
		cq->armed = false;
		queue_work(fab_wq, &cq->notify_work);
	}
}

/* Discard the completions of a QP that is reset or destroyed. */
void fab_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp)
{
	struct fab_ring *ring = &to_fab_cq(ibcq)->completions;
	u32 i, kept = 0;

	lockdep_assert_held(&fab_lock);
	for (i = 0; i < ring->used; i++) {
		struct ib_wc *wc = fab_ring_at(ring, i);

		if (wc->qp != ibqp)
			memmove(fab_ring_at(ring, kept++), wc, sizeof(*wc));
	}
	ring->used = kept;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     COMPAT_CREATE_CQ_USER_ARGS)
{
	struct fab_cq *cq = to_fab_cq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > FAB_MAX_CQE)
		return -EINVAL;
	ibcq->cqe = attr->cqe;
	INIT_WORK(&cq->notify_work, notify);
	/* Hardware rounds the size up, so ULPs that count too few get away with it. */
	return fab_ring_init(&cq->completions, roundup_pow_of_two(attr->cqe + 1),
			     sizeof(struct ib_wc));
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct fab_cq *cq = to_fab_cq(ibcq);

	cancel_work_sync(&cq->notify_work);
	fab_ring_free(&cq->completions);
	return 0;
}

static int poll_cq(struct ib_cq *ibcq, int limit, struct ib_wc *wc)
{
	struct fab_ring *ring = &to_fab_cq(ibcq)->completions;
	unsigned long flags;
	int count;

	spin_lock_irqsave(&fab_lock, flags);
	for (count = 0; count < limit && ring->used; count++)
		wc[count] = *(struct ib_wc *)fab_ring_pop(ring);
	spin_unlock_irqrestore(&fab_lock, flags);
	return count;
}

/* Asking for solicited completions only brings them all, which is allowed. */
static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct fab_cq *cq = to_fab_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&fab_lock, flags);
	cq->armed = true;
	missed = how & IB_CQ_REPORT_MISSED_EVENTS && cq->completions.used;
	spin_unlock_irqrestore(&fab_lock, flags);
	return missed;
}

const struct ib_device_ops fab_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, fab_cq, ibcq),
};

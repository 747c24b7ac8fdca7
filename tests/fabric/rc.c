// SPDX-License-Identifier: GPL-2.0
/*
 * Reliable connections. Requests are carried out whole and in order: each is
 * routed to the responder and back as a packet and its ACK would be, and then
 * copied straight from one QP's memory to the other's.
 */

#include "mr.h"
#include "queue.h"
#include "rc.h"
#include "route.h"

#define RNR_RETRY_FOREVER	7
#define ACK_TIMEOUT_UNIT_NS	4096ULL
#define RNR_TIMER_UNIT_US	10

/**
 * struct rc_request - a posted send work request
 * @wr_id: the ULP's, or its wr_cqe
 * @opcode: what to do
 * @send_flags: IB_SEND_*
 * @imm_data: for the responder's completion
 * @key: the key to register, to invalidate, or to access @remote_addr with
 * @access: the rights to register
 * @remote_addr: where to read or write
 * @num_sge: of @sge
 * @sge: the local buffer; room for inline data follows the last
 */
struct rc_request {
	u64 wr_id;
	enum ib_wr_opcode opcode;
	int send_flags;
	__be32 imm_data;
	u32 key;
	int access;
	u64 remote_addr;
	int num_sge;
	struct ib_sge sge[];
};

static enum ib_wc_opcode completion_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	default:
		return IB_WC_SEND;
	}
}

static struct fab_sgl local_buffer(const struct fab_qp *qp, const struct rc_request *req)
{
	return (struct fab_sgl){ qp->ibqp.pd, req->sge, req->num_sge };
}

static void complete_oldest(struct fab_qp *qp, enum ib_wc_status status)
{
	const struct rc_request *req = fab_ring_pop(&qp->sends);
	const struct fab_sgl local = local_buffer(qp, req);
	struct ib_wc wc = {
		.wr_id = req->wr_id,
		.status = status,
		.opcode = completion_opcode(req->opcode),
		.byte_len = fab_sgl_length(&local),
	};

	qp->retries = 0;
	qp->rnr_retries = 0;
	fab_qp_complete_send(qp, &wc, req->send_flags);
}

void fab_rc_flush(struct fab_qp *qp)
{
	while (qp->sends.used)
		complete_oldest(qp, IB_WC_WR_FLUSH_ERR);
}

/* The QP that takes the packets of @qp, if any does. */
static struct fab_qp *reach(const struct fab_qp *qp)
{
	const struct fab_av *av = &qp->av;
	struct fab_port *port;
	struct fab_qp *peer;

	port = fab_route_data(fab_qp_port(qp), av->dlid, av->has_grh ? &av->grh : NULL);
	peer = port ? fab_qp_find(port, qp->attr.dest_qp_num) : NULL;
	if (!peer || peer->ibqp.qp_type != IB_QPT_RC ||
	    !fab_pkeys_match(fab_qp_pkey(qp), fab_qp_pkey(peer)))
		return NULL;
	return peer;
}

static enum ib_wc_status respond_to_rdma(struct fab_qp *peer, const struct rc_request *req,
					 const struct fab_sgl *local)
{
	const struct ib_sge target = { req->remote_addr, fab_sgl_length(local), req->key };
	const struct fab_sgl remote = { peer->ibqp.pd, &target, 1 };
	bool read = req->opcode == IB_WR_RDMA_READ;
	int access = read ? IB_ACCESS_REMOTE_READ : IB_ACCESS_REMOTE_WRITE;

	if (!(peer->attr.qp_access_flags & access) || !fab_sgl_allows(&remote, access))
		return IB_WC_REM_ACCESS_ERR;
	if (read)
		fab_sgl_copy(local, &remote);
	else
		fab_sgl_copy(&remote, local);

	if (req->opcode == IB_WR_RDMA_WRITE_WITH_IMM) {
		struct ib_wc wc = {
			.opcode = IB_WC_RECV_RDMA_WITH_IMM,
			.byte_len = target.length,
			.wc_flags = IB_WC_WITH_IMM,
			.ex.imm_data = req->imm_data,
		};

		fab_qp_complete_receive(peer, &wc);
	}
	return IB_WC_SUCCESS;
}

static enum ib_wc_status respond_to_send(struct fab_qp *peer, const struct rc_request *req,
					 const struct fab_sgl *local)
{
	struct ib_wc wc = {
		.status = fab_qp_fill_receive(peer, local),
		.opcode = IB_WC_RECV,
		.byte_len = fab_sgl_length(local),
		.src_qp = peer->attr.dest_qp_num,
		.slid = peer->av.dlid,
	};

	if (req->opcode == IB_WR_SEND_WITH_IMM) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = req->imm_data;
	} else if (req->opcode == IB_WR_SEND_WITH_INV && wc.status == IB_WC_SUCCESS) {
		if (!fab_mr_invalidate(peer->ibqp.pd, req->key))
			return IB_WC_REM_ACCESS_ERR;
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = req->key;
	}
	fab_qp_complete_receive(peer, &wc);

	if (wc.status == IB_WC_SUCCESS)
		return IB_WC_SUCCESS;
	return wc.status == IB_WC_LOC_LEN_ERR ? IB_WC_REM_INV_REQ_ERR : IB_WC_REM_OP_ERR;
}

/* Codes 2 to 31 stand for 2, 3, 4, 6, 8, 12... units, and 0 follows 31. */
static unsigned long rnr_delay(u8 code)
{
	unsigned int step = code ?: 32;

	if (step == 1)
		return usecs_to_jiffies(RNR_TIMER_UNIT_US);
	return usecs_to_jiffies((2 + step % 2) * RNR_TIMER_UNIT_US << (step / 2 - 1));
}

/* These two return false once the retries are used up. */
static bool retry_after_rnr(struct fab_qp *qp, const struct fab_qp *peer)
{
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER && qp->rnr_retries++ >= qp->attr.rnr_retry)
		return false;
	mod_delayed_work(fab_wq, &qp->send_work, rnr_delay(peer->attr.min_rnr_timer));
	return true;
}

static bool retry_after_timeout(struct fab_qp *qp)
{
	if (qp->retries++ > qp->attr.retry_cnt)
		return false;
	/* Zero means to wait for ever. */
	if (qp->attr.timeout)
		mod_delayed_work(fab_wq, &qp->send_work,
				 nsecs_to_jiffies(ACK_TIMEOUT_UNIT_NS << qp->attr.timeout) + 1);
	return true;
}

/* End the oldest request. Any error ends the connection too. */
static void finish(struct fab_qp *qp, enum ib_wc_status status)
{
	complete_oldest(qp, status);
	if (status != IB_WC_SUCCESS)
		fab_qp_fail(qp);
	else if (qp->sends.used)
		mod_delayed_work(fab_wq, &qp->send_work, 0);
}

static void transfer(struct fab_qp *qp, const struct rc_request *req)
{
	bool is_send = completion_opcode(req->opcode) == IB_WC_SEND;
	const struct fab_sgl local = local_buffer(qp, req);
	enum ib_wc_status status;
	struct fab_qp *peer;

	if (fab_sgl_length(&local) > FAB_MAX_MESSAGE) {
		finish(qp, IB_WC_LOC_LEN_ERR);
		return;
	}
	if (!fab_sgl_allows(&local, req->opcode == IB_WR_RDMA_READ ? IB_ACCESS_LOCAL_WRITE : 0)) {
		finish(qp, IB_WC_LOC_PROT_ERR);
		return;
	}

	/* After the last retry has timed out, the request is not sent again. */
	peer = qp->retries <= qp->attr.retry_cnt ? reach(qp) : NULL;
	if (!peer || reach(peer) != qp) {
		if (!retry_after_timeout(qp))
			finish(qp, IB_WC_RETRY_EXC_ERR);
		return;
	}
	if (peer->attr.qp_state == IB_QPS_RTR && !peer->heard) {
		peer->heard = true;
		fab_qp_event(peer, IB_EVENT_COMM_EST);
	}
	if ((is_send || req->opcode == IB_WR_RDMA_WRITE_WITH_IMM) && !peer->receives.used) {
		if (!retry_after_rnr(qp, peer))
			finish(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}

	status = is_send ? respond_to_send(peer, req, &local) : respond_to_rdma(peer, req, &local);
	finish(qp, status);
	if (status == IB_WC_REM_ACCESS_ERR)
		fab_qp_event(peer, IB_EVENT_QP_ACCESS_ERR);
	if (status != IB_WC_SUCCESS)
		fab_qp_fail(peer);
}

static void carry_out(struct fab_qp *qp, const struct rc_request *req)
{
	struct ib_pd *pd = qp->ibqp.pd;

	if (req->opcode == IB_WR_REG_MR)
		finish(qp, fab_mr_register(pd, req->key, req->access) ? IB_WC_SUCCESS :
									IB_WC_MW_BIND_ERR);
	else if (req->opcode == IB_WR_LOCAL_INV)
		finish(qp, fab_mr_invalidate(pd, req->key) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR);
	else
		transfer(qp, req);
}

/* One request a turn, so that completion handlers get to run in between. */
static void send_oldest(struct work_struct *work)
{
	struct fab_qp *qp = container_of(work, struct fab_qp, send_work.work);

	spin_lock_irq(&fab_lock);
	if (qp->sends.used)
		carry_out(qp, fab_ring_peek(&qp->sends));
	spin_unlock_irq(&fab_lock);
}

/* Fill in all but the local buffer. Returns false for an unsupported opcode. */
static bool describe(struct rc_request *req, const struct ib_send_wr *wr)
{
	*req = (struct rc_request){
		.wr_id = wr->wr_id,
		.opcode = wr->opcode,
		.send_flags = wr->send_flags,
		.imm_data = wr->ex.imm_data,
		.key = wr->ex.invalidate_rkey,
	};

	switch (wr->opcode) {
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		req->remote_addr = rdma_wr(wr)->remote_addr;
		req->key = rdma_wr(wr)->rkey;
		fallthrough;
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_SEND_WITH_INV:
		req->num_sge = wr->num_sge;
		return true;
	case IB_WR_REG_MR:
		req->key = reg_wr(wr)->key;
		req->access = reg_wr(wr)->access;
		return true;
	case IB_WR_LOCAL_INV:
		return true;
	default:
		return false;
	}
}

int fab_rc_post_send(struct fab_qp *qp, const struct ib_send_wr *wr, const struct fab_sgl *from)
{
	struct rc_request head, *req;

	lockdep_assert_held(&fab_lock);
	if (!describe(&head, wr) || (u32)head.num_sge > qp->attr.cap.max_send_sge)
		return -EINVAL;
	req = fab_ring_push(&qp->sends);
	if (!req)
		return -ENOMEM;
	*req = head;
	if (wr->send_flags & IB_SEND_INLINE && req->num_sge) {
		void *room = req->sge + qp->attr.cap.max_send_sge;

		req->num_sge = 1;
		req->sge[0] = fab_kernel_sge(room, fab_sgl_length(from));
		fab_sgl_copy(&(struct fab_sgl){ from->pd, req->sge, 1 }, from);
	} else {
		memcpy(req->sge, from->sge, flex_array_size(req, sge, req->num_sge));
	}

	/* With older requests, the work is queued already or waits to retry. */
	if (qp->sends.used == 1)
		mod_delayed_work(fab_wq, &qp->send_work, 0);
	return 0;
}

int fab_rc_init(struct fab_qp *qp)
{
	struct rc_request *req;

	INIT_DELAYED_WORK(&qp->send_work, send_oldest);
	return fab_ring_init(&qp->sends, qp->attr.cap.max_send_wr,
			     struct_size(req, sge, qp->attr.cap.max_send_sge) +
				     ALIGN(qp->attr.cap.max_inline_data, sizeof(u64)));
}

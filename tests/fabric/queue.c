// SPDX-License-Identifier: GPL-2.0
/* What both transports do with a queue pair: find it, fill and complete its work, fail it. */

#include "cq.h"
#include "mr.h"
#include "queue.h"

#define GRH_VERSION		6
#define GRH_NEXT_HEADER		0x1b

void fab_av_init(struct fab_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);

	*av = (struct fab_av){
		.attr = *attr,
		.dlid = rdma_ah_get_dlid(attr),
		.sl = rdma_ah_get_sl(attr),
		.path_bits = rdma_ah_get_path_bits(attr),
		.has_grh = rdma_ah_get_ah_flags(attr) & IB_AH_GRH,
	};
	/* That reference is the caller's. */
	av->attr.grh.sgid_attr = NULL;
	if (!av->has_grh)
		return;
	av->grh.version_tclass_flow = cpu_to_be32(GRH_VERSION << 28 | route->traffic_class << 20 |
						  (route->flow_label & IB_GRH_FLOWLABEL_MASK));
	av->grh.next_hdr = GRH_NEXT_HEADER;
	av->grh.hop_limit = route->hop_limit;
	av->grh.sgid = route->sgid_attr->gid;
	av->grh.dgid = route->dgid;
}

/* The QP with that number, if it is ready to receive on an HCA's @port. */
struct fab_qp *fab_qp_find(struct fab_port *port, u32 qpn)
{
	struct fab_hca *hca = port->node->hca;
	struct fab_qp *qp;

	lockdep_assert_held(&fab_lock);
	if (qpn < FAB_SPECIAL_QPS)
		qp = hca->special_qps[port->num - 1][qpn];
	else
		qp = idr_find(&hca->qps, qpn);
	return qp && fab_qp_receives_on(qp, port) ? qp : NULL;
}

void fab_qp_complete_send(struct fab_qp *qp, struct ib_wc *wc, int send_flags)
{
	if (wc->status == IB_WC_SUCCESS && !qp->signal_all && !(send_flags & IB_SEND_SIGNALED))
		return;
	wc->qp = &qp->ibqp;
	fab_cq_push(qp->ibqp.send_cq, wc);
}

/* Copy a message into the oldest receive, which must exist. */
enum ib_wc_status fab_qp_fill_receive(struct fab_qp *qp, const struct fab_sgl *from)
{
	const struct fab_recv *recv = fab_ring_peek(&qp->receives);
	const struct fab_sgl to = { qp->ibqp.pd, recv->sge, recv->num_sge };

	if (!fab_sgl_allows(&to, IB_ACCESS_LOCAL_WRITE))
		return IB_WC_LOC_PROT_ERR;
	if (fab_sgl_length(from) > fab_sgl_length(&to))
		return IB_WC_LOC_LEN_ERR;
	fab_sgl_copy(&to, from);
	return IB_WC_SUCCESS;
}

/* Complete the oldest receive, which must exist. */
void fab_qp_complete_receive(struct fab_qp *qp, struct ib_wc *wc)
{
	const struct fab_recv *recv = fab_ring_pop(&qp->receives);

	wc->wr_id = recv->wr_id;
	wc->qp = &qp->ibqp;
	wc->port_num = qp->attr.port_num;
	fab_cq_push(qp->ibqp.recv_cq, wc);
}

/* Enter the error state, or stay in it, and flush all that is posted. */
void fab_qp_fail(struct fab_qp *qp)
{
	struct ib_wc wc = { .status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV };

	lockdep_assert_held(&fab_lock);
	qp->attr.qp_state = IB_QPS_ERR;
	qp->flush(qp);
	while (qp->receives.used)
		fab_qp_complete_receive(qp, &wc);
}

void fab_qp_event(struct fab_qp *qp, enum ib_event_type type)
{
	lockdep_assert_held(&fab_lock);
	if (!qp->ibqp.event_handler)
		return;
	__set_bit(type, &qp->events);
	queue_work(fab_wq, &qp->event_work);
}

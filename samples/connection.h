/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What any ULP on ib_cm needs, whatever its addressing: an ib_client, a queue
 * pair, and the REQ, REP and RTU. The listener gives its verdict as text in the
 * REP or REJ, and hangs up once the connection stands. No data is sent.
 *
 * Define SERVICE_ID before including this.
 */
#ifndef SAMPLE_CONNECTION_H
#define SAMPLE_CONNECTION_H

#include "control.h"

#define VERDICT_SIZE	IB_CM_REJ_PRIVATE_DATA_SIZE
#define CM_TIMEOUT	20	/* 4.096 us << 20, about four seconds */
#define CM_RETRIES	3
#define HANG_UP_WAIT	(30 * HZ)

struct hca {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cm_id *listener;
	struct net *net;		/* the listener's, pinned */
	struct list_head incoming;
};

struct conn {
	struct ib_cm_id *id;
	struct ib_qp *qp;
	char verdict[VERDICT_SIZE];

	/* The active side. */
	struct completion ended;
	int status;

	/* The passive side. */
	struct list_head node;
	struct work_struct reap;
	struct ib_at_req req;
	union ib_at_sockaddr peer;
	union {
		struct ib_at_addr found;
		struct ib_at_addrs names;
	};
};

/* The sample defines these: submit conn->req to learn who is connecting, and its callback. */
static int identify(struct conn *conn, struct net *net, const struct ib_cm_event *event);
static void identified(struct ib_at_req *req, int status);

static struct ib_client hca_client;
static struct workqueue_struct *reap_wq;
static DEFINE_MUTEX(incoming_mutex);
static DEFINE_MUTEX(listen_mutex);

static int create_qp(struct conn *conn, struct hca *hca)
{
	struct ib_qp_init_attr attr = {
		.send_cq = hca->cq,
		.recv_cq = hca->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IB_QPT_RC,
	};

	conn->qp = ib_create_qp(hca->pd, &attr);
	return PTR_ERR_OR_ZERO(conn->qp);
}

static int start_qp(struct conn *conn)
{
	static const enum ib_qp_state states[] = { IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS };
	int i, mask, ret = 0;

	for (i = 0; !ret && i < ARRAY_SIZE(states); i++) {
		struct ib_qp_attr attr = { .qp_state = states[i] };

		ret = ib_cm_init_qp_attr(conn->id, &attr, &mask) ?:
		      ib_modify_qp(conn->qp, &attr, mask);
	}
	return ret;
}

static void reap(struct work_struct *work)
{
	struct conn *conn = container_of(work, struct conn, reap);

	/* First, because the callback uses the ID. */
	ib_at_cancel(&conn->req);
	ib_destroy_cm_id(conn->id);
	ib_destroy_qp(conn->qp);
	kfree(conn);
}

/* With incoming_mutex held. A handler cannot destroy its own ID, hence the work item. */
static void __hang_up(struct conn *conn)
{
	if (list_empty(&conn->node))
		return;
	list_del_init(&conn->node);
	queue_work(reap_wq, &conn->reap);
}

static void hang_up(struct conn *conn)
{
	mutex_lock(&incoming_mutex);
	__hang_up(conn);
	mutex_unlock(&incoming_mutex);
}

/* Accept if @status is 0, and else reject. Either carries conn->verdict. */
static void answer(struct conn *conn, int status)
{
	struct ib_cm_rep_param rep = {
		.qp_num = conn->qp->qp_num,
		.private_data = conn->verdict,
		.private_data_len = VERDICT_SIZE,
	};

	if (!status && !start_qp(conn) && !ib_send_cm_rep(conn->id, &rep))
		return;
	ib_send_cm_rej(conn->id, IB_CM_REJ_CONSUMER_DEFINED, NULL, 0, conn->verdict, VERDICT_SIZE);
	hang_up(conn);
}

static int passive_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct conn *conn = id->context;

	if (event->event == IB_CM_RTU_RECEIVED)
		pr_info_ratelimited("established: %s\n", conn->verdict);
	hang_up(conn);
	return 0;
}

/* An error has ib_cm reject the request and destroy @id. */
static int request_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct hca *hca = id->context;
	struct conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	int ret;

	if (!conn || create_qp(conn, hca)) {
		kfree(conn);
		return -ENOMEM;
	}
	conn->id = id;
	id->context = conn;
	id->cm_handler = passive_event;
	INIT_WORK(&conn->reap, reap);
	ib_at_req_init(&conn->req, &at_client, identified, 0);
	mutex_lock(&incoming_mutex);
	list_add(&conn->node, &hca->incoming);
	mutex_unlock(&incoming_mutex);

	/* Waiting here would hold up every other connection request. */
	ret = identify(conn, hca->net, event);
	if (ret != -EINPROGRESS)
		identified(&conn->req, ret);
	return 0;
}

static int hca_listen(struct hca *hca, struct net *net)
{
	struct ib_cm_id *id;
	int ret;

	if (hca->listener)
		return net_eq(hca->net, net) ? 0 : -EADDRINUSE;
	id = ib_create_cm_id(hca->pd->device, request_event, hca);
	if (IS_ERR(id))
		return PTR_ERR(id);
	hca->net = get_net(net);
	ret = ib_cm_listen(id, cpu_to_be64(SERVICE_ID));
	if (ret) {
		ib_destroy_cm_id(id);
		put_net(net);
		return ret;
	}
	hca->listener = id;
	return 0;
}

/* List the namespace's first few addresses, and listen on their HCAs. */
static int listen_on_local(struct command *cmd)
{
	struct ib_at_local_addr addrs[8];
	struct ib_at_local_list list = { .addrs = addrs, .max = ARRAY_SIZE(addrs) };
	int i, ret = 0;

	ib_at_local_addrs(cmd->net, NULL, 0, &list);
	if (!list.count)
		return say(cmd, -EADDRNOTAVAIL, "no address on InfiniBand");

	say(cmd, 0, "listening on");
	for (i = 0; !ret && i < list.count; i++) {
		struct ib_device *device = ib_at_get_device(cmd->net, addrs[i].local.ibdev_index);
		struct hca *hca;

		if (!device)
			continue;
		hca = ib_get_client_data(device, &hca_client);
		mutex_lock(&listen_mutex);
		ret = hca ? hca_listen(hca, cmd->net) : -ENODEV;
		mutex_unlock(&listen_mutex);
		ib_device_put(device);
		say(cmd, ret, " %pISc%s", &addrs[i].addr, ret ? " failed" : "");
	}
	return ret;
}

static int active_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct conn *conn = id->context;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		strscpy(conn->verdict, event->private_data, VERDICT_SIZE);
		conn->status = start_qp(conn) ?: ib_send_cm_rtu(id, NULL, 0);
		if (!conn->status)
			return 0;
		break;
	case IB_CM_REJ_RECEIVED:
		strscpy(conn->verdict, event->param.rej_rcvd.reason == IB_CM_REJ_CONSUMER_DEFINED ?
			event->private_data : ibcm_reject_msg(event->param.rej_rcvd.reason),
			VERDICT_SIZE);
		conn->status = -ECONNREFUSED;
		break;
	default:
		break;
	}
	complete(&conn->ended);
	return 0;
}

static int exchange(struct conn *conn, struct hca *hca, struct ib_cm_req_param *req)
{
	int ret = create_qp(conn, hca);

	if (ret)
		return ret;
	req->service_id = cpu_to_be64(SERVICE_ID);
	req->qp_num = conn->qp->qp_num;
	req->qp_type = IB_QPT_RC;
	req->remote_cm_response_timeout = CM_TIMEOUT;
	req->local_cm_response_timeout = CM_TIMEOUT;
	req->max_cm_retries = CM_RETRIES;

	conn->status = -ETIMEDOUT;
	init_completion(&conn->ended);
	conn->id = ib_create_cm_id(hca->pd->device, active_event, conn);
	ret = PTR_ERR_OR_ZERO(conn->id);
	if (!ret) {
		ret = ib_send_cm_req(conn->id, req);
		if (!ret)
			wait_for_completion_killable_timeout(&conn->ended, HANG_UP_WAIT);
		ib_destroy_cm_id(conn->id);
	}
	ib_destroy_qp(conn->qp);
	return ret ?: conn->status;
}

/* Connect along @route. @req has the private data, and perhaps an alternate path. */
static int connect_route(struct command *cmd, struct ib_at_route *route,
			 struct ib_cm_req_param *req)
{
	struct ib_device *device = ib_at_get_device(cmd->net, route->addr.local.ibdev_index);
	struct hca *hca = device ? ib_get_client_data(device, &hca_client) : NULL;
	struct conn conn = {};
	int ret;

	req->primary_path = &route->path;
	ret = hca ? exchange(&conn, hca, req) : -ENODEV;
	if (device)
		ib_device_put(device);

	if (!ret || ret == -ECONNREFUSED)
		return say(cmd, ret, "%s by %pISc: %s", ret ? "rejected" : "accepted",
			   &route->addr.dst, conn.verdict);
	/* Silence may mean that the peer has moved: have the next attempt look again. */
	if (ret == -ETIMEDOUT)
		ib_at_report_failure(cmd->net, &route->addr);
	return say(cmd, ret, "no connection to %pISc: %pe", &route->addr.dst, ERR_PTR(ret));
}

static int hca_add(struct ib_device *device)
{
	struct hca *hca = kzalloc(sizeof(*hca), GFP_KERNEL);
	int ret;

	if (!hca)
		return -ENOMEM;
	INIT_LIST_HEAD(&hca->incoming);
	hca->pd = ib_alloc_pd(device, 0);
	ret = PTR_ERR_OR_ZERO(hca->pd);
	if (ret)
		goto free;
	hca->cq = ib_alloc_cq_any(device, NULL, 2, IB_POLL_WORKQUEUE);
	ret = PTR_ERR_OR_ZERO(hca->cq);
	if (ret)
		goto pd;
	ib_set_client_data(device, &hca_client, hca);
	return 0;

pd:
	ib_dealloc_pd(hca->pd);
free:
	kfree(hca);
	return ret;
}

/* No command is using the HCA: each holds the device and the module. */
static void hca_remove(struct ib_device *device, void *data)
{
	struct conn *conn, *next;
	struct hca *hca = data;

	if (hca->listener) {
		ib_destroy_cm_id(hca->listener);
		mutex_lock(&incoming_mutex);
		list_for_each_entry_safe(conn, next, &hca->incoming, node)
			__hang_up(conn);
		mutex_unlock(&incoming_mutex);
		flush_workqueue(reap_wq);
		put_net(hca->net);
	}
	ib_free_cq(hca->cq);
	ib_dealloc_pd(hca->pd);
	kfree(hca);
}

static struct ib_client hca_client = {
	.name = KBUILD_MODNAME,
	.add = hca_add,
	.remove = hca_remove,
};

static int __init sample_init(void)
{
	int ret;

	reap_wq = alloc_ordered_workqueue(KBUILD_MODNAME, 0);
	if (!reap_wq)
		return -ENOMEM;
	ret = ib_register_client(&hca_client);
	if (ret)
		destroy_workqueue(reap_wq);
	else
		control_start();
	return ret;
}

static void __exit sample_exit(void)
{
	ib_unregister_client(&hca_client);
	control_stop();
	destroy_workqueue(reap_wq);
}

#endif

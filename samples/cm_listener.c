// SPDX-License-Identifier: GPL-2.0
/*
 * An rdma_cm listener that checks where each caller says it is from. It listens on
 * all addresses of the namespace that loads it, and logs each verdict.
 *
 *   insmod ib_at_sample_cm_listener.ko port=PORT
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/nsproxy.h>

#include "cm_qp.h"
#include "ib_addr.h"

#define BACKLOG		16
#define VERIFY_MS	3000
/* For how long a caller may stay. */
#define LINGER		(5 * HZ)

static ushort port;
module_param(port, ushort, 0);

struct conn {
	struct rdma_cm_id *id;
	struct queue queue;
	struct work_struct work;
	struct completion ended;
};

static struct ib_at_client at_client;
static struct workqueue_struct *conn_wq;
static struct rdma_cm_id *listener;

/* This listener refuses the unknown as well as the false. On RoCE there is nothing to check. */
static bool is_welcome(struct rdma_cm_id *id)
{
	const void *claim = &id->route.addr.dst_addr;
	char why[IB_AT_ERROR_TEXT_SIZE];
	struct ib_at_addr found;
	struct ib_at_req req;
	int ret;

	ib_at_req_init_wait(&req, &at_client, 0);
	ret = ib_at_wait(ib_at_rdma_verify_peer(&req, id, VERIFY_MS, &found), &req);
	if (ret && ret != -EMEDIUMTYPE) {
		pr_info("%pISc is refused: %s\n", claim,
			ib_at_format_error(&req.error, why, sizeof(why)));
		return false;
	}
	pr_info("%pISc is %s\n", claim, ret ? "not on InfiniBand" : "verified");
	return true;
}

/* A wait in the handler would hold up every other caller. */
static void conn_serve(struct work_struct *work)
{
	struct conn *conn = container_of(work, struct conn, work);
	struct rdma_conn_param param = {};
	struct rdma_cm_id *id = conn->id;
	int ret;

	ret = is_welcome(id) ? queue_create(&conn->queue, id) : -EACCES;
	rdma_lock_handler(id);
	if (ret)
		rdma_reject(id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	else
		ret = rdma_accept(id, &param);
	rdma_unlock_handler(id);

	if (!ret) {
		wait_for_completion_timeout(&conn->ended, LINGER);
		rdma_disconnect(id);
	}
	queue_destroy(&conn->queue, id);
	rdma_destroy_id(id);
	kfree(conn);
}

static int listener_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct conn *conn = id->context;

	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST) {
		if (conn && event->event != RDMA_CM_EVENT_ESTABLISHED)
			complete(&conn->ended);
		return 0;
	}

	conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	if (!conn)
		return -ENOMEM;
	conn->id = id;
	id->context = conn;
	init_completion(&conn->ended);
	INIT_WORK(&conn->work, conn_serve);
	queue_work(conn_wq, &conn->work);
	return 0;
}

/* An IPv6 listener takes IPv4 callers too. Both families have the port in one place. */
static int listen_on_all(void)
{
	union ib_at_sockaddr any = {
		.sin6.sin6_family = IS_ENABLED(CONFIG_IPV6) ? AF_INET6 : AF_INET,
		.sin6.sin6_port = htons(port),
	};
	int ret;

	listener = rdma_create_id(current->nsproxy->net_ns, listener_event, NULL, RDMA_PS_TCP,
				  IB_QPT_RC);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	ret = rdma_set_afonly(listener, 0) ?: rdma_bind_addr(listener, &any.sa) ?:
	      rdma_listen(listener, BACKLOG);
	if (ret)
		rdma_destroy_id(listener);
	return ret;
}

static int __init listener_init(void)
{
	int ret;

	conn_wq = alloc_workqueue("%s", WQ_UNBOUND, 0, "cm_listener");
	if (!conn_wq)
		return -ENOMEM;
	ib_at_register_client(&at_client);
	ret = listen_on_all();
	if (ret) {
		ib_at_unregister_client(&at_client);
		destroy_workqueue(conn_wq);
	}
	return ret;
}

static void __exit listener_exit(void)
{
	rdma_destroy_id(listener);
	ib_at_unregister_client(&at_client);
	destroy_workqueue(conn_wq);
}

module_init(listener_init);
module_exit(listener_exit);

MODULE_DESCRIPTION("ib_at sample: an rdma_cm listener that verifies its callers");
MODULE_LICENSE("GPL");

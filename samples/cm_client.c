// SPDX-License-Identifier: GPL-2.0
/*
 * An rdma_cm client of the usual kind, whose handler takes each step. Loading it
 * connects to a listener and hangs up, and fails if that does.
 *
 *   insmod MODULE peer=IP port=PORT [source=IP]
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <rdma/rdma_cm.h>

#include "cm_qp.h"
#include "ib_addr.h"

#define TIMEOUT_MS 5000

static char *peer = "", *port, *source;
module_param(peer, charp, 0);
module_param(port, charp, 0);
module_param(source, charp, 0);

struct client {
	struct queue queue;
	struct completion ended;
	int status;
};

static int client_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = { .retry_count = 7 };
	struct client *client = id->context;
	int ret;

	if (completion_done(&client->ended))
		return 0;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		ret = ib_at_rdma_resolve_route(id, 0, TIMEOUT_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		ret = queue_create(&client->queue, id) ?: rdma_connect_locked(id, &param);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		pr_info("connected through %s\n", dev_name(&id->device->dev));
		complete_all(&client->ended);
		return 0;
	default:
		pr_info("%s, status %d\n", rdma_event_msg(event->event), event->status);
		ret = event->event == RDMA_CM_EVENT_REJECTED ? -ECONNREFUSED : -EHOSTUNREACH;
	}
	if (ret) {
		client->status = ret;
		complete_all(&client->ended);
	}
	return 0;
}

static int __init client_init(void)
{
	struct net *net = current->nsproxy->net_ns;
	struct sockaddr_storage src = {}, dst = {};
	struct client client = {};
	struct rdma_cm_id *id;
	int ret;

	if (inet_pton_with_scope(net, AF_UNSPEC, peer, port, &dst) ||
	    (source && inet_pton_with_scope(net, AF_UNSPEC, source, NULL, &src)))
		return -EINVAL;
	init_completion(&client.ended);
	id = rdma_create_id(net, client_event, &client, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);

	ret = rdma_resolve_addr(id, source ? (struct sockaddr *)&src : NULL,
				(struct sockaddr *)&dst, TIMEOUT_MS);
	if (!ret) {
		wait_for_completion(&client.ended);
		ret = client.status;
	}
	if (!ret)
		rdma_disconnect(id);
	queue_destroy(&client.queue, id);
	ib_at_rdma_destroy_id(id);
	return ret;
}

static void __exit client_exit(void)
{
}

module_init(client_init);
module_exit(client_exit);

MODULE_DESCRIPTION("Sample: an rdma_cm client");
MODULE_LICENSE("GPL");

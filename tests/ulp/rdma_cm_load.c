// SPDX-License-Identifier: GPL-2.0
/*
 * Loading starts 10,000 rdma_cm routes to 192.0.2.2, and the parameters count
 * how they end. It does not use ib_at, which can therefore unload under it.
 */

#include <linux/module.h>
#include <linux/nsproxy.h>
#include <rdma/rdma_cm.h>

#define ROUTES		10000
#define PEER		0xc0000202
#define TIMEOUT_MS	10000

static struct rdma_cm_id *ids[ROUTES];

static DEFINE_SPINLOCK(counts_lock);
static unsigned int resolved, failed;
module_param(resolved, uint, 0444);
module_param(failed, uint, 0444);

static void count(unsigned int *outcome)
{
	spin_lock(&counts_lock);
	++*outcome;
	spin_unlock(&counts_lock);
}

static int cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		count(&resolved);
	else if (event->event != RDMA_CM_EVENT_ADDR_RESOLVED || rdma_resolve_route(id, TIMEOUT_MS))
		count(&failed);
	return 0;
}

static int __init load_init(void)
{
	struct sockaddr_in peer = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(PEER) };
	unsigned int i;

	for (i = 0; i < ROUTES; i++) {
		ids[i] = rdma_create_id(current->nsproxy->net_ns, cm_event, NULL, RDMA_PS_TCP,
					IB_QPT_RC);
		if (IS_ERR(ids[i]) ||
		    rdma_resolve_addr(ids[i], NULL, (struct sockaddr *)&peer, TIMEOUT_MS))
			count(&failed);
	}
	return 0;
}

static void __exit load_exit(void)
{
	unsigned int i;

	for (i = 0; i < ROUTES; i++)
		if (!IS_ERR(ids[i]))
			rdma_destroy_id(ids[i]);
}

module_init(load_init);
module_exit(load_exit);

MODULE_DESCRIPTION("Many rdma_cm routes at once, for tests");
MODULE_LICENSE("GPL");

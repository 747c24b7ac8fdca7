// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_cm IDs resolve routes and have their peers verified, and are destroyed at any moment
 * but while they resolve. ib_sa_cancel_query() uses the path query's MAD after it has
 * dropped its lock, so a reply that comes just then is a use-after-free within ib_core.
 */

#include <linux/delay.h>
#include <linux/kthread.h>

#include "conn.h"

#define SLOTS 16
/* The local service may hold a query for a minute, and an emulator may be starved. */
#define ROUTE_TIME (120 * HZ)

enum phase { IDLE, ROUTING, DYING };

/**
 * struct object - a ULP's object
 * @id: its ID
 * @req: verifies the peer
 * @found: its result
 * @timeout_ms: for the route, and for @req
 * @phase: an &enum phase
 * @created_at: in jiffies
 */
struct object {
	struct rdma_cm_id *id;
	struct ib_at_req req;
	struct ib_at_addr found;
	u32 timeout_ms;
	atomic_t phase;
	unsigned long created_at;
};

static atomic_t routes, resolved, verified;

/* Host 2 never moves, so its claim is never false. */
static void peer_verified(struct ib_at_req *req, int status)
{
	WARN_ON(req->error.reason == IB_AT_PEER_MISMATCH);
	atomic_add(!status, &verified);
}

static int id_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct object *object = id->context;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED &&
	    !rdma_resolve_route(id, object->timeout_ms)) {
		atomic_inc(&routes);
		return 0;
	}
	atomic_cmpxchg(&object->phase, ROUTING, IDLE);
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		atomic_inc(&resolved);
		ib_at_rdma_verify_peer(&object->req, id, object->timeout_ms, &object->found);
	}
	return 0;
}

/*
 * cma_release_dev() lets the device go before it puts the ID's GID. If the HCA is being removed,
 * ib_core then frees that GID after its table. Holding the device keeps the two apart.
 */
static void id_destroy(struct rdma_cm_id *id)
{
	struct ib_device *device = id->device && ib_device_try_get(id->device) ? id->device : NULL;

	rdma_destroy_id(id);
	if (device)
		ib_device_put(device);
}

/* Returns false while its address or route is being resolved, which must end. */
static bool object_destroy(struct object *object)
{
	if (atomic_cmpxchg(&object->phase, IDLE, DYING) != IDLE &&
	    !WARN_ON(time_after(jiffies, object->created_at + ROUTE_TIME)))
		return false;
	/* The ID goes first: a request that is pending must not need it. */
	id_destroy(object->id);
	ib_at_cancel(&object->req);
	kfree(object);
	return true;
}

static struct object *object_create(const struct storm *storm, struct rnd_state *random)
{
	struct sockaddr_in dst = { AF_INET, htons(1 + choose(random, 16)), { htonl(NETWORK + 2) } };
	struct object *object = kzalloc(sizeof(*object), GFP_KERNEL);
	struct rdma_cm_id *id;

	if (!object)
		return NULL;
	object->created_at = jiffies;
	object->timeout_ms = 1 << choose(random, 12);
	ib_at_req_init(&object->req, storm->client, peer_verified, IB_AT_REQ_ALWAYS_CALLBACK);
	id = rdma_create_id(storm->net, id_event, object, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id)) {
		kfree(object);
		return NULL;
	}
	object->id = id;
	atomic_set(&object->phase, ROUTING);
	if (!rdma_resolve_addr(id, NULL, (struct sockaddr *)&dst, 500))
		return object;
	atomic_set(&object->phase, IDLE);
	object_destroy(object);
	return NULL;
}

int race_ids(void *data)
{
	struct object *objects[SLOTS] = {};
	const struct storm *storm = data;
	struct rnd_state random;
	unsigned int i;

	prandom_seed_state(&random, -storm->seed);
	while (!kthread_should_stop()) {
		i = choose(&random, SLOTS);
		if (!objects[i] || object_destroy(objects[i]))
			objects[i] = object_create(storm, &random);
		usleep_range(100, 100 + choose(&random, 60000));
	}
	for (i = 0; i < SLOTS; i++)
		while (objects[i] && !object_destroy(objects[i]))
			msleep(20);
	pr_info("ib_at_stress: %d routes, %d resolved, %d verified\n", atomic_read(&routes),
		atomic_read(&resolved), atomic_read(&verified));
	return 0;
}

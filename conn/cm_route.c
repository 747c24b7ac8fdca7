// SPDX-License-Identifier: GPL-2.0
/*
 * The drop-in for rdma_resolve_route().
 *
 * rdma_cm lends no reference to an ID, and frees it as soon as its handler returns
 * non-zero, though our worker may be waiting for that handler's lock. So while a route
 * is pending, intercept() stands in for the handler. It tells rdma_cm to keep the ID, and
 * has the worker destroy it. The only other way to its end is ib_at_rdma_destroy_id(),
 * which waits for the worker.
 */

#include <linux/hashtable.h>
#include <linux/slab.h>

#include "conn/cm_route.h"
#include "ib_addr.h"

enum route_state {
	/* The handler is the ULP's again, and may ask for another route. */
	ROUTE_IDLE,
	ROUTE_PENDING,
	/* After DEVICE_REMOVAL, rdma_cm raises no event, and the ULP destroys the ID. */
	ROUTE_REMOVED,
	/* The handler has returned non-zero, and the worker destroys the ID. */
	ROUTE_ABANDONED,
	/* ib_at_rdma_destroy_id() has taken it out of the table, and frees it. */
	ROUTE_DESTROYED,
};

/**
 * struct cm_route - an ID that has asked for a route, until our worker has let go of it
 * @node: in routes
 * @id: the ID
 * @state: an &enum route_state. It leaves %ROUTE_PENDING only under the handler's lock.
 * @handler: the ULP's
 * @ops: a copy, since a ULP that has abandoned its ID may unload
 * @timeout_ms: the caller's
 * @status: the request's outcome
 * @req: the request for the path
 * @paths: its result
 * @path: room for that
 * @work: raises the event, or destroys an abandoned ID
 */
struct cm_route {
	struct hlist_node node;
	struct rdma_cm_id *id;
	enum route_state state;
	rdma_cm_event_handler handler;
	struct ib_at_rdma_ops ops;
	u32 timeout_ms;
	int status;
	struct ib_at_req req;
	struct ib_at_paths paths;
	struct sa_path_rec path;
	struct work_struct work;
};

/* Guards routes, and each one's state. Inside a handler's lock; nothing is taken under it. */
static DEFINE_SPINLOCK(routes_lock);
static DEFINE_HASHTABLE(routes, 10);
static struct ib_at_client client;
/* Handlers may wait for reclaim, which must never hold up the callbacks of requests. */
static struct workqueue_struct *cm_wq;

static struct cm_route *route_find(const struct rdma_cm_id *id)
{
	struct cm_route *route;

	lockdep_assert_held(&routes_lock);

	hash_for_each_possible(routes, route, node, (unsigned long)id)
		if (route->id == id)
			return route;
	return NULL;
}

/* Returns false, and does nothing, unless the state was @from. */
static bool route_move(struct cm_route *route, enum route_state from, enum route_state to)
{
	bool moves;

	spin_lock(&routes_lock);
	moves = route->state == from;
	if (moves)
		route->state = to;
	spin_unlock(&routes_lock);
	return moves;
}

/* The handler of an ID that is about to be destroyed. A listener refuses new ones. */
static int ignore(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return event->event == RDMA_CM_EVENT_CONNECT_REQUEST ? -ECONNABORTED : 0;
}

/* Under the handler's lock, when that has returned non-zero. */
static void route_abandon(struct cm_route *route)
{
	route->id->event_handler = ignore;
	spin_lock(&routes_lock);
	route->state = ROUTE_ABANDONED;
	spin_unlock(&routes_lock);
}

static int intercept(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct cm_route *route;

	spin_lock(&routes_lock);
	route = route_find(id);
	spin_unlock(&routes_lock);

	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		route_move(route, ROUTE_PENDING, ROUTE_REMOVED);
	if (route->handler(id, event)) {
		route_abandon(route);
		queue_work(cm_wq, &route->work);
	}
	return 0;
}

/* Did the request fail for a reason that the kernel's own query need not share? */
static bool is_our_failure(const struct ib_at_error *error)
{
	return error->reason == IB_AT_NO_MEMORY || error->reason == IB_AT_TOO_MANY ||
	       error->reason == IB_AT_NO_PORT;
}

/* Under the handler's lock. Returns what the handler does. */
static int route_report(struct cm_route *route)
{
	struct rdma_cm_event event = { .status = route->status };
	struct rdma_cm_id *id = route->id;

	if (!event.status) {
		event.status = route->ops.set_ib_path(id, &route->path);
	} else if (is_our_failure(&route->req.error)) {
		event.status = route->ops.resolve_route(id, route->timeout_ms);
		if (!event.status)
			return 0;
	}
	event.event = event.status ? RDMA_CM_EVENT_ROUTE_ERROR : RDMA_CM_EVENT_ROUTE_RESOLVED;
	return id->event_handler(id, &event);
}

static void route_work(struct work_struct *work)
{
	struct cm_route *route = container_of(work, struct cm_route, work);
	struct rdma_cm_id *id = route->id;
	enum route_state state;

	route->ops.lock_handler(id);
	if (READ_ONCE(route->state) == ROUTE_PENDING) {
		id->event_handler = route->handler;
		route_move(route, ROUTE_PENDING, ROUTE_IDLE);
		if (route_report(route))
			route_abandon(route);
	}
	route->ops.unlock_handler(id);

	/* Only now, so that ib_at_rdma_destroy_id() waits until the lock has been left. */
	spin_lock(&routes_lock);
	state = route->state;
	if (state == ROUTE_IDLE || state == ROUTE_ABANDONED)
		hash_del(&route->node);
	spin_unlock(&routes_lock);

	if (state == ROUTE_ABANDONED) {
		ib_at_cancel(&route->req);
		route->ops.destroy_id(id);
		/* The request or intercept() may have queued it again, and both are over now. */
		cancel_work(&route->work);
	}
	if (state == ROUTE_IDLE || state == ROUTE_ABANDONED)
		kfree(route);
}

static void route_answered(struct ib_at_req *req, int status)
{
	struct cm_route *route = container_of(req, struct cm_route, req);

	route->status = status;
	queue_work(cm_wq, &route->work);
}

static struct cm_route *route_alloc(struct rdma_cm_id *id, const struct ib_at_rdma_ops *ops)
{
	struct cm_route *route = kzalloc(sizeof(*route), GFP_NOIO | __GFP_NOWARN);

	if (!route)
		return NULL;
	route->id = id;
	route->ops = *ops;
	route->paths = (struct ib_at_paths){ .paths = &route->path, .max = 1 };
	ib_at_req_init(&route->req, &client, route_answered, 0);
	INIT_WORK(&route->work, route_work);
	return route;
}

/* The ID's route, now pending. NULL without memory, and -EINVAL if it cannot ask now. */
static struct cm_route *route_claim(struct rdma_cm_id *id, const struct ib_at_rdma_ops *ops)
{
	struct cm_route *route, *new = route_alloc(id, ops);

	spin_lock(&routes_lock);
	route = route_find(id);
	if (!route && new) {
		swap(route, new);
		hash_add(routes, &route->node, (unsigned long)id);
	}
	if (route && route->state != ROUTE_IDLE) {
		route = ERR_PTR(-EINVAL);
	} else if (route) {
		route->state = ROUTE_PENDING;
		route->handler = id->event_handler;
	}
	spin_unlock(&routes_lock);
	kfree(new);
	return route;
}

int __ib_at_rdma_resolve_route(struct rdma_cm_id *id, const struct ib_at_gid_args *args,
			       const struct ib_at_path_opts *opts,
			       const struct ib_at_rdma_ops *ops)
{
	struct ib_at_path_opts confirmed = *opts;
	struct cm_route *route = NULL;
	int ret;

	/*
	 * An ID with no peer or with a route is in the wrong state, which only rdma_cm can
	 * judge. Its own failed query leaves a record too, which rdma_set_ib_path() would leak.
	 */
	if (args->timeout_ms && args->dgid.global.interface_id && !id->route.path_rec)
		route = route_claim(id, ops);
	if (!route)
		return ops->resolve_route(id, args->timeout_ms);
	if (IS_ERR(route))
		return PTR_ERR(route);

	/* The caller may or may not hold the handler's lock. */
	WRITE_ONCE(id->event_handler, intercept);
	route->timeout_ms = args->timeout_ms;
	confirmed.flags |= IB_AT_CONFIRM;
	ret = ib_at_query_path(&route->req, args, &confirmed, &route->paths);
	if (ret != -EINPROGRESS)
		route_answered(&route->req, ret);
	return 0;
}
EXPORT_SYMBOL_GPL(__ib_at_rdma_resolve_route);

void __ib_at_rdma_destroy_id(struct rdma_cm_id *id, const struct ib_at_rdma_ops *ops)
{
	struct cm_route *route;

	/* A handler that runs after this could ask for a route. */
	ops->lock_handler(id);
	id->event_handler = ignore;
	spin_lock(&routes_lock);
	route = route_find(id);
	if (route) {
		route->state = ROUTE_DESTROYED;
		hash_del(&route->node);
	}
	spin_unlock(&routes_lock);
	ops->unlock_handler(id);

	if (route) {
		ib_at_cancel(&route->req);
		cancel_work_sync(&route->work);
		kfree(route);
	}
	ops->destroy_id(id);
}
EXPORT_SYMBOL_GPL(__ib_at_rdma_destroy_id);

int ib_at_cm_routes_init(void)
{
	cm_wq = alloc_workqueue("ib_at_cm", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!cm_wq)
		return -ENOMEM;
	__ib_at_register_client(&client, "rdma_route");
	return 0;
}

/* The ULPs have gone, but the worker may still be destroying IDs that they abandoned. */
void ib_at_cm_routes_exit(void)
{
	ib_at_unregister_client(&client);
	destroy_workqueue(cm_wq);
}

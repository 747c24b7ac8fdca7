// SPDX-License-Identifier: GPL-2.0
/*
 * One rdma_cm ID whose handler does as a test says. Each command answers in JSON, and
 * one at a time.
 *
 *   route IP [port=N] [tos=N] [timeout=MS] [outside=1] [retries=N] [fail_on=EVENT] [hold=MS]
 *   again		asks for the route from outside the handler
 *   raise EVENT	as rdma_cm's worker would
 *   verify
 *   watch
 *   show
 *   destroy
 *
 * With outside, the handler leaves the route to "again". It answers ROUTE_ERROR with so many
 * retries. For the event of the number fail_on, it sleeps for hold and returns non-zero.
 */

#include <linux/delay.h>

#include "options.h"

/* The ID is NULL once the handler has given it up. */
static struct {
	struct rdma_cm_id *id;
	struct ib_at_watch watch;
	u32 tos;
	u32 timeout_ms;
	u32 retries;
	u32 fail_on;
	u32 hold_ms;
	bool outside;
	int status;
	int cause;
	struct sa_path_rec path;
	char events[200];
} user;

static int ask_for_route(struct rdma_cm_id *id)
{
	return ib_at_rdma_resolve_route(id, user.tos, user.timeout_ms);
}

static int user_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	size_t len = strlen(user.events);

	scnprintf(user.events + len, sizeof(user.events) - len, "%s;",
		  rdma_event_msg(event->event));
	user.status = event->status;

	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		user.path = *id->route.path_rec;
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && !user.outside)
		user.status = ask_for_route(id);
	if (event->event == RDMA_CM_EVENT_ROUTE_ERROR && user.retries) {
		user.retries--;
		WARN_ON(ask_for_route(id));
	}
	if (event->event != user.fail_on)
		return 0;
	msleep(user.hold_ms);
	WRITE_ONCE(user.id, NULL);
	return -ECONNABORTED;
}

static void destroy(void)
{
	ib_at_watch_cancel(&user.watch);
	if (user.id)
		ib_at_rdma_destroy_id(user.id);
	user.id = NULL;
}

static int route(struct command *cmd)
{
	union ib_at_sockaddr dst;
	struct rdma_cm_id *id;
	int ret;

	ret = parse_ip(cmd, cmd->argv[1], NULL, &dst);
	if (ret)
		return ret;
	dst.sin.sin_port = htons(option(cmd, "port", 4420));
	destroy();
	user.tos = option(cmd, "tos", 0);
	user.timeout_ms = option(cmd, "timeout", 10000);
	user.retries = option(cmd, "retries", 0);
	user.fail_on = option(cmd, "fail_on", U32_MAX);
	user.hold_ms = option(cmd, "hold", 0);
	user.outside = option(cmd, "outside", 0);
	user.cause = IB_AT_CAUSE_NONE;
	user.path = (struct sa_path_rec){};
	user.events[0] = '\0';

	id = rdma_create_id(cmd->net, user_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	user.id = id;
	return rdma_resolve_addr(id, NULL, &dst.sa, 5000);
}

static int raise_event(struct command *cmd, struct rdma_cm_id *id)
{
	struct rdma_cm_event event = {};
	u32 number;
	int ret;

	if (kstrtou32(cmd->argv[1], 0, &number))
		return -EINVAL;
	event.event = number;
	rdma_lock_handler(id);
	ret = id->event_handler(id, &event);
	rdma_unlock_handler(id);
	if (ret)
		rdma_destroy_id(id);
	return 0;
}

static int verify(struct command *cmd, struct rdma_cm_id *id)
{
	struct ib_at_addr found;

	say(cmd, 0, "\"why\":\"");
	return say(cmd, 0, "\",\"status\":%d",
		   await(cmd, ib_at_rdma_verify_peer(&cmd->req, id, 0, &found)));
}

static void changed(struct ib_at_watch *watch, enum ib_at_cause cause,
		    const struct ib_at_route *route)
{
	user.cause = cause;
}

static int watch_id(struct rdma_cm_id *id, struct ib_at_watch *watch, u8 tos)
{
	struct ib_at_watch_args args;
	struct ib_at_path_opts opts;

	return ib_at_watch_from_rdma_id(&args, &opts, id, tos) ?:
	       ib_at_watch_start(watch, &args, &opts);
}

static int show(struct command *cmd)
{
	return say(cmd, 0, "\"events\":\"%s\",\"status\":%d,\"dlid\":%u,\"sl\":%u,\"cause\":%d",
		   user.events, user.status, be16_to_cpu(user.path.ib.dlid), user.path.sl,
		   user.cause);
}

static int run_command(struct command *cmd)
{
	struct rdma_cm_id *id = READ_ONCE(user.id);

	if (is_command(cmd, "route", 2))
		return route(cmd);
	if (is_command(cmd, "show", 1))
		return show(cmd);
	if (is_command(cmd, "destroy", 1)) {
		destroy();
		return 0;
	}
	if (id && is_command(cmd, "again", 1))
		return say(cmd, 0, "\"status\":%d", ask_for_route(id));
	if (id && is_command(cmd, "raise", 2))
		return raise_event(cmd, id);
	if (id && is_command(cmd, "verify", 1))
		return verify(cmd, id);
	if (id && is_command(cmd, "watch", 1))
		return say(cmd, 0, "\"status\":%d", watch_id(id, &user.watch, user.tos));
	return say(cmd, -EINVAL, "no such command, or no ID");
}

static int __init user_init(void)
{
	ib_at_watch_init(&user.watch, &at_client, changed);
	control_start();
	return 0;
}

static void __exit user_exit(void)
{
	control_stop();
	destroy();
}

module_init(user_init);
module_exit(user_exit);

MODULE_DESCRIPTION("An rdma_cm user with a scripted handler, for tests");
MODULE_LICENSE("GPL");

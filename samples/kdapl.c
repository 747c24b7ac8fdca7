// SPDX-License-Identifier: GPL-2.0
/*
 * Connection set-up in the style of kDAPL: the request holds no address, and
 * both sides ask ATS. This is not kDAPL, and carries no data.
 *
 *   listen
 *   connect IP
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt
#define SERVICE_ID 0x1002000000000002ULL

#include "connection.h"

static int connect_by_ats(struct command *cmd)
{
	struct ib_at_addr_args args = { .net = cmd->net, .method = IB_AT_METHOD_ATS };
	struct ib_cm_req_param req = {};
	struct ib_at_route route;

	return parse_ip(cmd, cmd->argv[1], NULL, &args.dst) ?:
	       await(cmd, ib_at_resolve_path(&cmd->req, &args, NULL, &route)) ?:
	       connect_route(cmd, &route, &req);
}

/* ATS cannot tell which of its addresses the peer used, so ask for the main one alone. */
static int identify(struct conn *conn, struct net *net, const struct ib_cm_event *event)
{
	struct ib_at_peer_args args;

	conn->names = (struct ib_at_addrs){ .addrs = &conn->peer, .max = 1 };
	return ib_at_peer_from_cm(&args, net, event) ?:
	       ib_at_reverse(&conn->req, &args.conn, &conn->names);
}

static void identified(struct ib_at_req *req, int status)
{
	struct conn *conn = container_of(req, struct conn, req);

	if (status)
		ib_at_format_error(&req->error, conn->verdict, VERDICT_SIZE);
	else
		snprintf(conn->verdict, VERDICT_SIZE, "ATS names the caller %pISc", &conn->peer);
	answer(conn, status);
}

static int run_command(struct command *cmd)
{
	if (cmd->argc == 1 && !strcmp(cmd->argv[0], "listen"))
		return listen_on_local(cmd);
	if (cmd->argc == 2 && !strcmp(cmd->argv[0], "connect"))
		return connect_by_ats(cmd);
	return say(cmd, -EINVAL, "usage: listen | connect IP");
}

module_init(sample_init);
module_exit(sample_exit);

MODULE_DESCRIPTION("ib_at sample: connection set-up in the style of kDAPL");
MODULE_LICENSE("GPL");

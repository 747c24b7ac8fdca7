// SPDX-License-Identifier: GPL-2.0
/*
 * Connection set-up in the style of SDP: the request says who is connecting,
 * and the listener checks that. This is not SDP, and carries no data.
 *
 *   listen
 *   connect IP [CLAIM [ALTERNATE]]
 *
 * CLAIM replaces the true source address in the Hello. ALTERNATE is a local
 * address on another port, from which to offer an alternate path.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt
#define SERVICE_ID 0x1002000000000001ULL

#include "connection.h"

struct hello {
	u8 base_header[16];
	u8 version;
	u8 ip_version;
	u8 unused[14];
	struct in6_addr src;
	struct in6_addr dst;
};

static void put_ip(struct in6_addr *field, const union ib_at_sockaddr *addr)
{
	if (addr->sa.sa_family == AF_INET)
		field->s6_addr32[3] = addr->sin.sin_addr.s_addr;
	else
		*field = addr->sin6.sin6_addr;
}

static int resolve(struct command *cmd, const struct ib_at_addr_args *args,
		   struct ib_at_route *route)
{
	const struct ib_at_path_opts opts = {
		.flags = IB_AT_HAS_SERVICE_ID,
		.service_id = cpu_to_be64(SERVICE_ID),
	};

	return await(cmd, ib_at_resolve_path(&cmd->req, args, &opts, route));
}

static int connect_with_hello(struct command *cmd)
{
	struct hello hello = { .version = 0x22 };
	struct ib_cm_req_param req = { .private_data = &hello, .private_data_len = sizeof(hello) };
	struct ib_at_addr_args args = { .net = cmd->net };
	struct ib_at_route route, alternate;
	union ib_at_sockaddr claim;
	int ret;

	ret = parse_ip(cmd, cmd->argv[1], NULL, &args.dst) ?: resolve(cmd, &args, &route);
	if (ret)
		return ret;

	claim = route.addr.src;
	if (cmd->argc > 2)
		ret = parse_ip(cmd, cmd->argv[2], NULL, &claim);
	if (!ret && cmd->argc > 3) {
		ret = parse_ip(cmd, cmd->argv[3], NULL, &args.src) ?:
		      resolve(cmd, &args, &alternate);
		req.alternate_path = &alternate.path;
	}
	if (ret)
		return ret;
	if (claim.sa.sa_family != route.addr.dst.sa.sa_family)
		return say(cmd, -EAFNOSUPPORT, "a Hello has two addresses of one family");

	hello.ip_version = claim.sa.sa_family == AF_INET ? 0x40 : 0x60;
	put_ip(&hello.src, &claim);
	put_ip(&hello.dst, &route.addr.dst);
	return connect_route(cmd, &route, &req);
}

static int identify(struct conn *conn, struct net *net, const struct ib_cm_event *event)
{
	struct ib_at_peer_args args;
	int ret;

	ret = ib_at_peer_from_cm(&args, net, event) ?:
	      ib_at_parse_sdp_hello(event->private_data, IB_CM_REQ_PRIVATE_DATA_SIZE, &args.src,
				    &args.dst);
	if (ret)
		return ret;
	conn->peer = args.src;
	return ib_at_verify_peer(&conn->req, &args, &conn->found);
}

/* This listener refuses the unknown as well as the false. */
static void identified(struct ib_at_req *req, int status)
{
	struct conn *conn = container_of(req, struct conn, req);
	char why[IB_AT_ERROR_TEXT_SIZE];

	if (!status)
		snprintf(conn->verdict, VERDICT_SIZE, "%pISc is verified", &conn->peer);
	else if (!req->error.reason)
		strscpy(conn->verdict, "malformed Hello", VERDICT_SIZE);
	else
		scnprintf(conn->verdict, VERDICT_SIZE, "%pISc is %s: %s", &conn->peer,
			  status == -EACCES ? "refused" : "unknown",
			  ib_at_format_error(&req->error, why, sizeof(why)));
	answer(conn, status);
}

static int run_command(struct command *cmd)
{
	if (cmd->argc == 1 && !strcmp(cmd->argv[0], "listen"))
		return listen_on_local(cmd);
	if (cmd->argc >= 2 && cmd->argc <= 4 && !strcmp(cmd->argv[0], "connect"))
		return connect_with_hello(cmd);
	return say(cmd, -EINVAL, "usage: listen | connect IP [CLAIM [ALTERNATE]]");
}

module_init(sample_init);
module_exit(sample_exit);

MODULE_DESCRIPTION("ib_at sample: connection set-up in the style of SDP");
MODULE_LICENSE("GPL");

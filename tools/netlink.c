// SPDX-License-Identifier: GPL-2.0
/* Netlink requests, one at a time, and the socket to ib_at, opened on first use. */

#include <errno.h>
#include <linux/genetlink.h>
#include <netinet/in.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attr.h"
#include "defs.h"
#include "fatal.h"
#include "ib_at_netlink.h"
#include "netlink.h"
#include "words.h"

/* A target is a nest of at most two addresses and one number. */
#define TARGET_SIZE	(MNL_ATTR_HDRLEN * 4 + 2 * sizeof(struct in6_addr) + sizeof(uint32_t))
#define REQUEST_SIZE	(IB_AT_MAX_TARGETS * TARGET_SIZE + 1024)
#define REPLY_SIZE	65536

bool may_load_module;

static struct mnl_socket *sock;
static uint16_t family;
static uint32_t version, monitor_group, events_group;
/* The kernel's words for the last error, if it gave any. */
static char explanation[256];

static struct nlmsghdr *message_new(uint16_t type, uint8_t cmd, uint16_t flags)
{
	static uint32_t buffer[REQUEST_SIZE / sizeof(uint32_t)];
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, GENL_HDRLEN);

	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	header->cmd = cmd;
	header->version = IB_AT_FAMILY_VERSION;
	return message;
}

/* Both an acknowledgment and the end of a dump begin with an error number. */
static int read_ending(const struct nlmsghdr *message)
{
	size_t size = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *text = NULL;

	if (message->nlmsg_flags & NLM_F_ACK_TLVS)
		text = find_attr(message, size, NLMSGERR_ATTR_MSG);
	snprintf(explanation, sizeof(explanation), "%s", text ? mnl_attr_get_str(text) : "");
	return *(int *)mnl_nlmsg_get_payload(message);
}

/*
 * One datagram. Returns 1 if more will follow, 0 at the end, or a negative errno.
 *
 * mnl_cb_run2() does not fit here. If an address or interface changes during a
 * dump, it fails with EINTR and drops the rest, and so would fail the command.
 */
static int receive(struct mnl_socket *from, reply_fn each, void *context)
{
	static uint32_t buffer[REPLY_SIZE / sizeof(uint32_t)];
	int left = mnl_socket_recvfrom(from, buffer, sizeof(buffer));
	const struct nlmsghdr *message = (struct nlmsghdr *)buffer;

	if (left < 0)
		return errno == EINTR ? 1 : -errno;
	for (; mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left)) {
		if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
			return read_ending(message);
		if (message->nlmsg_type != NLMSG_NOOP)
			each(message, context);
	}
	return 1;
}

/* Returns 0 or a negative errno. */
int netlink_ask(struct mnl_socket *to, const struct nlmsghdr *request, reply_fn each, void *context)
{
	int ret;

	explanation[0] = '\0';
	if (mnl_socket_sendto(to, request, request->nlmsg_len) < 0)
		return -errno;
	do {
		ret = receive(to, each, context);
	} while (ret > 0);
	return ret;
}

int request_try(const struct nlmsghdr *request, reply_fn each, void *context)
{
	return netlink_ask(sock, request, each, context);
}

void request_failed(int error)
{
	if (explanation[0])
		die(-error, "system", "%s", explanation);
	if (error == -EPERM)
		die(EPERM, "not-permitted", "not permitted without CAP_NET_ADMIN");
	die(-error, "system", "netlink: %s", strerror(-error));
}

void request_run(const struct nlmsghdr *request, reply_fn each, void *context)
{
	int ret = request_try(request, each, context);

	if (ret)
		request_failed(ret);
}

static void read_group(const struct nlattr *group)
{
	const struct nlattr *attr;
	const char *name = NULL;
	uint32_t id = 0;

	mnl_attr_for_each_nested(attr, group) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_ID)
			id = mnl_attr_get_u32(attr);
		else if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_NAME)
			name = mnl_attr_get_str(attr);
	}
	if (is_word(name, IB_AT_MCGRP_MONITOR))
		monitor_group = id;
	if (is_word(name, IB_AT_MCGRP_EVENTS))
		events_group = id;
}

static void read_family(const struct nlmsghdr *reply, void *id)
{
	const struct nlattr *groups = reply_attr(reply, CTRL_ATTR_MCAST_GROUPS), *group;

	*(uint16_t *)id = mnl_attr_get_u16(reply_attr(reply, CTRL_ATTR_FAMILY_ID));
	version = mnl_attr_get_u32(reply_attr(reply, CTRL_ATTR_VERSION));
	if (groups)
		mnl_attr_for_each_nested(group, groups)
			read_group(group);
}

struct mnl_socket *netlink_open(int bus)
{
	struct mnl_socket *opened = mnl_socket_open(bus);
	int on = 1;

	if (!opened || mnl_socket_bind(opened, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(opened, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(opened, NETLINK_EXT_ACK, &on, sizeof(on)))
		die(errno, "system", "cannot open a netlink socket: %s", strerror(errno));
	return opened;
}

static void find_family(void)
{
	struct nlmsghdr *request = message_new(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	int ret;

	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, IB_AT_FAMILY_NAME);
	ret = request_try(request, read_family, &family);
	if (ret && ret != -ENOENT)
		request_failed(ret);
}

/* With -b, modprobe obeys an administrator's blacklist. The caller words a failure. */
static void load_module(void)
{
	static const char * const argv[] = { "/sbin/modprobe", "-bq", "ib_at", NULL };
	pid_t child;

	if (!posix_spawn(&child, argv[0], NULL, NULL, (char * const *)argv, environ))
		waitpid(child, NULL, 0);
}

static bool has_family(void)
{
	if (sock)
		return family;
	sock = netlink_open(NETLINK_GENERIC);
	find_family();
	if (!family && may_load_module && !geteuid()) {
		load_module();
		find_family();
	}
	return family;
}

/* An upgrade of the packages leaves the old module running. */
bool module_is_too_old(void)
{
	return has_family() && version < IB_AT_FAMILY_VERSION;
}

bool module_loaded(void)
{
	if (module_is_too_old())
		die(EOPNOTSUPP, "module-too-old",
		    "the loaded ib_at is older than ibat; reload it with \"%s\"",
		    "modprobe -r ib_at && modprobe ib_at");
	return family;
}

static void connect_once(void)
{
	if (!module_loaded())
		die(ENOENT, "module-missing",
		    "the ib_at module is not loaded; root can load it with \"modprobe ib_at\"");
}

/* @flags is NLM_F_DUMP or NLM_F_ACK. There is room for IB_AT_MAX_TARGETS. */
struct nlmsghdr *request_new(uint8_t cmd, uint16_t flags)
{
	connect_once();
	return message_new(family, cmd, flags);
}

void request_dump(uint8_t cmd, reply_fn each, void *context)
{
	request_run(request_new(cmd, NLM_F_DUMP), each, context);
}

static void join(uint32_t group)
{
	if (mnl_socket_setsockopt(sock, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)))
		request_failed(-errno);
}

/* The controller's own group, whose number is fixed, tells when the module goes. */
void events_subscribe(bool addresses, bool others)
{
	connect_once();
	join(GENL_ID_CTRL);
	if (addresses)
		join(monitor_group);
	if (others)
		join(events_group);
}

struct listener {
	reply_fn each;
	void *context;
	bool unloaded;
};

static void read_event(const struct nlmsghdr *event, void *context)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(event);
	struct listener *listener = context;

	if (event->nlmsg_type == family)
		listener->each(event, listener->context);
	else if (header->cmd == CTRL_CMD_DELFAMILY &&
		 mnl_attr_get_u16(reply_attr(event, CTRL_ATTR_FAMILY_ID)) == family)
		listener->unloaded = true;
}

/*
 * Returns 0 once @stop_fd is readable, -ENOBUFS if events were lost, -ENOENT if
 * the module was unloaded, or another negative errno.
 */
int events_read(int stop_fd, reply_fn each, void *context)
{
	struct pollfd fds[] = { { mnl_socket_get_fd(sock), POLLIN, 0 }, { stop_fd, POLLIN, 0 } };
	struct listener listener = { each, context, false };

	while (!listener.unloaded) {
		int ret;

		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			return -errno;
		if (!fds[0].revents)
			return 0;
		ret = receive(sock, read_event, &listener);
		if (ret < 0)
			return ret;
	}
	return -ENOENT;
}

struct nlmsghdr *rtnl_new(uint16_t type, uint16_t flags, size_t header_size)
{
	static uint32_t buffer[64];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_nlmsg_put_extra_header(request, header_size);
	return request;
}

int rtnl_ask(const struct nlmsghdr *request, reply_fn each, void *context)
{
	static struct mnl_socket *sock;

	if (!sock)
		sock = netlink_open(NETLINK_ROUTE);
	return netlink_ask(sock, request, each, context);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Sends ib_at the netlink messages that ibat never would. ATTRIBUTES is hex.
 *
 *   raw_netlink ask do|dump COMMAND ATTRIBUTES [COPIES]
 *	prints the errno, the number of replies, and the kernel's words
 *   raw_netlink leave dump COMMAND ATTRIBUTES
 *	sends, reads once, and exits
 *   raw_netlink mutate do|dump COMMAND ATTRIBUTES COUNT
 *	sends COUNT seeded mutants; prints how many were taken and refused
 *   raw_netlink listen
 *	is in the local service's group, as ibacm would be, until its input ends
 */

#include <err.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../uapi/ib_at_netlink.h"

struct outcome {
	int error;
	unsigned int replies;
	const char *words;
};

static struct mnl_socket *sock;
static __u32 request_buffer[32768], reply_buffer[16384];

static const struct nlattr *find_attr(const struct nlmsghdr *message, size_t offset, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, offset)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

static struct nlmsghdr *request_new(int family, int flags, int command)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(request_buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, GENL_HDRLEN);

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	header->cmd = command;
	return request;
}

static void append_hex(struct nlmsghdr *request, const char *hex)
{
	unsigned char byte;

	for (; sscanf(hex, "%2hhx", &byte) == 1; hex += 2) {
		if (request->nlmsg_len == sizeof(request_buffer))
			errx(2, "too many attributes");
		((unsigned char *)request)[request->nlmsg_len++] = byte;
	}
}

static void send_request(const struct nlmsghdr *request)
{
	if (mnl_socket_sendto(sock, request, request->nlmsg_len) < 0)
		err(1, "send");
}

static int receive(void)
{
	int len = mnl_socket_recvfrom(sock, reply_buffer, sizeof(reply_buffer));

	if (len < 0)
		err(1, "receive");
	return len;
}

static struct outcome ask(const struct nlmsghdr *request)
{
	struct outcome outcome = { .words = "" };
	const struct nlmsghdr *reply = NULL;
	const struct nlattr *words;
	int left = 0;

	send_request(request);
	for (;; reply = mnl_nlmsg_next(reply, &left)) {
		if (left <= 0) {
			left = receive();
			reply = (struct nlmsghdr *)reply_buffer;
		}
		if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
			break;
		outcome.replies += reply->nlmsg_type != NLMSG_NOOP;
	}

	outcome.error = -*(int *)mnl_nlmsg_get_payload(reply);
	words = find_attr(reply, reply->nlmsg_type == NLMSG_DONE ? sizeof(int) :
			  sizeof(struct nlmsgerr), NLMSGERR_ATTR_MSG);
	if (words)
		outcome.words = mnl_attr_get_str(words);
	return outcome;
}

static int find_family(void)
{
	struct nlmsghdr *request = request_new(GENL_ID_CTRL, 0, CTRL_CMD_GETFAMILY);
	const struct nlmsghdr *reply = (struct nlmsghdr *)reply_buffer;

	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, IB_AT_FAMILY_NAME);
	send_request(request);
	receive();
	if (reply->nlmsg_type != GENL_ID_CTRL)
		errx(1, "ib_at is not loaded");
	return mnl_attr_get_u16(find_attr(reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID));
}

/* Small steps keep lengths and types near valid ones, where the checks are. */
static void mutate(struct nlmsghdr *request)
{
	unsigned char *attrs = mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN);
	size_t len = mnl_nlmsg_get_payload_len(request) - GENL_HDRLEN;
	int changes = 1 + random() % 3;

	while (changes--)
		attrs[random() % len] += random() % 2 ? random() % 9 - 4 : random();
	if (!(random() % 8))
		request->nlmsg_len -= random() % len;
}

int main(int argc, char **argv)
{
	unsigned int count = argc > 5 ? atoi(argv[5]) : 1, refused = 0, i;
	int on = 1, family, flags, command;
	struct nlmsghdr *request;
	struct outcome outcome;

	if (argc == 2 && !strcmp(argv[1], "listen")) {
		sock = mnl_socket_open(NETLINK_RDMA);
		if (!sock || mnl_socket_bind(sock, 1 << (RDMA_NL_GROUP_LS - 1), MNL_SOCKET_AUTOPID))
			err(1, "socket");
		return getchar() != EOF;
	}
	if (argc < 5)
		errx(2, "usage: raw_netlink ask|leave|mutate do|dump COMMAND ATTRIBUTES [NUMBER]");
	sock = mnl_socket_open(NETLINK_GENERIC);
	if (!sock || mnl_socket_setsockopt(sock, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(sock, NETLINK_EXT_ACK, &on, sizeof(on)))
		err(1, "socket");
	family = find_family();
	flags = strcmp(argv[2], "dump") ? NLM_F_ACK : NLM_F_DUMP;
	command = atoi(argv[3]);

	if (!strcmp(argv[1], "mutate")) {
		for (i = 0; i < count; i++) {
			request = request_new(family, flags, command);
			append_hex(request, argv[4]);
			mutate(request);
			/* The last timeout counts, and keeps a mutant from waiting. */
			request->nlmsg_len = MNL_ALIGN(request->nlmsg_len);
			if (flags == NLM_F_DUMP)
				mnl_attr_put_u32(request, IB_AT_A_TIMEOUT_MS, 1);
			refused += !!ask(request).error;
		}
		printf("%u %u\n", count - refused, refused);
		return 0;
	}

	request = request_new(family, flags, command);
	for (i = 0; i < count; i++)
		append_hex(request, argv[4]);
	if (!strcmp(argv[1], "leave")) {
		send_request(request);
		receive();
		return 0;
	}
	outcome = ask(request);
	printf("%d %u %s\n", outcome.error, outcome.replies, outcome.words);
	return 0;
}

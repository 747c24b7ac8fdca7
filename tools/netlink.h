/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_NETLINK_H
#define IBAT_NETLINK_H

#include <libmnl/libmnl.h>
#include <stdbool.h>
#include <stdint.h>

#include "defs.h"

typedef void (*reply_fn)(const struct nlmsghdr *reply, void *context);

/* Whether the command loads a missing module, if root runs it. */
extern bool may_load_module;

struct mnl_socket *netlink_open(int bus);
int netlink_ask(struct mnl_socket *to, const struct nlmsghdr *request, reply_fn each,
		void *context);
struct nlmsghdr *rtnl_new(uint16_t type, uint16_t flags, size_t header_size);
int rtnl_ask(const struct nlmsghdr *request, reply_fn each, void *context);
bool module_is_too_old(void);
bool module_loaded(void);
struct nlmsghdr *request_new(uint8_t cmd, uint16_t flags);
int request_try(const struct nlmsghdr *request, reply_fn each, void *context);
void request_run(const struct nlmsghdr *request, reply_fn each, void *context);
void request_dump(uint8_t cmd, reply_fn each, void *context);
ATTRIBUTE(noreturn) void request_failed(int error);
void events_subscribe(bool addresses, bool others);
int events_read(int stop_fd, reply_fn each, void *context);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_NETLINK_SERVICE_H
#define IB_AT_NETLINK_SERVICE_H

#include <linux/netlink.h>

int ib_at_service_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_NETLINK_PORT_STATS_H
#define IB_AT_NETLINK_PORT_STATS_H

#include <linux/netlink.h>

int ib_at_port_stats_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif

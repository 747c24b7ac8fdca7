/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_NETLINK_LOOKUP_H
#define IB_AT_NETLINK_LOOKUP_H

#include <linux/netlink.h>

int ib_at_lookup_dump(struct sk_buff *skb, struct netlink_callback *cb);
int ib_at_lookup_stop(struct netlink_callback *cb);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_NETLINK_FAMILY_H
#define IB_AT_NETLINK_FAMILY_H

#include "uapi/ib_at_netlink.h"

int ib_at_netlink_init(void);
void ib_at_netlink_exit(void);

#endif

// SPDX-License-Identifier: GPL-2.0
#include <net/route.h>

int probe = offsetof(struct rtable, rt_gw_family);

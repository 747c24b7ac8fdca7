// SPDX-License-Identifier: GPL-2.0
#include <net/net_namespace.h>

/* As an atomic64_t, it is zero until BPF has asked for it. */
static_assert(__same_type(init_net.net_cookie, u64));

// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Documentation/architecture.md has the layers and the lock order. */

#include <linux/module.h>

#include "core/workqueues.h"
#include "host/ib_arp.h"
#include "host/neighbours.h"
#include "local_service/tally.h"
#include "module/memory_events.h"
#include "module/netdev_events.h"
#include "module/netns_events.h"
#include "module/param_events.h"
#include "module/port_events.h"
#include "module/reboot_events.h"
#include "netlink/family.h"
#include "netlink/multicast.h"
#include "resolve/repair.h"

/* Each part may use those before it. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ ib_at_workqueues_init, ib_at_workqueues_exit },
	{ ib_at_timers_init, ib_at_timers_exit },
	{ ib_at_requests_init, ib_at_requests_exit },
	{ ib_at_neighbours_init, ib_at_neighbours_exit },
	{ ib_at_arp_init, ib_at_arp_exit },
	{ ib_at_repair_init, ib_at_repair_exit },
	{ ib_at_netdev_events_init, ib_at_netdev_events_exit },
	{ ib_at_netns_events_init, ib_at_netns_events_exit },
	{ ib_at_reboot_events_init, ib_at_reboot_events_exit },
	{ ib_at_port_events_init, ib_at_port_events_exit },
	{ ib_at_memory_events_init, ib_at_memory_events_exit },
	{ ib_at_tally_init, ib_at_tally_exit },
	{ ib_at_multicast_init, ib_at_multicast_exit },
	{ ib_at_netlink_init, ib_at_netlink_exit },
	{ ib_at_param_events_init, ib_at_param_events_exit },
};

static void unwind(unsigned int count)
{
	while (count--)
		parts[count].exit();
}

static int __init ib_at_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		int ret = parts[i].init();

		if (ret) {
			unwind(i);
			return ret;
		}
	}
	return 0;
}

static void __exit ib_at_exit(void)
{
	unwind(ARRAY_SIZE(parts));
}

module_init(ib_at_init);
module_exit(ib_at_exit);

MODULE_DESCRIPTION("InfiniBand address translation");
MODULE_LICENSE("GPL");
MODULE_VERSION(IB_AT_VERSION);

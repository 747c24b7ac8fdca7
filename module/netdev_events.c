// SPDX-License-Identifier: GPL-2.0
/* Passes on what happens to interfaces and their addresses. */

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "ats/publish.h"
#include "core/request.h"
#include "module/netdev_events.h"

static void local_addrs_changed(void)
{
	ib_at_publishers_each(ib_at_publisher_update);
}

/* This can run under devices_rwsem or in atomic context, so it only queues. */
static int interface_changed(const struct net_device *dev)
{
	if (dev->type == ARPHRD_INFINIBAND) {
		ib_at_requests_wake(dev_net(dev));
		ib_at_local_rescan(false);
	}
	return NOTIFY_DONE;
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	switch (event) {
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEADDR:
	case NETDEV_CHANGEUPPER:
	case NETDEV_BONDING_FAILOVER:
	case NETDEV_PRE_TYPE_CHANGE:
	case NETDEV_UNREGISTER:
		return interface_changed(netdev_notifier_info_to_dev(info));
	default:
		return NOTIFY_DONE;
	}
}

/* A new address changes nothing for a request that is waiting. */
static int address_changed(const struct net_device *dev, unsigned long event)
{
	if (event != NETDEV_UP)
		return interface_changed(dev);
	if (dev->type == ARPHRD_INFINIBAND)
		ib_at_local_rescan(false);
	return NOTIFY_DONE;
}

static int ipv4_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return address_changed(((struct in_ifaddr *)ifa)->ifa_dev->dev, event);
}

static int ipv6_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return address_changed(((struct inet6_ifaddr *)ifa)->idev->dev, event);
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };
static struct notifier_block ipv4_notifier = { .notifier_call = ipv4_event };
static struct notifier_block ipv6_notifier = { .notifier_call = ipv6_event };

int ib_at_netdev_events_init(void)
{
	int ret;

	ib_at_local_init(local_addrs_changed);
	ret = register_netdevice_notifier(&netdev_notifier);
	if (ret) {
		ib_at_local_exit();
		return ret;
	}
	/* These fail only for a notifier that is registered already. */
	register_inetaddr_notifier(&ipv4_notifier);
	register_inet6addr_notifier(&ipv6_notifier);
	return 0;
}

void ib_at_netdev_events_exit(void)
{
	unregister_inet6addr_notifier(&ipv6_notifier);
	unregister_inetaddr_notifier(&ipv4_notifier);
	unregister_netdevice_notifier(&netdev_notifier);
	ib_at_local_exit();
}

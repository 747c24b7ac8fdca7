// SPDX-License-Identifier: GPL-2.0
/* Passes on what happens to interfaces and their addresses. */

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "ats/publish.h"
#include "core/ip.h"
#include "core/request.h"
#include "module/netdev_events.h"

static void local_addrs_changed(const struct ib_at_endpoint *local)
{
	struct ib_at_port *port;

	rcu_read_lock();
	ib_at_for_each_port(port)
		if (!port->omni_path &&
		    (!local || port == ib_at_port_by_number(local->ibdev_index, local->port)))
			ib_at_publisher_update(port->publisher);
	rcu_read_unlock();
}

/* This can run under devices_rwsem or in atomic context, so it only queues. */
static int changed(const struct net_device *dev, const struct in6_addr *ip, bool wakes)
{
	if (dev->type != ARPHRD_INFINIBAND)
		return NOTIFY_DONE;
	if (wakes)
		ib_at_requests_wake(dev_net(dev));
	ib_at_local_hint(dev, ip);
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
		return changed(netdev_notifier_info_to_dev(info), NULL, true);
	default:
		return NOTIFY_DONE;
	}
}

/* A new address changes nothing for a request that is waiting. */
static int ipv4_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct in_ifaddr *ifa = data;
	struct in6_addr ip;

	ipv6_addr_set_v4mapped(ifa->ifa_local, &ip);
	return changed(ifa->ifa_dev->dev, &ip, event != NETDEV_UP);
}

static int ipv6_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct inet6_ifaddr *ifa = data;

	return changed(ifa->idev->dev, &ifa->addr, event != NETDEV_UP);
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

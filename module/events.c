// SPDX-License-Identifier: GPL-2.0
/* Passes on what happens to ports, interfaces, namespaces and parameters, to the layers. */

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <linux/reboot.h>
#include <net/addrconf.h>

#include "ats/ib_ats.h"
#include "ats/publish.h"
#include "core/params.h"
#include "host/ib_arp.h"
#include "local_service/service.h"
#include "module/events.h"
#include "resolve/invalidate.h"
#include "sa/ib_sa_path.h"

/* For work that may wait long, and that no request depends on. */
static struct workqueue_struct *upkeep_wq;

static void each_publisher(void (*action)(struct ib_at_publisher *publisher))
{
	struct ib_at_port *port;

	mutex_lock(&ib_at_ports_mutex);
	list_for_each_entry(port, &ib_at_ports, node)
		if (!port->omni_path)
			action(port->publisher);
	mutex_unlock(&ib_at_ports_mutex);
}

static int port_attach(struct ib_at_port *port)
{
	port->sa = ib_at_sa_create(port);
	if (IS_ERR(port->sa))
		return PTR_ERR(port->sa);
	port->publisher = ib_at_publisher_create(port, upkeep_wq);
	if (!port->publisher) {
		ib_at_sa_destroy(port->sa);
		return -ENOMEM;
	}
	return 0;
}

static void port_changing(struct ib_at_port *port)
{
	ib_at_sa_pause(port->sa);
}

static void port_forget(struct ib_at_port *port)
{
	struct ib_at_cache_filter filter = { .port = port->id };

	ib_at_queries_restart(port);
	ib_at_requests_wake(NULL);
	ib_at_cache_drop(&ib_at_path_cache, &filter);
	ib_at_cache_drop(&ib_at_ats_cache, &filter);
	ib_at_local_rescan(true);
}

static bool port_changed(struct ib_at_port *port, const struct ib_at_port_state *state)
{
	if (state->gens.valid_from == state->gens.latest)
		port_forget(port);
	ib_at_publisher_resync(port->publisher);
	return ib_at_sa_resume(port->sa, state);
}

static void port_leaving(struct ib_at_port *port)
{
	ib_at_publisher_leave(port->publisher);
}

static void port_detach(struct ib_at_port *port)
{
	port_forget(port);
	ib_at_publisher_flush(port->publisher);
	ib_at_sa_pause(port->sa);
	ib_at_sa_destroy(port->sa);
	ib_at_publisher_destroy(port->publisher);
}

static const struct ib_at_port_ops port_ops = {
	.attach = port_attach,
	.changing = port_changing,
	.changed = port_changed,
	.leaving = port_leaving,
	.detach = port_detach,
};

static void local_addrs_changed(void)
{
	each_publisher(ib_at_publisher_update);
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

/* All ports wait for a dead SA together. */
static int withdraw_all(struct notifier_block *block, unsigned long event, void *data)
{
	each_publisher(ib_at_publisher_leave);
	each_publisher(ib_at_publisher_flush);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };
static struct notifier_block ipv4_notifier = { .notifier_call = ipv4_event };
static struct notifier_block ipv6_notifier = { .notifier_call = ipv6_event };
static struct notifier_block reboot_notifier = { .notifier_call = withdraw_all };

/* Before any part of the namespace is taken down. Unloading calls it for the living too. */
static void net_pre_exit(struct net *net)
{
	ib_at_requests_end(net);
	ib_at_local_net_exit(net);
	ib_at_invalidate(&(struct ib_at_cache_filter){ .net = ib_at_net_key(net) });
}

static struct pernet_operations net_ops = { .pre_exit = net_pre_exit };

int ib_at_param_changed(const unsigned int *param)
{
	struct ib_at_port *port;

	if (param == &ib_at_params.local_service) {
		if (*param)
			return ib_at_service_start();
		ib_at_service_stop();
	} else if (param == &ib_at_params.path_cache_max) {
		ib_at_cache_shrink(&ib_at_path_cache, *param);
	} else if (param == &ib_at_params.ats_publish || param == &ib_at_params.ats_lease_s) {
		each_publisher(ib_at_publisher_resync);
	} else if (param == &ib_at_params.sa_window) {
		rcu_read_lock();
		ib_at_for_each_port(port)
			if (!port->omni_path)
				ib_at_sa_window_changed(port->sa);
		rcu_read_unlock();
	}
	return 0;
}

static int notifiers_register(void)
{
	int ret;

	ret = register_pernet_subsys(&net_ops);
	if (ret)
		return ret;
	ret = register_netdevice_notifier(&netdev_notifier);
	if (ret) {
		unregister_pernet_subsys(&net_ops);
		return ret;
	}
	/* These fail only for a notifier that is registered already. */
	register_inetaddr_notifier(&ipv4_notifier);
	register_inet6addr_notifier(&ipv6_notifier);
	register_reboot_notifier(&reboot_notifier);
	ib_at_arp_init();
	return 0;
}

static void notifiers_unregister(void)
{
	ib_at_arp_exit();
	unregister_reboot_notifier(&reboot_notifier);
	unregister_inet6addr_notifier(&ipv6_notifier);
	unregister_inetaddr_notifier(&ipv4_notifier);
	unregister_netdevice_notifier(&netdev_notifier);
	unregister_pernet_subsys(&net_ops);
}

int ib_at_events_init(void)
{
	int ret;

	upkeep_wq = alloc_workqueue("ib_at_upkeep", WQ_UNBOUND, 0);
	if (!upkeep_wq)
		return -ENOMEM;
	ib_at_local_init(upkeep_wq, local_addrs_changed);
	ret = notifiers_register();
	if (ret)
		goto local;
	ret = ib_at_ports_init(&port_ops);
	if (!ret)
		return 0;

	notifiers_unregister();
local:
	ib_at_local_exit();
	destroy_workqueue(upkeep_wq);
	return ret;
}

void ib_at_events_exit(void)
{
	each_publisher(ib_at_publisher_leave);
	ib_at_ports_exit();
	notifiers_unregister();
	ib_at_local_exit();
	destroy_workqueue(upkeep_wq);
}

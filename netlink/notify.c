// SPDX-License-Identifier: GPL-2.0
/* Notifications: local addresses to one group, and all other events to another. */

#include "core/events.h"
#include "host/port.h"
#include "netlink/attrs.h"
#include "netlink/multicast.h"
#include "netlink/notify.h"

/* The largest message, a changed path with both its records, is smaller. */
#define MESSAGE_SIZE 512

static struct sk_buff *message_new(u8 cmd, const char *event, gfp_t gfp)
{
	struct sk_buff *skb = genlmsg_new(MESSAGE_SIZE, gfp | __GFP_NOWARN);

	if (skb) {
		genlmsg_put(skb, 0, 0, ib_at_multicast_family, 0, cmd);
		nla_put_string(skb, IB_AT_A_EVENT, event);
	}
	return skb;
}

static void notify_address(struct ib_at_addr_notifier *notifier, enum ib_at_addr_event event,
			   const struct ib_at_local_addr *addr)
{
	static const char * const names[] = {
		[IB_AT_ADDR_ADDED] = "added",
		[IB_AT_ADDR_REMOVED] = "removed",
		[IB_AT_ADDR_MOVED] = "moved",
	};
	struct sk_buff *skb;

	if (!genl_has_listeners(ib_at_multicast_family, addr->net, IB_AT_GROUP_MONITOR))
		return;
	skb = message_new(IB_AT_CMD_LOCAL_NTF, names[event], GFP_KERNEL);
	if (skb) {
		ib_at_put_local(skb, addr);
		ib_at_put_u64(skb, IB_AT_A_TIME_MS, ib_at_wall_ms());
		nlmsg_end(skb, nlmsg_hdr(skb));
	}
	ib_at_multicast(skb, addr->net, IB_AT_GROUP_MONITOR, GFP_KERNEL);
}

static void put_port_event(struct sk_buff *skb, const struct ib_at_event *event)
{
	const struct ib_at_port_state *state = rcu_dereference(event->port->state);

	ib_at_put_u64(skb, IB_AT_A_TIME_MS, ib_at_wall_ms());
	nla_put_string(skb, IB_AT_A_IBDEV, event->port->device->name);
	nla_put_u32(skb, IB_AT_A_PORT, event->port->num);
	if (event->former) {
		nla_put_u16(skb, IB_AT_A_PKEY, be16_to_cpu(event->former->pkey));
		ib_at_put_gid(skb, IB_AT_A_DGID, &event->former->dgid);
		ib_at_put_path(skb, IB_AT_A_FORMER_PATH, event->former);
		ib_at_put_paths(skb, event->path, !!event->path);
	} else if (state->active) {
		nla_put_u16(skb, IB_AT_A_SLID, state->lid);
		nla_put_u16(skb, IB_AT_A_SM_LID, state->sm_lid);
	}
	if (event->finding)
		nla_put_string(skb, IB_AT_A_FINDING, event->finding);
	if (event->silence)
		ib_at_put_ms(skb, IB_AT_A_SILENCE_MS, event->silence);
}

/* Returns NULL without memory. */
static struct sk_buff *event_message(const struct ib_at_event *event)
{
	static const char * const names[] = {
		[IB_AT_EVENT_PORT_ADDED] = "port-added",
		[IB_AT_EVENT_PORT_REMOVED] = "port-removed",
		[IB_AT_EVENT_PORT_UP] = "port-up",
		[IB_AT_EVENT_PORT_DOWN] = "port-down",
		[IB_AT_EVENT_PORT_CHANGED] = "port-changed",
		[IB_AT_EVENT_SM_CHANGED] = "sm-changed",
		[IB_AT_EVENT_SA_SILENT] = "sa-silent",
		[IB_AT_EVENT_SA_BACK] = "sa-back",
		[IB_AT_EVENT_PATH_CHANGED] = "path-changed",
		[IB_AT_EVENT_PATH_LOST] = "path-lost",
		[IB_AT_EVENT_FAILURE] = "failure",
		[IB_AT_EVENT_AUDIT_FINDING] = "audit-finding",
	};
	struct sk_buff *skb = message_new(IB_AT_CMD_EVENT_NTF, names[event->type], GFP_ATOMIC);

	if (!skb)
		return NULL;
	if (event->failure)
		ib_at_put_failure(skb, event->failure);
	else
		put_port_event(skb, event);
	nlmsg_end(skb, nlmsg_hdr(skb));
	return skb;
}

/* The inode number of the one namespace that may hear of @event, or IB_AT_ALL_NAMESPACES. */
static u32 event_audience(const struct ib_at_event *event)
{
	const struct ib_device *device;

	if (event->net)
		return event->net;
	/* ib_core grants access to any namespace, even NULL, if and only if devices are shared. */
	device = event->port->device;
	if (rdma_dev_access_netns(device, NULL))
		return IB_AT_ALL_NAMESPACES;
	return read_pnet(&device->coredev.rdma_net)->ns.inum;
}

static void notify_event(const struct ib_at_event *event)
{
	/* Netlink counts the listeners of all namespaces together. */
	if (genl_has_listeners(ib_at_multicast_family, &init_net, IB_AT_GROUP_EVENTS))
		ib_at_multicast_event(event_message(event), event_audience(event));
}

static struct ib_at_addr_notifier address_notifier = { .notify = notify_address };

void ib_at_notify_start(struct genl_family *registered)
{
	ib_at_multicast_family = registered;
	ib_at_register_addr_notifier(&address_notifier);
	ib_at_events_connect(notify_event);
}

void ib_at_notify_stop(void)
{
	ib_at_events_connect(NULL);
	ib_at_multicast_flush();
	ib_at_unregister_addr_notifier(&address_notifier);
}

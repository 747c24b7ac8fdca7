// SPDX-License-Identifier: GPL-2.0
/*
 * InfiniBand ports, their events, GIDs and P_Keys.
 *
 * IPoIB does not say which port an interface is on, so we match the GID in its
 * address against copies of each port's tables, which readers use without a lock.
 */

#include <linux/if_arp.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <net/bonding.h>
#include <rdma/ib_cache.h>

#include "core/events.h"
#include "core/ip.h"
#include "core/workqueues.h"
#include "host/port.h"

/* Requests may be waiting for the port, so a read that failed is tried many times in their 2 s. */
#define REFRESH_RETRY (HZ / 10)
/* IPoIB takes a new port GUID at the next event, which the SM soon causes. */
#define IPOIB_FOLLOWS_WITHIN (2 * HZ)
/* As with jiffies, so that a fault at the wrap shows within a port's first events. */
#define FIRST_GENERATION (U32_MAX - 2)

#define SM_EVENTS (BIT(IB_EVENT_SM_CHANGE) | BIT(IB_EVENT_CLIENT_REREGISTER) | \
		   BIT(IB_EVENT_PORT_ACTIVE))

LIST_HEAD(ib_at_ports);
DEFINE_MUTEX(ib_at_ports_mutex);	/* guards changes to ib_at_ports */
static const struct ib_at_port_ops *port_ops;
static struct ib_client port_client;

/* A table may hold both memberships of a partition; the full one wins. */
const struct ib_at_pkey_entry *ib_at_port_find_pkey(const struct ib_at_port_state *state,
						    u16 pkey)
{
	const struct ib_at_pkey_entry *entry, *limited = NULL;

	for (entry = state->pkeys; entry < state->pkeys + state->pkey_count; entry++) {
		if (!ib_at_same_partition(entry->pkey, pkey))
			continue;
		if (entry->pkey & IB_AT_PKEY_FULL)
			return entry;
		limited = entry;
	}
	return limited;
}

/*
 * @local and @state are set also with IB_AT_PORT_DOWN and IB_AT_NO_PKEY.
 * Only the GUID is compared: IPoIB learns of a new subnet prefix after we do.
 */
static __always_inline enum ib_at_reason port_by_guid(const struct net *net, __be64 guid, u16 pkey,
						      struct ib_at_endpoint *local,
						      const struct ib_at_port_state **found)
{
	const struct ib_at_pkey_entry *member;
	const struct ib_at_port_state *state;
	const struct ib_at_gid_entry *entry;
	struct ib_at_port *port;

	ib_at_for_each_port(port) {
		state = rcu_dereference(port->state);
		for (entry = state->gids; entry < state->gids + state->gid_count; entry++)
			if (entry->gid.global.interface_id == guid)
				goto found;
	}
	return guid ? IB_AT_NO_PORT : IB_AT_NO_GUID;

found:
	if (port->omni_path)
		return IB_AT_NOT_INFINIBAND;
	if (!rdma_dev_access_netns(port->device, net))
		return IB_AT_PORT_HIDDEN;

	member = ib_at_port_find_pkey(state, pkey);
	*found = state;
	*local = (struct ib_at_endpoint){
		.gid = entry->gid,
		.ibdev_index = port->device->index,
		.port = port->num,
		.pkey = member ? member->pkey : pkey,
		.pkey_index = member ? member->index : 0,
		.gid_index = entry->index,
	};
	if (!state->active)
		return IB_AT_PORT_DOWN;
	return member ? IB_AT_OK : IB_AT_NO_PKEY;
}

/* The partition of an IPoIB interface is in its broadcast address. */
static u16 netdev_pkey(const struct net_device *dev)
{
	return dev->broadcast[8] << 8 | dev->broadcast[9];
}

static __be64 netdev_guid(const struct net_device *dev)
{
	__be64 guid;

	memcpy(&guid, dev->dev_addr + INFINIBAND_ALEN - sizeof(guid), sizeof(guid));
	return guid;
}

/*
 * A bond has its active slave's address. But it copies its first slave's broadcast
 * address, and keeps that if the P_Key changes.
 */
static noinline enum ib_at_reason port_by_bond(const struct net_device *bond, u16 pkey,
					       struct ib_at_endpoint *local,
					       const struct ib_at_port_state **state)
{
	const struct net_device *slave = bond_option_active_slave_get_rcu(netdev_priv(bond));

	return port_by_guid(dev_net(bond), netdev_guid(bond), pkey ?: netdev_pkey(slave ?: bond),
			    local, state);
}

/* A @pkey of 0 is the interface's own. */
enum ib_at_reason ib_at_port_by_netdev(const struct net_device *dev, u16 pkey,
				       struct ib_at_endpoint *local,
				       const struct ib_at_port_state **state)
{
	if (dev->type != ARPHRD_INFINIBAND)
		return IB_AT_NOT_INFINIBAND;
	if (unlikely(netif_is_bond_master(dev)))
		return port_by_bond(dev, pkey, local, state);
	return port_by_guid(dev_net(dev), netdev_guid(dev), pkey ?: netdev_pkey(dev), local, state);
}

enum ib_at_reason ib_at_port_by_gid(const struct net *net, const union ib_gid *gid, u16 pkey,
				    struct ib_at_endpoint *local,
				    const struct ib_at_port_state **state)
{
	enum ib_at_reason reason = port_by_guid(net, gid->global.interface_id, pkey, local, state);

	return !reason && !ib_at_gid_equal(&local->gid, gid) ? IB_AT_NO_PORT : reason;
}

static bool state_has_gid(const struct ib_at_port_state *state, const union ib_gid *gid)
{
	unsigned int i;

	for (i = 0; i < state->gid_count; i++)
		if (ib_at_gid_equal(&state->gids[i].gid, gid))
			return true;
	return false;
}

/*
 * After IB_AT_NO_PORT: is a port about to show @gid? No event reaches us for a new
 * alias GUID, so this looks in ib_core's table, and has the port read again. Under RCU.
 */
bool ib_at_port_expects_gid(const union ib_gid *gid)
{
	const struct ib_gid_attr *attr;
	struct ib_at_port *port;

	ib_at_for_each_port(port) {
		if (port->omni_path || state_has_gid(rcu_dereference(port->state), gid))
			continue;
		attr = rdma_find_gid_by_port(port->device, gid, IB_GID_TYPE_IB, port->num, NULL);
		if (IS_ERR(attr))
			continue;
		rdma_put_gid_attr(attr);
		queue_delayed_work(ib_at_port_wq, &port->refresh, 0);
		return true;
	}
	return false;
}

/* Likewise for an interface, which may also have learnt of a new GUID later than we did. */
bool ib_at_port_expects_netdev(const struct net_device *dev)
{
	const struct ib_at_hwaddr *hwaddr = (const void *)dev->dev_addr;
	const struct ib_at_port_state *state;
	struct ib_at_port *port;
	union ib_gid gid;

	memcpy(&gid, hwaddr->gid, sizeof(gid));
	ib_at_for_each_port(port) {
		state = rcu_dereference(port->state);
		if (state->former_guid == gid.global.interface_id &&
		    jiffies - state->guid_changed_at < IPOIB_FOLLOWS_WITHIN)
			return true;
	}
	return ib_at_port_expects_gid(&gid);
}

/* A @num of 0 finds any port of the device. */
struct ib_at_port *ib_at_port_by_number(u32 ibdev_index, u32 num)
{
	struct ib_at_port *port;

	ib_at_for_each_port(port)
		if (port->device->index == ibdev_index && (!num || port->num == num))
			return port;
	return NULL;
}

struct ib_device *ib_at_get_device(const struct net *net, u32 ibdev_index)
{
	struct ib_device *device = NULL;
	struct ib_at_port *port;

	rcu_read_lock();
	port = ib_at_port_by_number(ibdev_index, 0);
	if (port && rdma_dev_access_netns(port->device, net) && ib_device_try_get(port->device))
		device = port->device;
	rcu_read_unlock();
	return device;
}
EXPORT_SYMBOL_GPL(ib_at_get_device);

/*
 * On InfiniBand, ib_core updates its own table on IB_EVENT_GID_CHANGE but does
 * not pass the event on. So we compare whenever the SA has answered for a GID.
 */
bool ib_at_port_confirm_gid(struct ib_at_port *port, u16 index, const union ib_gid *gid)
{
	union ib_gid present;

	if (!rdma_query_gid(port->device, port->num, index, &present) &&
	    ib_at_gid_equal(&present, gid))
		return true;

	/* A port that can still be found has not yet stopped its refreshes. */
	rcu_read_lock();
	if (ib_at_port_by_number(port->device->index, port->num) == port)
		queue_delayed_work(ib_at_port_wq, &port->refresh, 0);
	rcu_read_unlock();
	return false;
}

/* Call @visit under RCU for each InfiniBand port. */
void ib_at_ports_each(void (*visit)(struct ib_at_port *port))
{
	struct ib_at_port *port;

	rcu_read_lock();
	ib_at_for_each_port(port)
		if (!port->omni_path)
			visit(port);
	rcu_read_unlock();
}

/* The host's value of an &enum ib_at_stat, with what its ports count for themselves. */
u64 ib_at_host_stat(unsigned int stat)
{
	u64 sum = ib_at_stat_read(stat);
	struct ib_at_port *port;

	if (stat >= IB_AT_PORT_STAT_COUNT)
		return sum;
	rcu_read_lock();
	ib_at_for_each_port(port)
		sum += atomic64_read(&port->stats.counters[stat]);
	rcu_read_unlock();
	return sum;
}

static struct ib_at_port_state *state_read(struct ib_at_port *port)
{
	struct ib_at_port_state *state;
	struct ib_port_attr attr;
	union ib_gid gid;
	u16 pkey;
	int i, ret;

	ret = ib_query_port(port->device, port->num, &attr);
	if (ret)
		return ERR_PTR(ret);
	state = kzalloc(struct_size(state, gids, attr.gid_tbl_len) +
			attr.pkey_tbl_len * sizeof(*state->pkeys), GFP_KERNEL);
	if (!state)
		return ERR_PTR(-ENOMEM);

	state->port = port;
	state->active = attr.state == IB_PORT_ACTIVE || attr.state == IB_PORT_ACTIVE_DEFER;
	state->lid = attr.lid;
	state->lmc = attr.lmc;
	state->sm_lid = attr.sm_lid;
	state->sm_sl = attr.sm_sl;
	state->pkeys = (void *)(state->gids + attr.gid_tbl_len);

	for (i = 0; i < attr.gid_tbl_len; i++) {
		if (rdma_query_gid(port->device, port->num, i, &gid) || !gid.global.interface_id)
			continue;
		state->gids[state->gid_count].gid = gid;
		state->gids[state->gid_count++].index = i;
	}
	for (i = 0; i < attr.pkey_tbl_len; i++)
		if (!ib_get_cached_pkey(port->device, port->num, i, &pkey) &&
		    pkey & ~IB_AT_PKEY_FULL)
			state->pkeys[state->pkey_count++] = (struct ib_at_pkey_entry){ pkey, i };
	return state;
}

/* A new SM writes the same LID and tables again, so events alone say too much. */
static bool same_identity(const struct ib_at_port_state *a, const struct ib_at_port_state *b)
{
	return a->active == b->active && a->lid == b->lid && a->lmc == b->lmc &&
	       a->gid_count == b->gid_count && a->pkey_count == b->pkey_count &&
	       !memcmp(a->gids, b->gids, a->gid_count * sizeof(*a->gids)) &&
	       !memcmp(a->pkeys, b->pkeys, a->pkey_count * sizeof(*a->pkeys));
}

static __be64 port_guid(const struct ib_at_port_state *state)
{
	return state->gid_count ? state->gids[0].gid.global.interface_id : 0;
}

static void port_retry(struct ib_at_port *port, int events)
{
	atomic_or(events, &port->events);
	queue_delayed_work(ib_at_port_wq, &port->refresh, REFRESH_RETRY);
}

static void port_announce(struct ib_at_port *port, const struct ib_at_port_state *state)
{
	WARN_ON_ONCE(current_work() != &port->refresh.work);
	if (!port_ops->changed(port, state))
		port_retry(port, BIT(IB_EVENT_SM_CHANGE));
}

static void port_report(const struct ib_at_port *port, enum ib_at_event_type type)
{
	ib_at_event_send(&(struct ib_at_event){ .type = type, .port = port });
}

static void port_report_change(const struct ib_at_port_state *old,
			       const struct ib_at_port_state *state, int events)
{
	/* It may have gone down and come up again before it was read. */
	bool stayed_up = old->active && state->active && !(events & BIT(IB_EVENT_PORT_ERR));

	if (old->active && !stayed_up)
		port_report(state->port, IB_AT_EVENT_PORT_DOWN);
	if (state->active && !stayed_up)
		port_report(state->port, IB_AT_EVENT_PORT_UP);
	if (stayed_up && !same_identity(old, state))
		port_report(state->port, IB_AT_EVENT_PORT_CHANGED);
	if (stayed_up && (events & SM_EVENTS & ~BIT(IB_EVENT_PORT_ACTIVE) ||
			  old->sm_lid != state->sm_lid))
		port_report(state->port, IB_AT_EVENT_SM_CHANGED);
}

static void port_refresh(struct ib_at_port *port)
{
	struct ib_at_port_state *old, *state;
	bool invalidates;
	int events;

	/* Only this work frees a state, so nothing else may keep one across a sleep. */
	old = rcu_dereference_protected(port->state, current_work() == &port->refresh.work);
	if (!port->announced) {
		port->announced = true;
		port_report(port, IB_AT_EVENT_PORT_ADDED);
		port_announce(port, old);
	}

	events = atomic_xchg(&port->events, 0);
	state = state_read(port);
	if (IS_ERR(state)) {
		port_retry(port, events);
		return;
	}

	invalidates = events & BIT(IB_EVENT_PORT_ERR) || !same_identity(old, state);
	if (!invalidates && !(events & SM_EVENTS) && old->sm_lid == state->sm_lid &&
	    old->sm_sl == state->sm_sl) {
		kfree(state);
		return;
	}
	state->gens.latest = old->gens.latest + 1;
	state->gens.valid_from = invalidates ? state->gens.latest : old->gens.valid_from;
	if (port_guid(state) == port_guid(old)) {
		state->former_guid = old->former_guid;
		state->guid_changed_at = old->guid_changed_at;
	} else {
		state->former_guid = port_guid(old);
		state->guid_changed_at = jiffies;
	}

	port_ops->changing(port);
	rcu_assign_pointer(port->state, state);
	synchronize_rcu();
	port_report_change(old, state, events);
	kfree(old);
	port_announce(port, state);
}

/* Requests wait for this, and the driver's allocations must not wait for their I/O. */
static void refresh_work(struct work_struct *work)
{
	unsigned int flags = memalloc_noio_save();

	port_refresh(container_of(to_delayed_work(work), struct ib_at_port, refresh));
	memalloc_noio_restore(flags);
}

static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct ib_at_port *port = container_of(handler, struct ib_at_port, handler);

	switch (event->event) {
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_PKEY_CHANGE:
	case IB_EVENT_GID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
		if (event->element.port_num != port->num)
			return;
		atomic_or(BIT(event->event), &port->events);
		mod_delayed_work(ib_at_port_wq, &port->refresh, 0);
		break;
	default:
		break;
	}
}

static int port_add(struct ib_at_port *port, struct ib_device *device, u32 num)
{
	static atomic_t last_id;
	struct ib_at_port_state *state;
	unsigned int cache;
	int ret;

	port->device = device;
	port->num = num;
	port->id = atomic_inc_return(&last_id);
	port->omni_path = rdma_cap_opa_mad(device, num);
	ib_at_wait_queue_init(&port->requests);
	spin_lock_init(&port->lock);
	INIT_LIST_HEAD(&port->queries);
	for (cache = 0; cache < IB_AT_CACHES; cache++)
		INIT_LIST_HEAD(&port->lru[cache].entries);
	INIT_DELAYED_WORK(&port->refresh, refresh_work);
	INIT_IB_EVENT_HANDLER(&port->handler, device, port_event);

	state = state_read(port);
	if (IS_ERR(state))
		return PTR_ERR(state);
	state->gens = (struct ib_at_generations){ FIRST_GENERATION, FIRST_GENERATION };
	RCU_INIT_POINTER(port->state, state);
	ret = port->omni_path ? 0 : port_ops->attach(port);
	if (ret) {
		kfree(state);
		RCU_INIT_POINTER(port->state, NULL);
		return ret;
	}

	mutex_lock(&ib_at_ports_mutex);
	list_add_tail_rcu(&port->node, &ib_at_ports);
	mutex_unlock(&ib_at_ports_mutex);
	if (port->omni_path)
		return 0;

	ib_register_event_handler(&port->handler);
	/* This announces the port, and finds what happened before the handler could hear it. */
	mod_delayed_work(ib_at_port_wq, &port->refresh, 0);
	flush_delayed_work(&port->refresh);
	return 0;
}

/* Afterwards no request waits in the queue of this port. */
static void port_unlink(struct ib_at_port *port)
{
	unsigned int stat;

	mutex_lock(&ib_at_ports_mutex);
	list_del_rcu(&port->node);
	/* The host's counters must not fall when a port goes. */
	for (stat = 0; stat < IB_AT_PORT_STAT_COUNT; stat++)
		ib_at_stat_add(stat, atomic64_read(&port->stats.counters[stat]));
	mutex_unlock(&ib_at_ports_mutex);
	synchronize_rcu();

	if (!port->omni_path) {
		ib_unregister_event_handler(&port->handler);
		cancel_delayed_work_sync(&port->refresh);
		port_report(port, IB_AT_EVENT_PORT_REMOVED);
	}
	ib_at_wait_queue_close(&port->requests);
}

static void remove_device(struct ib_device *device, void *data)
{
	struct ib_at_port *ports = data, *end = ports + device->phys_port_cnt, *port;

	/* All start to withdraw first, so that they wait for a dead SA together. */
	for (port = ports; port < end; port++)
		if (rcu_access_pointer(port->state) && !port->omni_path)
			port_ops->leaving(port);
	/* A request for a pair of paths waits in one port's queue, but may hold things of both. */
	for (port = ports; port < end; port++)
		if (rcu_access_pointer(port->state))
			port_unlink(port);
	for (port = ports; port < end; port++) {
		if (rcu_access_pointer(port->state) && !port->omni_path)
			port_ops->detach(port);
		kfree(rcu_dereference_protected(port->state, true));
	}
	kfree(ports);
}

static int add_device(struct ib_device *device)
{
	struct ib_at_port *ports;
	int ret = -ENOMEM;
	u32 num;

	if (rdma_cap_ib_switch(device))
		return -EOPNOTSUPP;
	ports = kcalloc(device->phys_port_cnt, sizeof(*ports), GFP_KERNEL);
	if (!ports)
		goto fail;

	rdma_for_each_port(device, num) {
		ret = rdma_cap_ib_sa(device, num) ? port_add(&ports[num - 1], device, num) : 0;
		if (ret) {
			remove_device(device, ports);
			goto fail;
		}
	}
	ib_set_client_data(device, &port_client, ports);
	return 0;

fail:
	ibdev_notice_ratelimited(device, "ib_at cannot use this device: %pe\n", ERR_PTR(ret));
	return ret;
}

static struct ib_client port_client = {
	.name = "ib_at",
	.add = add_device,
	.remove = remove_device,
};

int ib_at_ports_init(const struct ib_at_port_ops *ops)
{
	port_ops = ops;
	return ib_register_client(&port_client);
}

void ib_at_ports_exit(void)
{
	ib_unregister_client(&port_client);
}

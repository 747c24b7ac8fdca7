// SPDX-License-Identifier: GPL-2.0
/*
 * This host's addresses on InfiniBand, and events when they change.
 *
 * Any hint of a change has the whole table read again and compared with the
 * last. That needs no RTNL, and cannot drift as a table of applied events can.
 */

#include <linux/bsearch.h>
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <linux/sort.h>
#include <net/addrconf.h>

#include "core/ip.h"
#include "core/workqueues.h"
#include "host/addresses.h"
#include "host/port.h"

/* Gathers a burst of changes into one scan. */
#define SETTLE		(HZ / 100)
/* For what raises no event: the end of DAD, and IPoIB rewriting its own address. */
#define LOOK_AGAIN	(HZ / 2)

/* @count goes on past @room, and then says how large the next try must be. */
struct scan {
	struct ib_at_local_table *table;
	unsigned int room;
	unsigned int count;
	bool dad_running;
};

static struct ib_at_local_table no_addresses;

/* Guards changes to local_table, and notifiers. Held while they run. */
static DEFINE_MUTEX(table_mutex);
static struct ib_at_local_table __rcu *local_table = RCU_INITIALIZER(&no_addresses);
static LIST_HEAD(notifiers);

static void (*table_changed)(void);
static struct delayed_work scan_soon, scan_later;

const struct ib_at_local_table *ib_at_local_table(void)
{
	return rcu_dereference_check(local_table, lockdep_is_held(&table_mutex));
}

static void scan_add(struct scan *scan, const struct ib_at_local_entry *entry)
{
	if (scan->count < scan->room)
		scan->table->entries[scan->count] = *entry;
	scan->count++;
}

static void scan_ipv4(struct scan *scan, struct net_device *dev, struct ib_at_local_entry *entry)
{
	struct in_device *in_dev = __in_dev_get_rcu(dev);
	const struct in_ifaddr *ifa;

	if (!in_dev)
		return;
	in_dev_for_each_ifa_rcu(ifa, in_dev) {
		ipv6_addr_set_v4mapped(ifa->ifa_local, &entry->ip);
		entry->kind = ifa->ifa_scope >= RT_SCOPE_LINK ? IB_AT_ADDR_LINK_LOCAL :
								IB_AT_ADDR_PUBLIC;
		if (ib_at_ip_is_unicast(&entry->ip))
			scan_add(scan, entry);
	}
}

static void scan_ipv6(struct scan *scan, struct net_device *dev, struct ib_at_local_entry *entry)
{
	struct inet6_dev *idev = IS_ENABLED(CONFIG_IPV6) ? __in6_dev_get(dev) : NULL;
	const struct inet6_ifaddr *ifa;

	if (!idev)
		return;
	read_lock_bh(&idev->lock);
	/* The list has the newest first. */
	list_for_each_entry_reverse(ifa, &idev->addr_list, if_list) {
		u32 flags = READ_ONCE(ifa->flags);

		entry->ip = ifa->addr;
		if (flags & IFA_F_TENTATIVE)
			entry->kind = IB_AT_ADDR_TENTATIVE;
		else if (ib_at_ip_is_link_local(&ifa->addr))
			entry->kind = IB_AT_ADDR_LINK_LOCAL;
		else
			entry->kind = flags & IFA_F_TEMPORARY ? IB_AT_ADDR_TEMPORARY :
								IB_AT_ADDR_PUBLIC;
		if (flags & IFA_F_TENTATIVE && !(flags & IFA_F_DADFAILED) && netif_carrier_ok(dev))
			scan->dad_running = true;
		if (!ib_at_ip_is_v4(&entry->ip))
			scan_add(scan, entry);
	}
	read_unlock_bh(&idev->lock);
}

static void scan_family(struct scan *scan,
			void (*scan_dev)(struct scan *scan, struct net_device *dev,
					 struct ib_at_local_entry *entry))
{
	const struct ib_at_port_state *state;
	struct ib_at_local_entry entry = {};
	enum ib_at_reason reason;
	struct net_device *dev;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		for_each_netdev_rcu(net, dev) {
			reason = ib_at_port_by_netdev(dev, 0, &entry.local, &state);
			if (!netif_running(dev) ||
			    (reason && reason != IB_AT_PORT_DOWN && reason != IB_AT_NO_PKEY))
				continue;
			entry.net = net;
			entry.net_cookie = net->net_cookie;
			entry.ifindex = dev->ifindex;
			scan_dev(scan, dev, &entry);
		}
	}
	rcu_read_unlock();
}

static int entry_compare(const void *left, const void *right)
{
	const struct ib_at_local_entry *a = *(struct ib_at_local_entry * const *)left;
	const struct ib_at_local_entry *b = *(struct ib_at_local_entry * const *)right;

	if (a->net_cookie != b->net_cookie)
		return a->net_cookie < b->net_cookie ? -1 : 1;
	return a->ifindex - b->ifindex ?: ipv6_addr_cmp(&a->ip, &b->ip);
}

static struct ib_at_local_table *table_read(struct scan *scan)
{
	struct ib_at_local_table *table = NULL;
	unsigned int i;

	do {
		kvfree(table);
		table = kvmalloc(struct_size(table, entries, scan->count) +
				 scan->count * sizeof(*table->sorted), GFP_KERNEL);
		if (!table)
			return NULL;
		table->read_at = ktime_get();
		*scan = (struct scan){ .table = table, .room = scan->count };
		scan_family(scan, scan_ipv4);
		scan_family(scan, scan_ipv6);
	} while (scan->count > scan->room);

	table->count = scan->count;
	table->sorted = (void *)(table->entries + scan->room);
	for (i = 0; i < table->count; i++)
		table->sorted[i] = &table->entries[i];
	sort(table->sorted, table->count, sizeof(*table->sorted), entry_compare, NULL);
	return table;
}

static bool usable(const struct ib_at_local_entry *entry)
{
	return READ_ONCE(entry->net) && entry->kind != IB_AT_ADDR_TENTATIVE;
}

static const struct ib_at_local_entry *find_usable(const struct ib_at_local_table *table,
						   const struct ib_at_local_entry *like)
{
	struct ib_at_local_entry **found;

	found = bsearch(&like, table->sorted, table->count, sizeof(*found), entry_compare);
	return found && usable(*found) ? *found : NULL;
}

/* One IPv4 address can be on an interface twice, with two prefix lengths. */
static bool stands_for_itself(const struct ib_at_local_table *table,
			      const struct ib_at_local_entry *entry)
{
	return find_usable(table, entry) == entry;
}

void ib_at_local_export(struct ib_at_local_addr *addr, const struct ib_at_local_entry *entry)
{
	addr->net = READ_ONCE(entry->net);
	addr->local = entry->local;
	addr->ifindex = entry->ifindex;
	ib_at_ip_to_sockaddr(&addr->addr, &entry->ip, entry->ifindex);
}

static void announce(enum ib_at_addr_event event, const struct ib_at_local_entry *entry)
{
	struct ib_at_addr_notifier *notifier;
	struct ib_at_local_addr addr;

	lockdep_assert_held(&table_mutex);

	ib_at_local_export(&addr, entry);
	list_for_each_entry(notifier, &notifiers, node)
		notifier->notify(notifier, event, &addr);
}

static bool same_endpoint(const struct ib_at_endpoint *a, const struct ib_at_endpoint *b)
{
	return !memcmp(a, b, offsetofend(struct ib_at_endpoint, gid_index));
}

static void announce_changes(const struct ib_at_local_table *old,
			     const struct ib_at_local_table *new)
{
	const struct ib_at_local_entry *entry, *before;

	ib_at_for_each_local(entry, old)
		if (stands_for_itself(old, entry) && !find_usable(new, entry))
			announce(IB_AT_ADDR_REMOVED, entry);

	ib_at_for_each_local(entry, new) {
		if (!stands_for_itself(new, entry))
			continue;
		before = find_usable(old, entry);
		if (!before)
			announce(IB_AT_ADDR_ADDED, entry);
		else if (!same_endpoint(&before->local, &entry->local))
			announce(IB_AT_ADDR_MOVED, entry);
	}
}

static void table_replace(struct ib_at_local_table *new)
{
	struct ib_at_local_table *old;

	old = rcu_replace_pointer(local_table, new, lockdep_is_held(&table_mutex));
	announce_changes(old, new);
	if (old != &no_addresses)
		kvfree_rcu(old, rcu);
}

static void scan_work(struct work_struct *work)
{
	struct ib_at_local_table *table;
	struct scan scan = {};

	mutex_lock(&table_mutex);
	scan.count = ib_at_local_table()->count;
	table = table_read(&scan);
	if (table)
		table_replace(table);
	mutex_unlock(&table_mutex);

	if (table)
		table_changed();
	if (!table || scan.dad_running)
		queue_delayed_work(ib_at_upkeep_wq, &scan_later, LOOK_AGAIN);
}

/* Any context. */
void ib_at_local_rescan(bool twice)
{
	queue_delayed_work(ib_at_upkeep_wq, &scan_soon, SETTLE);
	if (twice)
		mod_delayed_work(ib_at_upkeep_wq, &scan_later, LOOK_AGAIN);
}

/* No scan finds the namespace any more, but its last events must come while it exists. */
void ib_at_local_net_exit(const struct net *net)
{
	struct ib_at_local_table *table;
	struct ib_at_local_entry *entry;

	mutex_lock(&table_mutex);
	table = rcu_dereference_protected(local_table, lockdep_is_held(&table_mutex));
	ib_at_for_each_local(entry, table) {
		if (entry->net != net)
			continue;
		if (stands_for_itself(table, entry))
			announce(IB_AT_ADDR_REMOVED, entry);
		WRITE_ONCE(entry->net, NULL);
		ib_at_local_rescan(false);
	}
	mutex_unlock(&table_mutex);
}

void ib_at_local_addrs(const struct net *net, const struct ib_device *device, u32 port,
		       struct ib_at_local_list *list)
{
	const struct ib_at_local_table *table;
	const struct ib_at_local_entry *entry;

	list->count = 0;
	list->total = 0;
	rcu_read_lock();
	table = ib_at_local_table();
	ib_at_for_each_local(entry, table) {
		if (READ_ONCE(entry->net) != net || !stands_for_itself(table, entry) ||
		    (device && entry->local.ibdev_index != device->index) ||
		    (port && entry->local.port != port))
			continue;
		if (list->total++ < list->max)
			ib_at_local_export(&list->addrs[list->count++], entry);
	}
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(ib_at_local_addrs);

void ib_at_register_addr_notifier(struct ib_at_addr_notifier *notifier)
{
	const struct ib_at_local_table *table;
	const struct ib_at_local_entry *entry;
	struct ib_at_local_addr addr;

	mutex_lock(&table_mutex);
	list_add_tail(&notifier->node, &notifiers);
	table = ib_at_local_table();
	ib_at_for_each_local(entry, table) {
		if (!stands_for_itself(table, entry))
			continue;
		ib_at_local_export(&addr, entry);
		notifier->notify(notifier, IB_AT_ADDR_ADDED, &addr);
	}
	mutex_unlock(&table_mutex);
}
EXPORT_SYMBOL_GPL(ib_at_register_addr_notifier);

void ib_at_unregister_addr_notifier(struct ib_at_addr_notifier *notifier)
{
	mutex_lock(&table_mutex);
	list_del(&notifier->node);
	mutex_unlock(&table_mutex);
}
EXPORT_SYMBOL_GPL(ib_at_unregister_addr_notifier);

/* Wait until the table has every change that the IP stack has announced. */
void ib_at_local_sync(void)
{
	flush_delayed_work(&scan_soon);
}

/* @changed is called after each scan. */
void ib_at_local_init(void (*changed)(void))
{
	table_changed = changed;
	INIT_DELAYED_WORK(&scan_soon, scan_work);
	INIT_DELAYED_WORK(&scan_later, scan_work);
}

/* Nothing may call ib_at_local_rescan() any more. */
void ib_at_local_exit(void)
{
	cancel_delayed_work_sync(&scan_soon);
	cancel_delayed_work_sync(&scan_later);
	mutex_lock(&table_mutex);
	table_replace(&no_addresses);
	mutex_unlock(&table_mutex);
}

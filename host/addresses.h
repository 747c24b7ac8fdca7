/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ADDRESSES_H
#define IB_AT_ADDRESSES_H

#include "ib_addr.h"

/* All but the first are not, or not yet, for other hosts to use. */
enum ib_at_addr_kind {
	IB_AT_ADDR_PUBLIC,
	IB_AT_ADDR_LINK_LOCAL,
	IB_AT_ADDR_TEMPORARY,
	IB_AT_ADDR_TENTATIVE,
};

/**
 * struct ib_at_local_entry - a local address
 * @net: its namespace; NULL once that has died
 * @net_cookie: that namespace's, for sorting
 * @ip: the address
 * @local: its port
 * @ifindex: its interface
 * @kind: an &enum ib_at_addr_kind
 */
struct ib_at_local_entry {
	struct net *net;
	u64 net_cookie;
	struct in6_addr ip;
	struct ib_at_endpoint local;
	int ifindex;
	u8 kind;
};

/**
 * struct ib_at_local_table - all local addresses at one moment; read under RCU
 * @rcu: frees it
 * @read_at: when the scan that made it began
 * @count: how many
 * @sorted: the entries by namespace, interface and address
 * @entries: by rank: IPv4 first, then by namespace and interface, then by age
 */
struct ib_at_local_table {
	struct rcu_head rcu;
	ktime_t read_at;
	unsigned int count;
	struct ib_at_local_entry **sorted;
	struct ib_at_local_entry entries[];
};

#define ib_at_for_each_local(entry, table) \
	for (entry = (table)->entries; entry < (table)->entries + (table)->count; entry++)

const struct ib_at_local_table *ib_at_local_table(void);
void ib_at_local_export(struct ib_at_local_addr *addr, const struct ib_at_local_entry *entry);
void ib_at_local_rescan(bool twice);
void ib_at_local_sync(void);
void ib_at_local_net_exit(const struct net *net);
void ib_at_local_init(void (*changed)(void));
void ib_at_local_exit(void);

#endif

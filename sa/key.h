/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_KEY_H
#define IB_AT_SA_KEY_H

#include <net/net_namespace.h>

#include "core/ip.h"

/**
 * struct ib_at_node_port - what a NodeRecord says of one port; in a key, 0 is any
 * @node_guid: its HCA
 * @port_guid: the port
 */
struct ib_at_node_port {
	__be64 node_guid;
	__be64 port_guid;
};

enum ib_at_key_kind {
	IB_AT_KEY_PEER,
	IB_AT_KEY_ATS_BY_IP,
	IB_AT_KEY_ATS_BY_GID,
	IB_AT_KEY_NODE,
	IB_AT_KEY_LID,
	IB_AT_KEY_GROUP,
};

/**
 * struct ib_at_key - what a port is asked about, and by whom; it has no padding
 * @gid: a peer, or the port whose ATS records or membership are wanted
 * @ip: the address whose ATS records are wanted
 * @node: the HCA or port whose NodeRecords are wanted
 * @lid: the LID whose owner is wanted
 * @net: the namespace, so that none can see what another has asked
 * @pkey: the partition
 * @gid_index: the local GID. A new GID at that index drops all that the port has cached.
 * @kind: an &enum ib_at_key_kind
 *
 * The subject comes first, so that in a tree all keys of one peer are adjacent.
 */
struct ib_at_key {
	union {
		union ib_gid gid;
		struct in6_addr ip;
		struct ib_at_node_port node;
		u16 lid;
	};
	u32 net;
	u16 pkey;
	u8 gid_index;
	u8 kind;
};

static_assert(sizeof(struct ib_at_key) == 3 * sizeof(u64));

/* Never 0, and unlike any living namespace's. The low half of a cookie would come round again. */
static inline u32 ib_at_net_key(const struct net *net)
{
	return net->ns.inum;
}

/* A key whose subject is still zero. */
static __always_inline struct ib_at_key ib_at_key_from(const struct net *net,
						       const struct ib_at_endpoint *local,
						       enum ib_at_key_kind kind)
{
	return (struct ib_at_key){
		.net = ib_at_net_key(net),
		.pkey = local->pkey,
		.gid_index = local->gid_index,
		.kind = kind,
	};
}

static __always_inline bool ib_at_key_equal(const struct ib_at_key *a, const struct ib_at_key *b)
{
	const u64 *x = (const u64 *)a, *y = (const u64 *)b;

	return x[0] == y[0] && x[1] == y[1] && x[2] == y[2];
}

#endif

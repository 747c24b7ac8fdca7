/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subnet: nodes, their ports, and the packets between them.
 *
 * Lock order: fab_topology_mutex, then any lock of ib_core or a ULP, then
 * fab_lock.
 *
 * A packet crosses the whole subnet within one hold of fab_lock, so nothing is
 * in flight when a node or a QP goes, except what faults.c holds back. ULPs
 * post under their own spinlocks, so their handlers run later, on fab_wq.
 */
#ifndef FAB_FABRIC_H
#define FAB_FABRIC_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define FAB_NAME_SIZE		32
#define FAB_VENDOR_ID		0x0002c9
#define FAB_MAX_HCA_PORTS	2
#define FAB_MAX_SWITCH_PORTS	128
#define FAB_GUIDS		8	/* one GUIDInfo block */
#define FAB_PKEYS		32	/* one P_KeyTable block */
#define FAB_PKEY_FULL		0x8000
#define FAB_MTU			IB_MTU_4096
#define FAB_UNICAST_LIDS	0xc000
#define FAB_MULTICAST_LIDS	4096
#define FAB_PORTS_PER_MASK	16
#define FAB_PORT_MASKS		(FAB_MAX_SWITCH_PORTS / FAB_PORTS_PER_MASK + 1)

/* Serialises commands; guards the list of nodes and their existence. */
extern struct mutex fab_topology_mutex;
/* Guards every field that changes, in every structure of this module. */
extern spinlock_t fab_lock;
extern struct workqueue_struct *fab_wq;

/* Log why a command is refused, and evaluate to @error. */
#define fab_refuse(error, fmt, ...) ({ pr_info(fmt "\n", ##__VA_ARGS__); (error); })

struct fab_packet;

enum fab_port_fault {
	FAB_PORT_MUTE,
	FAB_PORT_NARROW,
	FAB_PORT_PKEY_DELAY,
	FAB_PORT_IGNORE_PROBES,
	FAB_PORT_LAX_PROBES,
	FAB_PORT_DELAY_PROBES,
	FAB_PORT_LOSE_PROBES,
	FAB_PORT_QP1_RATE,
	FAB_PORT_HARDENED,
	FAB_PORT_FAULTS
};

/**
 * struct fab_port - one end of a link, or a switch's port 0
 * @node: the node that has it
 * @peer: the other end of the cable, if there is one
 * @num: its number on @node
 * @disabled: keeps the link down
 * @faults: by &enum fab_port_fault
 * @state: the logical state
 * @lid: the base LID
 * @lmc: how many low LID bits select a path
 * @info: PortInfo, apart from the states, LID and LMC
 * @guids: GUIDInfo; the first is the port GUID
 * @pkeys: P_KeyTable
 * @sa_client: the SA counters of this port, once it has any
 */
struct fab_port {
	struct fab_node *node;
	struct fab_port *peer;
	u8 num;
	bool disabled;
	u32 faults[FAB_PORT_FAULTS];
	enum ib_port_state state;
	u16 lid;
	u8 lmc;
	struct ib_port_info info;
	__be64 guids[FAB_GUIDS];
	__be16 pkeys[FAB_PKEYS];
	struct fab_sa_client *sa_client;
};

/**
 * struct fab_switch - what only a switch has
 * @node: the switch
 * @port_state_change: a link changed since the SM last cleared this
 * @unread: the ports whose PortInfo nobody has read since their link changed
 * @trap_work: repeats trap 128 while there are any
 * @life_time: SwitchInfo's LifeTimeValue
 * @linear_top: the highest LID that is forwarded
 * @linear: the exit port for each unicast LID
 * @multicast: the exit ports for each multicast LID, as masks of 16 ports
 */
struct fab_switch {
	struct fab_node *node;
	bool port_state_change;
	DECLARE_BITMAP(unread, FAB_MAX_SWITCH_PORTS + 1);
	struct delayed_work trap_work;
	u8 life_time;
	u16 linear_top;
	u8 linear[FAB_UNICAST_LIDS];
	__be16 multicast[FAB_PORT_MASKS][FAB_MULTICAST_LIDS];
};

/**
 * struct fab_node_ops - how the wire reaches what is behind a port; under fab_lock
 * @process_smp: its subnet management agent; returns IB_MAD_RESULT_* flags
 * @receive: for an HCA, takes a unicast datagram
 * @receive_multicast: for an HCA, takes a multicast one
 * @event: for an HCA, tells ib_core of a change of the port
 */
struct fab_node_ops {
	int (*process_smp)(struct fab_port *port, struct ib_smp *smp);
	void (*receive)(struct fab_port *port, const struct fab_packet *packet);
	void (*receive_multicast)(struct fab_port *port, const struct fab_packet *packet);
	void (*event)(struct fab_port *port, enum ib_event_type type);
};

/**
 * struct fab_node - a switch, a router, an HCA or a management-only adapter
 * @entry: in fab_nodes
 * @ops: what the wire calls
 * @name: also its node description
 * @type: as in NodeInfo
 * @guid: the node GUID
 * @sw: set for a switch
 * @hca: set for an adapter that has an ib_device
 * @vf: the adapter is a virtual function: it has no QP0, and needs a GRH on every packet
 * @with_grh: packets with a GRH, SMPs aside, that reached a node without @hca
 * @without_grh: the same, without a GRH
 * @num_ports: the highest port number
 * @ports: by number; only a switch uses port 0
 */
struct fab_node {
	struct list_head entry;
	const struct fab_node_ops *ops;
	char name[FAB_NAME_SIZE];
	u8 type;
	__be64 guid;
	struct fab_switch *sw;
	struct fab_hca *hca;
	bool vf;
	u64 with_grh;
	u64 without_grh;
	u8 num_ports;
	struct fab_port ports[];
};

/**
 * struct fab_packet - a datagram
 * @entry: in the queue that holds it back, if any
 * @due: when that queue lets it go on
 * @from: the port that sent it; not valid in a QP's backlog
 * @slid: source LID
 * @dlid: destination LID
 * @pkey: partition key
 * @sl: service level
 * @has_grh: whether @grh counts
 * @has_imm: whether @imm_data counts
 * @imm_data: for the receiver's completion
 * @src_qpn: source QP
 * @dest_qpn: destination QP; 0 marks an SMP
 * @qkey: queue key
 * @length: of @data
 * @grh: global route header
 * @data: payload
 */
struct fab_packet {
	struct list_head entry;
	ktime_t due;
	struct fab_port *from;
	u16 slid;
	u16 dlid;
	u16 pkey;
	u8 sl;
	bool has_grh;
	bool has_imm;
	__be32 imm_data;
	u32 src_qpn;
	u32 dest_qpn;
	u32 qkey;
	u32 length;
	struct ib_grh grh;
	u8 data[] __aligned(8);
};

/* The port that holds the LID and GUID that stand for @port. */
static inline struct fab_port *fab_end_port(struct fab_port *port)
{
	return port->node->sw ? &port->node->ports[0] : port;
}

/* Do its SMPs go up to ib_core? Those of other nodes are answered on the wire. */
static inline bool fab_node_has_qp0(const struct fab_node *node)
{
	return node->hca && !node->vf;
}

static inline void fab_port_event(struct fab_port *port, enum ib_event_type type)
{
	port->node->ops->event(port, type);
}

static inline bool fab_port_has_lid(const struct fab_port *port, u16 lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

/* A Get of the CM class, by which a host asks a peer to confirm a path. */
static inline bool fab_packet_is_probe(const struct fab_packet *packet)
{
	const struct ib_mad_hdr *hdr = (const struct ib_mad_hdr *)packet->data;

	return packet->dest_qpn == 1 && packet->length == IB_MGMT_MAD_SIZE &&
	       hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method == IB_MGMT_METHOD_GET;
}

/* Two limited members of a partition cannot talk to each other. */
static inline bool fab_pkeys_match(u16 a, u16 b)
{
	return (a | b) & FAB_PKEY_FULL && a & ~FAB_PKEY_FULL && !((a ^ b) & ~FAB_PKEY_FULL);
}

#endif

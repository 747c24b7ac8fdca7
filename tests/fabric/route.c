// SPDX-License-Identifier: GPL-2.0
/* Carrying packets: by the switches' tables, or along a directed route. */

#include <rdma/ib_sa.h>

#include "route.h"

/* Leaf, root, leaf: a longer way means that the tables hold a loop. */
#define MAX_SWITCH_HOPS 3

struct fab_packet *fab_packet_alloc(struct fab_port *from, u32 length)
{
	struct fab_packet *packet = kmalloc(struct_size(packet, data, length), GFP_ATOMIC);

	if (packet)
		*packet = (struct fab_packet){ .from = from, .slid = from->lid, .length = length };
	return packet;
}

struct fab_packet *fab_packet_clone(const struct fab_packet *packet)
{
	return kmemdup(packet, struct_size(packet, data, packet->length), GFP_ATOMIC);
}

/* Address a packet to its sender. */
void fab_packet_turn_round(struct fab_packet *packet)
{
	swap(packet->slid, packet->dlid);
	swap(packet->src_qpn, packet->dest_qpn);
	swap(packet->grh.sgid, packet->grh.dgid);
}

/*
 * The port at which a packet arrives that leaves @node by port @num. SMPs cross
 * a link from state INIT on, other packets only from ARMED on.
 */
static struct fab_port *cross(struct fab_node *node, unsigned int num, enum ib_port_state needed)
{
	struct fab_port *out;

	if (num > node->num_ports)
		return NULL;
	out = &node->ports[num];
	return out->peer && out->state >= needed && out->peer->state >= needed ? out->peer : NULL;
}

/* The port by which a packet enters the node that has @dlid. */
static struct fab_port *follow_tables(struct fab_port *from, u16 dlid, enum ib_port_state needed)
{
	struct fab_port *in = from;
	unsigned int hops;

	if (!from->node->sw && !fab_port_has_lid(from, dlid))
		in = cross(from->node, from->num, needed);

	for (hops = 0; in && hops <= MAX_SWITCH_HOPS; hops++) {
		struct fab_switch *sw = in->node->sw;

		if (fab_port_has_lid(fab_end_port(in), dlid))
			return in;
		if (!sw || dlid > sw->linear_top)
			break;
		in = cross(in->node, sw->linear[dlid], needed);
	}
	return NULL;
}

static bool has_gid(const struct fab_port *port, const union ib_gid *gid)
{
	unsigned int i;

	for (i = 0; i < FAB_GUIDS; i++)
		if (port->guids[i] && port->guids[i] == gid->global.interface_id)
			return true;
	return gid->global.interface_id == cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
}

/**
 * fab_route_data() - carry a unicast packet that is not an SMP
 * @from: the sending port
 * @dlid: the destination
 * @grh: the packet's GRH, or NULL
 *
 * Return: the HCA port that takes the packet, or NULL if it is lost or ends at
 * another kind of node, which counts it.
 */
struct fab_port *fab_route_data(struct fab_port *from, u16 dlid, const struct ib_grh *grh)
{
	struct fab_port *to;

	lockdep_assert_held(&fab_lock);
	if (from->state != IB_PORT_ACTIVE)
		return NULL;
	to = follow_tables(from, dlid, IB_PORT_ARMED);
	if (!to)
		return NULL;
	if (to->node->hca)
		return (grh ? has_gid(to, &grh->dgid) : !to->node->vf) ? to : NULL;

	if (grh)
		to->node->with_grh++;
	else
		to->node->without_grh++;
	return NULL;
}

/* The subnet is a tree, so the recursion ends within MAX_SWITCH_HOPS. */
static void flood(struct fab_port *in, const struct fab_packet *packet)
{
	unsigned int group = packet->dlid - FAB_UNICAST_LIDS;
	struct fab_node *node;
	unsigned int first, bit;

	if (!in || group >= FAB_MULTICAST_LIDS)
		return;
	node = in->node;
	if (node->hca)
		in->node->ops->receive_multicast(in, packet);

	for (first = 0; node->sw && first <= node->num_ports; first += FAB_PORTS_PER_MASK) {
		unsigned long mask;

		mask = be16_to_cpu(node->sw->multicast[first / FAB_PORTS_PER_MASK][group]);
		for_each_set_bit(bit, &mask, FAB_PORTS_PER_MASK)
			if (first + bit != in->num)
				flood(cross(node, first + bit, IB_PORT_ARMED), packet);
	}
}

/* The port that a probe reaches, or NULL. */
struct fab_port *fab_route_probe(const struct fab_packet *packet)
{
	return follow_tables(packet->from, packet->dlid, IB_PORT_ARMED);
}

/*
 * A management-only port answers a probe as ib_core would, and a lax port whatever its GID is.
 * Returns false for other ports.
 */
static bool send_probe(struct fab_packet *packet)
{
	struct fab_port *from = packet->from, *to = fab_route_probe(packet);
	struct ib_mad_hdr *hdr = (struct ib_mad_hdr *)packet->data;
	bool lax = to && to->faults[FAB_PORT_LAX_PROBES];
	unsigned int i = 0;

	if (!to || to->faults[FAB_PORT_IGNORE_PROBES] || from->state != IB_PORT_ACTIVE)
		return true;
	if ((to->node->hca && !lax) || to->node->type != RDMA_NODE_IB_CA)
		return false;

	while (i < FAB_PKEYS && !fab_pkeys_match(packet->pkey, be16_to_cpu(to->pkeys[i])))
		i++;
	if (i == FAB_PKEYS || (packet->has_grh && !lax && !has_gid(to, &packet->grh.dgid)))
		return true;
	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	packet->pkey = be16_to_cpu(to->pkeys[i]);
	fab_packet_turn_round(packet);
	from->node->ops->receive(from, packet);
	return true;
}

static void send_data(struct fab_packet *packet)
{
	struct fab_port *from = packet->from, *to;

	if (fab_packet_is_probe(packet) && send_probe(packet))
		return;
	if (packet->dlid < FAB_UNICAST_LIDS) {
		to = fab_route_data(from, packet->dlid, packet->has_grh ? &packet->grh : NULL);
		if (to)
			to->node->ops->receive(to, packet);
	} else if (from->state == IB_PORT_ACTIVE && packet->has_grh) {
		/* A switch never sends a packet back, so the HCA loops it. */
		from->node->ops->receive_multicast(from, packet);
		flood(cross(from->node, from->num, IB_PORT_ARMED), packet);
	}
}

static bool sma_answers(struct fab_port *port, struct ib_smp *smp)
{
	return port->node->ops->process_smp(port, smp) & IB_MAD_RESULT_REPLY;
}

static void send_lid_routed_smp(struct fab_packet *packet, struct ib_smp *smp)
{
	struct fab_port *to = follow_tables(packet->from, packet->dlid, IB_PORT_INIT);

	if (to && !fab_node_has_qp0(to->node) && sma_answers(to, smp)) {
		fab_packet_turn_round(packet);
		to = follow_tables(to, packet->dlid, IB_PORT_INIT);
	}
	if (to && fab_node_has_qp0(to->node))
		to->node->ops->receive(to, packet);
}

/* One node's step along a directed route. Returns the next port to be reached. */
static struct fab_port *directed_step(struct fab_port *in, struct ib_smp *smp)
{
	struct fab_node *node = in->node;

	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || !smp->hop_ptr || smp->hop_ptr > smp->hop_cnt)
		return NULL;

	if (ib_get_smp_direction(smp)) {
		if (!node->sw || smp->hop_ptr == 1)
			return NULL;
		return cross(node, smp->return_path[--smp->hop_ptr], IB_PORT_INIT);
	}

	smp->return_path[smp->hop_ptr] = in->num;
	if (smp->hop_ptr == smp->hop_cnt)
		return sma_answers(in, smp) ? cross(node, in->num, IB_PORT_INIT) : NULL;
	return node->sw ? cross(node, smp->initial_path[++smp->hop_ptr], IB_PORT_INIT) : NULL;
}

/* At an HCA, ib_core takes the steps. */
static void send_directed_smp(struct fab_packet *packet, struct ib_smp *smp)
{
	struct fab_port *in = cross(packet->from->node, packet->from->num, IB_PORT_INIT);

	if (smp->dr_slid != IB_LID_PERMISSIVE || smp->dr_dlid != IB_LID_PERMISSIVE)
		return;
	packet->slid = be16_to_cpu(IB_LID_PERMISSIVE);
	while (in && !fab_node_has_qp0(in->node))
		in = directed_step(in, smp);
	if (in)
		in->node->ops->receive(in, packet);
}

/* Deliver a packet or lose it, and free it. */
void fab_packet_send(struct fab_packet *packet)
{
	struct ib_smp *smp = (struct ib_smp *)packet->data;

	lockdep_assert_held(&fab_lock);
	if (packet->dest_qpn) {
		send_data(packet);
	} else if (!packet->src_qpn && packet->length == sizeof(*smp)) {
		if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
			send_directed_smp(packet, smp);
		else
			send_lid_routed_smp(packet, smp);
	}
	kfree(packet);
}

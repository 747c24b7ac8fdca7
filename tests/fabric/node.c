// SPDX-License-Identifier: GPL-2.0
/*
 * Adding and removing nodes. The subnet is a tree of two levels: the root
 * switch takes the first few HCAs and routers, and leaf switches the rest.
 * A second subnet has one switch, to which ports can be moved.
 */

#include <linux/ctype.h>
#include <linux/jhash.h>

#include "faults.h"
#include "hca.h"
#include "link.h"
#include "node.h"
#include "sma.h"
#include "trap.h"
#include "ud.h"

/* The SM reads every switch port in every sweep, so the root is small. */
#define ROOT_END_PORTS		16
#define MAX_LEAVES		32

#define NAMED_GUID_BASE		0x0002c90300000000ULL
#define NAMED_GUID_BITS		0xfffffe
#define MANAGEMENT_GUID_BASE	0x0002c90400000000ULL
#define SWITCH_GUID_BASE	0x0002c90500000000ULL

LIST_HEAD(fab_nodes);

/* Guarded by fab_topology_mutex. The root comes first. */
static struct fab_node *switches[1 + MAX_LEAVES];
static struct fab_node *second_subnet;
static unsigned int num_switches;
static unsigned int num_management_ports;

static const struct fab_node_ops node_ops = {
	.process_smp = fab_sma_process,
	.receive = fab_ud_receive,
	.receive_multicast = fab_ud_receive_multicast,
	.event = fab_hca_event,
};

struct fab_node *fab_node_find(const char *name)
{
	struct fab_node *node;

	lockdep_assert_held(&fab_topology_mutex);
	list_for_each_entry(node, &fab_nodes, entry)
		if (!strcmp(node->name, name))
			return node;
	return NULL;
}

u64 fab_node_default_guid(const char *name)
{
	return NAMED_GUID_BASE | (jhash(name, strlen(name), 0) & NAMED_GUID_BITS);
}

static int check_name(const char *name)
{
	const char *c;

	if (strlen(name) >= FAB_NAME_SIZE)
		return fab_refuse(-ENAMETOOLONG, "name '%s' is too long", name);
	for (c = name; *c; c++)
		if (!isalnum(*c) && *c != '_' && *c != '-')
			return fab_refuse(-EINVAL, "name '%s' may not contain '%c'", name, *c);
	if (fab_node_find(name))
		return fab_refuse(-EEXIST, "node '%s' exists", name);
	return 0;
}

/* @owner, if given, is the port that wants the GUID. A node's GUID is kept for port 1. */
static int check_guid(u64 guid, const struct fab_port *owner)
{
	__be64 wanted = cpu_to_be64(guid);
	struct fab_node *node;
	unsigned int num;

	if (!guid)
		return fab_refuse(-EINVAL, "a GUID cannot be zero");
	list_for_each_entry(node, &fab_nodes, entry) {
		bool taken = node->guid == wanted && owner != &node->ports[1];

		for (num = 1; !node->sw && num <= node->num_ports; num++)
			taken |= node->ports[num].guids[0] == wanted && &node->ports[num] != owner;
		if (taken)
			return fab_refuse(-EEXIST, "'%s' has GUID %#018llx", node->name, guid);
	}
	return 0;
}

static struct fab_node *node_create(const char *name, u8 type,
				    u8 num_ports, u64 guid)
{
	bool is_switch = type == RDMA_NODE_IB_SWITCH;
	struct fab_node *node;
	unsigned int num;
	int err;

	err = check_name(name);
	for (num = 0; !err && num < (is_switch ? 1 : num_ports); num++)
		err = check_guid(guid + num, NULL);
	if (err)
		return ERR_PTR(err);

	node = kvzalloc(struct_size(node, ports, num_ports + 1), GFP_KERNEL);
	if (!node)
		return ERR_PTR(-ENOMEM);
	if (is_switch) {
		node->sw = kvzalloc(sizeof(*node->sw), GFP_KERNEL);
		if (!node->sw) {
			kvfree(node);
			return ERR_PTR(-ENOMEM);
		}
		node->sw->node = node;
		memset(node->sw->linear, U8_MAX, sizeof(node->sw->linear));
		fab_trap_init(node->sw);
	}
	strscpy(node->name, name, sizeof(node->name));
	node->ops = &node_ops;
	node->type = type;
	node->guid = cpu_to_be64(guid);
	node->num_ports = num_ports;
	for (num = is_switch ? 0 : 1; num <= num_ports; num++) {
		struct fab_port *port = &node->ports[num];

		port->node = node;
		port->num = num;
		port->guids[0] = cpu_to_be64(is_switch ? guid : guid + num - 1);
		fab_sma_init_port(port);
	}
	list_add(&node->entry, &fab_nodes);
	return node;
}

void fab_node_remove(struct fab_node *node)
{
	unsigned int num;

	lockdep_assert_held(&fab_topology_mutex);

	/* With the links still up, clients can take leave of the SA. */
	if (node->hca)
		fab_hca_unregister(node->hca);

	spin_lock_irq(&fab_lock);
	for (num = 1; num <= node->num_ports; num++)
		fab_link_disconnect(&node->ports[num]);
	fab_faults_forget(node);
	spin_unlock_irq(&fab_lock);

	/* No packet can reach the node now, and none refers to it. */
	if (node->hca)
		fab_hca_free(node->hca);
	if (node->sw)
		cancel_delayed_work_sync(&node->sw->trap_work);
	list_del(&node->entry);
	kvfree(node->sw);
	kvfree(node);
}

static void connect_ports(struct fab_port *a, struct fab_port *b)
{
	spin_lock_irq(&fab_lock);
	fab_link_connect(a, b);
	spin_unlock_irq(&fab_lock);
}

static struct fab_node *add_switch(u8 num_ports)
{
	char name[FAB_NAME_SIZE];
	struct fab_node *node;

	snprintf(name, sizeof(name), "switch%u", num_switches);
	node = node_create(name, RDMA_NODE_IB_SWITCH, num_ports, SWITCH_GUID_BASE + num_switches);
	if (!IS_ERR(node))
		switches[num_switches++] = node;
	return node;
}

static struct fab_port *free_port(struct fab_node *node, unsigned int last)
{
	unsigned int num;

	for (num = 1; num <= last; num++)
		if (!node->ports[num].peer)
			return &node->ports[num];
	return NULL;
}

static struct fab_port *free_leaf_port(void)
{
	struct fab_node *leaf;
	struct fab_port *port;
	unsigned int i;

	for (i = num_switches - 1; i > 0; i--) {
		port = free_port(switches[i], FAB_MAX_SWITCH_PORTS);
		if (port)
			return port;
	}
	if (num_switches == ARRAY_SIZE(switches))
		return ERR_PTR(fab_refuse(-ENOSPC, "every switch is full"));

	leaf = add_switch(FAB_MAX_SWITCH_PORTS);
	if (IS_ERR(leaf))
		return ERR_CAST(leaf);
	connect_ports(&leaf->ports[1], &switches[0]->ports[ROOT_END_PORTS + num_switches - 1]);
	return &leaf->ports[2];
}

/* Cable every port of a new node to a switch, or else remove the node. */
static int plug_in(struct fab_node *node, bool prefer_root)
{
	unsigned int num;

	for (num = 1; num <= node->num_ports; num++) {
		struct fab_port *peer = prefer_root ? free_port(switches[0], ROOT_END_PORTS) : NULL;

		if (!peer)
			peer = free_leaf_port();
		if (IS_ERR(peer)) {
			fab_node_remove(node);
			return PTR_ERR(peer);
		}
		connect_ports(&node->ports[num], peer);
	}
	return 0;
}

/* It needs an SM of its own there. */
int fab_port_move_to_second_subnet(struct fab_port *port)
{
	struct fab_node *node = second_subnet;
	struct fab_port *peer;

	lockdep_assert_held(&fab_topology_mutex);
	if (!node)
		node = node_create("subnet2", RDMA_NODE_IB_SWITCH, ROOT_END_PORTS,
				   SWITCH_GUID_BASE + ARRAY_SIZE(switches));
	if (IS_ERR(node))
		return PTR_ERR(node);
	second_subnet = node;
	peer = free_port(node, ROOT_END_PORTS);
	if (!peer)
		return fab_refuse(-ENOSPC, "the second subnet is full");

	spin_lock_irq(&fab_lock);
	fab_link_disconnect(port);
	fab_link_connect(port, peer);
	spin_unlock_irq(&fab_lock);
	return 0;
}

static int register_and_plug_in(struct fab_node *node, const char *name)
{
	int err = fab_hca_register(node);

	if (err) {
		fab_node_remove(node);
		return fab_refuse(err, "cannot register device '%s': error %d", name, err);
	}
	return plug_in(node, true);
}

int fab_node_add_hca(const char *name, u8 num_ports, u64 guid)
{
	struct fab_node *node = node_create(name, RDMA_NODE_IB_CA, num_ports, guid);

	return IS_ERR(node) ? PTR_ERR(node) : register_and_plug_in(node, name);
}

/* Its port has no GUID, and stays down until it is given one. */
int fab_node_add_vf(const char *name)
{
	struct fab_node *node = node_create(name, RDMA_NODE_IB_CA, 1, fab_node_default_guid(name));

	if (IS_ERR(node))
		return PTR_ERR(node);
	node->vf = true;
	node->ports[1].guids[0] = 0;
	node->ports[1].disabled = true;
	return register_and_plug_in(node, name);
}

int fab_node_add_router(const char *name)
{
	struct fab_node *node;

	node = node_create(name, RDMA_NODE_IB_ROUTER, 1, fab_node_default_guid(name));
	return IS_ERR(node) ? PTR_ERR(node) : plug_in(node, true);
}

int fab_node_add_management_ports(u32 count)
{
	while (count--) {
		unsigned int index = num_management_ports + 1;
		char name[FAB_NAME_SIZE];
		struct fab_node *node;
		int err;

		snprintf(name, sizeof(name), "port%u", index);
		node = node_create(name, RDMA_NODE_IB_CA, 1, MANAGEMENT_GUID_BASE + index);
		err = IS_ERR(node) ? PTR_ERR(node) : plug_in(node, false);
		if (err)
			return err;
		num_management_ports = index;
		cond_resched();
	}
	return 0;
}

int fab_port_change_guid(struct fab_port *port, u64 guid)
{
	bool first;
	int err;

	lockdep_assert_held(&fab_topology_mutex);
	err = check_guid(guid, port);
	if (err)
		return err;

	spin_lock_irq(&fab_lock);
	first = !port->guids[0];
	port->guids[0] = cpu_to_be64(guid);
	fab_port_event(port, IB_EVENT_GID_CHANGE);
	if (first)
		fab_link_enable(port, true);
	/* No trap stands for this, but any sweep finds it. */
	fab_trap_link_change(port->peer);
	spin_unlock_irq(&fab_lock);
	return 0;
}

int fab_nodes_init(void)
{
	struct fab_node *root;

	mutex_lock(&fab_topology_mutex);
	root = add_switch(ROOT_END_PORTS + MAX_LEAVES);
	mutex_unlock(&fab_topology_mutex);
	return PTR_ERR_OR_ZERO(root);
}

void fab_nodes_exit(void)
{
	struct fab_node *node, *next;

	/* Newest first, so that the SM's port and the root tend to go last. */
	mutex_lock(&fab_topology_mutex);
	list_for_each_entry_safe(node, next, &fab_nodes, entry)
		fab_node_remove(node);
	mutex_unlock(&fab_topology_mutex);
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_NODE_H
#define FAB_NODE_H

#include "fabric.h"

extern struct list_head fab_nodes;
int fab_nodes_init(void);
void fab_nodes_exit(void);
struct fab_node *fab_node_find(const char *name);
u64 fab_node_default_guid(const char *name);
int fab_node_add_hca(const char *name, u8 num_ports, u64 guid);
int fab_node_add_vf(const char *name);
int fab_node_add_router(const char *name);
int fab_node_add_management_ports(u32 count);
void fab_node_remove(struct fab_node *node);
int fab_port_move_to_second_subnet(struct fab_port *port);
int fab_port_change_guid(struct fab_port *port, u64 guid);

#endif

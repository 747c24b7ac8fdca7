/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_NODE_H
#define IB_AT_SA_NODE_H

#include "sa/question.h"

/**
 * struct ib_at_node_port - what a NodeRecord says of one port; in a question, 0 is any
 * @node_guid: its HCA
 * @port_guid: the port
 */
struct ib_at_node_port {
	__be64 node_guid;
	__be64 port_guid;
};

extern struct ib_at_cache ib_at_node_cache;

static inline const struct ib_at_node_port *ib_at_answer_ports(const struct ib_at_answer *answer)
{
	return (const void *)answer->items;
}

const struct ib_at_answer *ib_at_node_ask(struct ib_at_attempt *attempt,
					  const struct ib_at_port_state *state,
					  const struct ib_at_endpoint *local,
					  const struct ib_at_node_port *wanted, u32 flags);

int ib_at_node_cache_init(void);
void ib_at_node_cache_exit(void);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Cables and port states. A link trains at once; the SM does the rest. */

#include "link.h"
#include "trap.h"

void fab_port_set_state(struct fab_port *port, enum ib_port_state state)
{
	enum ib_port_state old = port->state;

	lockdep_assert_held(&fab_lock);
	if (state == old)
		return;

	port->state = state;
	if (state == IB_PORT_ACTIVE)
		fab_port_event(port, IB_EVENT_PORT_ACTIVE);
	else if (old == IB_PORT_ACTIVE)
		fab_port_event(port, IB_EVENT_PORT_ERR);
	if (port->node->sw && (state == IB_PORT_DOWN || old == IB_PORT_DOWN))
		fab_trap_link_change(port);
}

enum ib_port_phys_state fab_port_phys_state(const struct fab_port *port)
{
	if (port->state != IB_PORT_DOWN)
		return IB_PORT_PHYS_STATE_LINK_UP;
	return port->disabled ? IB_PORT_PHYS_STATE_DISABLED : IB_PORT_PHYS_STATE_POLLING;
}

static void set_link_state(struct fab_port *port, enum ib_port_state state)
{
	fab_port_set_state(port, state);
	fab_port_set_state(port->peer, state);
}

/* Take the link down, and up again unless an end is disabled. */
void fab_link_retrain(struct fab_port *port)
{
	if (!port->peer)
		return;
	set_link_state(port, IB_PORT_DOWN);
	port->info.link_width_active =
		port->faults[FAB_PORT_NARROW] || port->peer->faults[FAB_PORT_NARROW] ? IB_WIDTH_1X :
										       IB_WIDTH_4X;
	port->peer->info.link_width_active = port->info.link_width_active;
	if (!port->disabled && !port->peer->disabled)
		set_link_state(port, IB_PORT_INIT);
}

void fab_link_enable(struct fab_port *port, bool enable)
{
	lockdep_assert_held(&fab_lock);
	if (port->disabled != enable)
		return;
	port->disabled = !enable;
	fab_link_retrain(port);
}

void fab_link_connect(struct fab_port *a, struct fab_port *b)
{
	a->peer = b;
	b->peer = a;
	fab_link_retrain(a);
}

void fab_link_disconnect(struct fab_port *port)
{
	if (!port->peer)
		return;
	set_link_state(port, IB_PORT_DOWN);
	port->peer->peer = NULL;
	port->peer = NULL;
}

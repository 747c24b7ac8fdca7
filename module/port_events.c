// SPDX-License-Identifier: GPL-2.0
/* Passes on what happens to ports. */

#include "ats/policy.h"
#include "ats/publish.h"
#include "host/ib_arp.h"
#include "module/port_events.h"
#include "path/audit.h"
#include "path/probe.h"
#include "path/table.h"
#include "resolve/invalidate.h"
#include "resolve/repair.h"

static int port_attach(struct ib_at_port *port)
{
	int ret;

	port->sa = ib_at_sa_create(port);
	if (IS_ERR(port->sa))
		return PTR_ERR(port->sa);
	port->prober = ib_at_prober_create(port);
	ret = PTR_ERR_OR_ZERO(port->prober);
	if (ret)
		goto destroy_sa;

	ret = -ENOMEM;
	port->peers = ib_at_peers_create(ib_at_repair_neighbours);
	if (!port->peers)
		goto destroy_prober;
	port->awaited = ib_at_awaited_set_create();
	port->tables = ib_at_tables_create(port);
	port->info = ib_at_info_create(port, ib_at_tables_size_ended);
	port->auditor = ib_at_auditor_create(port);
	if (!port->awaited || !port->tables || !port->info || !port->auditor)
		goto destroy_peers;
	port->ats_policy = ib_at_ats_policy_create(port->sa);
	if (!port->ats_policy)
		goto destroy_peers;
	port->publisher = ib_at_publisher_create(port);
	if (port->publisher)
		return 0;

	kfree(port->ats_policy);
destroy_peers:
	kfree(port->auditor);
	kfree(port->info);
	kfree(port->tables);
	kfree(port->awaited);
	ib_at_peers_destroy(port->peers);
destroy_prober:
	ib_at_prober_destroy(port->prober);
destroy_sa:
	ib_at_sa_destroy(port->sa);
	return ret;
}

static void port_changing(struct ib_at_port *port)
{
	ib_at_sa_pause(port->sa);
}

static void port_invalidate(struct ib_at_port *port)
{
	ib_at_shared_queries_restart(port);
	ib_at_wake_up(&port->requests);
	ib_at_invalidate_port(port, &(struct ib_at_cache_filter){});
	ib_at_local_rescan(true);
}

static bool port_changed(struct ib_at_port *port, const struct ib_at_port_state *state)
{
	ib_at_audits_restart(port);
	ib_at_ats_policy_expire(port->ats_policy);
	if (state->gens.valid_from != state->gens.latest) {
		/* Only the SM has changed. Every port hears that, and IPoIB's joins go first. */
		ib_at_publisher_resync_in_turn(port->publisher, state);
	} else {
		port_invalidate(port);
		ib_at_publisher_resync(port->publisher);
		if (READ_ONCE(ib_at_params.local_service))
			ib_at_info_prefetch(state, true);
	}
	return ib_at_sa_resume(port->sa, state);
}

static void port_leaving(struct ib_at_port *port)
{
	ib_at_publisher_leave(port->publisher);
}

static void port_detach(struct ib_at_port *port)
{
	/* First, since a late probe starts a query. */
	ib_at_prober_destroy(port->prober);
	ib_at_auditor_stop(port->auditor);
	ib_at_info_stop(port->info);
	port_invalidate(port);
	ib_at_tables_stop(port->tables);
	ib_at_publisher_flush(port->publisher);
	ib_at_ats_policy_stop(port->ats_policy);
	ib_at_sa_pause(port->sa);
	ib_at_sa_destroy(port->sa);
	kfree(port->ats_policy);
	ib_at_publisher_destroy(port->publisher);
	kfree(port->auditor);
	kfree(port->tables);
	kfree(port->info);
	kfree(port->awaited);
	ib_at_peers_destroy(port->peers);
}

static const struct ib_at_port_ops port_ops = {
	.attach = port_attach,
	.changing = port_changing,
	.changed = port_changed,
	.leaving = port_leaving,
	.detach = port_detach,
};

int ib_at_port_events_init(void)
{
	return ib_at_ports_init(&port_ops);
}

void ib_at_port_events_exit(void)
{
	/* All ports wait for a dead SA together. */
	ib_at_publishers_each(ib_at_publisher_leave);
	ib_at_ports_exit();
}

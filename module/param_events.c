// SPDX-License-Identifier: GPL-2.0
/* Puts a changed module parameter into effect. */

#include <linux/module.h>

#include "ats/publish.h"
#include "core/params.h"
#include "local_service/control.h"
#include "module/param_events.h"
#include "path/audit.h"
#include "sa/node.h"

static void window_changed(struct ib_at_port *port)
{
	ib_at_sa_window_changed(port->sa);
}

static int param_changed(const void *param)
{
	if (param == &ib_at_params.local_service)
		return ib_at_service_apply();

	if (param == &ib_at_params.path_cache_max) {
		ib_at_cache_trim(&ib_at_path_cache);
		ib_at_cache_trim(&ib_at_node_cache);
	} else if (param == &ib_at_params.ats_publish || param == &ib_at_params.ats_lease_s) {
		ib_at_publishers_each(ib_at_publisher_resync);
	} else if (param == &ib_at_params.sa_window) {
		ib_at_ports_each(window_changed);
	} else if (param == &ib_at_params.qos_service_ids) {
		ib_at_ports_each(ib_at_audits_restart);
	} else if (param == &ib_at_params.path_audit_s) {
		ib_at_ports_each(ib_at_audits_reschedule);
	}
	return 0;
}

int ib_at_param_events_init(void)
{
	kernel_param_lock(THIS_MODULE);
	ib_at_params_watch(param_changed);
	/* ULPs need the module even if the service cannot start yet. */
	ib_at_service_apply();
	kernel_param_unlock(THIS_MODULE);
	return 0;
}

void ib_at_param_events_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	ib_at_params_watch(NULL);
	ib_at_service_exit();
	kernel_param_unlock(THIS_MODULE);
}

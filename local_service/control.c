// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the local service as the parameter asks for it, and tries again if it cannot start.
 *
 * A worker starts and stops it. On Enterprise Linux, joining the netlink group needs
 * CAP_NET_ADMIN, which SELinux denies to the program that loads modules at boot.
 */

#include "core/workqueues.h"
#include "local_service/control.h"
#include "local_service/service.h"
#include "sa/info.h"

/* No event says that another listener has gone, and looking costs next to nothing. */
#define RETRY_GAP (2 * HZ)

static void control_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(control, control_work);

/* The work writes the first two. */
static bool running;
static int start_error;
static bool unloading;

/* So that the first burst of queries finds the QoS claim and the subnet's size known. */
static void prefetch_info(struct ib_at_port *port)
{
	ib_at_info_prefetch(rcu_dereference(port->state), true);
}

static int try_start(void)
{
	int ret = ib_at_service_start();

	if (!ret)
		ib_at_ports_each(prefetch_info);
	/* A retry that fails as the last try did is not logged again. */
	if (ret == start_error)
		return ret;
	if (ret == -EADDRINUSE)
		pr_warn("local_service: another listener, such as ibacm, already answers path queries; stop it first\n");
	else if (ret)
		pr_warn("local_service: cannot start: %pe\n", ERR_PTR(ret));
	else
		pr_info("local_service: started after all\n");
	return ret;
}

static void control_work(struct work_struct *work)
{
	bool wanted = READ_ONCE(ib_at_params.local_service) && !READ_ONCE(unloading);
	int ret = 0;

	if (!wanted)
		ib_at_service_stop();
	else if (!running)
		ret = try_start();
	WRITE_ONCE(running, wanted && !ret);
	WRITE_ONCE(start_error, ret);
	if (ret)
		queue_delayed_work(ib_at_upkeep_wq, &control, RETRY_GAP);
}

struct ib_at_service_state ib_at_service_state(void)
{
	enum ib_at_service_mode asked = READ_ONCE(ib_at_params.local_service);

	return (struct ib_at_service_state){
		.asked = asked,
		.running = READ_ONCE(running) ? asked : IB_AT_SERVICE_OFF,
		.error = READ_ONCE(start_error),
	};
}

/* Start or stop it now. Returns why it has not started, and then goes on trying. */
int ib_at_service_apply(void)
{
	mod_delayed_work(ib_at_upkeep_wq, &control, 0);
	flush_work(&control.work);
	return READ_ONCE(start_error);
}

void ib_at_service_exit(void)
{
	WRITE_ONCE(unloading, true);
	ib_at_service_apply();
	cancel_delayed_work_sync(&control);
}

// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Documentation/architecture.md has the layers and the lock order. */

#include <linux/module.h>

#include "ats/ib_ats.h"
#include "core/params.h"
#include "local_service/service.h"
#include "module/events.h"
#include "netlink/family.h"
#include "sa/ib_sa_path.h"

static int __init ib_at_init(void)
{
	int ret;

	ret = ib_at_requests_init();
	if (ret)
		return ret;
	ret = ib_at_cache_init(&ib_at_path_cache, IB_AT_STAT_PATH_CACHE);
	if (ret)
		goto requests;
	ret = ib_at_cache_init(&ib_at_ats_cache, IB_AT_STAT_ATS_CACHE);
	if (ret)
		goto path_cache;
	ret = ib_at_events_init();
	if (ret)
		goto ats_cache;
	ret = ib_at_netlink_init();
	if (ret)
		goto events;

	kernel_param_lock(THIS_MODULE);
	ib_at_params_watch(ib_at_param_changed);
	/* ULPs need the module, with or without the service. */
	if (ib_at_params.local_service && ib_at_service_start())
		ib_at_params.local_service = 0;
	kernel_param_unlock(THIS_MODULE);
	return 0;

events:
	ib_at_events_exit();
ats_cache:
	ib_at_cache_destroy(&ib_at_ats_cache);
path_cache:
	ib_at_cache_destroy(&ib_at_path_cache);
requests:
	ib_at_requests_exit();
	return ret;
}

static void __exit ib_at_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	ib_at_params_watch(NULL);
	ib_at_service_stop();
	kernel_param_unlock(THIS_MODULE);

	ib_at_netlink_exit();
	ib_at_events_exit();
	ib_at_cache_destroy(&ib_at_ats_cache);
	ib_at_cache_destroy(&ib_at_path_cache);
	ib_at_requests_exit();
}

module_init(ib_at_init);
module_exit(ib_at_exit);

MODULE_DESCRIPTION("InfiniBand address translation");
MODULE_LICENSE("GPL");
MODULE_VERSION(IB_AT_VERSION);
MODULE_ALIAS_GENL_FAMILY(IB_AT_FAMILY_NAME);

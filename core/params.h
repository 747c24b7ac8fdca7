/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PARAMS_H
#define IB_AT_PARAMS_H

#include <linux/types.h>

/* The values of local_service. */
enum ib_at_service_mode {
	IB_AT_SERVICE_OFF,
	IB_AT_SERVICE_ON,
	IB_AT_SERVICE_OBSERVE,
};

/*
 * Module parameters. They change at any time, so use READ_ONCE(), or RCU for @qos_service_ids.
 * That is NULL if any service may have a rule.
 */
struct ib_at_params {
	unsigned int ats_publish;
	unsigned int ats_lease_s;
	unsigned int local_service;
	unsigned int sa_window;
	unsigned int path_refresh_s;
	unsigned int path_ttl_s;
	unsigned int path_grace_s;
	unsigned int path_batch;
	unsigned int path_cache_max;
	unsigned int path_confirm_ms;
	unsigned int path_audit_s;
	struct ib_at_service_ids __rcu *qos_service_ids;
};

extern struct ib_at_params ib_at_params;

void ib_at_params_watch(int (*changed)(const void *param));

#endif

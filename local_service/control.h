/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_LS_CONTROL_H
#define IB_AT_LS_CONTROL_H

#include "core/params.h"

/**
 * struct ib_at_service_state - what was asked for, and what runs
 * @asked: the parameter local_service
 * @running: the same, or %IB_AT_SERVICE_OFF if it has not started
 * @error: why its latest start failed, or 0
 */
struct ib_at_service_state {
	enum ib_at_service_mode asked;
	enum ib_at_service_mode running;
	int error;
};

struct ib_at_service_state ib_at_service_state(void);

/* The module's parameter lock serialises these. */
int ib_at_service_apply(void);
void ib_at_service_exit(void);

#endif

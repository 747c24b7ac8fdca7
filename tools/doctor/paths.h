/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_PATHS_H
#define IBAT_DOCTOR_PATHS_H

#include "doctor/context.h"

struct json_object *service_entries_read(void);
void check_paths(const struct doctor *doctor, const char *subject, struct json_object *cached,
		 struct json_object *fresh, struct json_object *service_entries);

#endif

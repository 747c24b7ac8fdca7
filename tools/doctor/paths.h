/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_PATHS_H
#define IBAT_DOCTOR_PATHS_H

#include "doctor/context.h"

/* An SA that draws from only two SLs gives this many equal ones once in 65,536 times. */
#define SL_REPEATS 16

const char *path_difference(struct json_object *a, struct json_object *b, bool ignore_sl);
struct json_object *service_entries_read(void);
void check_paths(const struct doctor *doctor, const char *subject, struct json_object *cached,
		 struct json_object *fresh, struct json_object *service_entries);

#endif

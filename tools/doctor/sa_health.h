/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_SA_HEALTH_H
#define IBAT_DOCTOR_SA_HEALTH_H

#include <json.h>
#include <stdint.h>

#include "options.h"

/* Of so many queries, so many were @lost. @round_trip_us is the others' median. */
struct sa_health {
	unsigned int sent;
	unsigned int lost;
	uint64_t round_trip_us;
};

uint64_t median(uint64_t *values, unsigned int count);
struct json_object *sa_health_measure(struct sa_health *health, const struct in6_addr *gid,
				      const struct options *options);
void report_sa_health(const char *subject, const struct sa_health *health);

#endif

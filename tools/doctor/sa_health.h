/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_SA_HEALTH_H
#define IBAT_DOCTOR_SA_HEALTH_H

#include <stdint.h>

/* Of so many queries, so many were @lost. @round_trip_us is the others' median. */
struct sa_health {
	unsigned int sent;
	unsigned int lost;
	uint64_t round_trip_us;
};

uint64_t now_us(void);
uint64_t median(uint64_t *values, unsigned int count);
void report_sa_health(const char *subject, const struct sa_health *health);

#endif

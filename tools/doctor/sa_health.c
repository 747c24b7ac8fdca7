// SPDX-License-Identifier: GPL-2.0
/* When an SA counts as slow or lossy. */

#include <stdlib.h>
#include <time.h>

#include "doctor/report.h"
#include "doctor/sa_health.h"
#include "output.h"
#include "record.h"

/* rdma_cm resends a query after a tenth of its time-out, which for many callers is 2 s. */
#define SLOW_US		200000
/* A fabric has no losses of its own, but a single one is no pattern. */
#define LOST_MAX	1

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

static int ascending(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

/* Sorts @values. 0 if there are none. */
uint64_t median(uint64_t *values, unsigned int count)
{
	qsort(values, count, sizeof(*values), ascending);
	return count ? values[count / 2] : 0;
}

void report_sa_health(const char *subject, const struct sa_health *health)
{
	char *text = format_text("the SA answers in %.1f ms, and lost %u of %u queries",
				 health->round_trip_us / 1000.0, health->lost, health->sent);
	json_object *finding;

	if (health->round_trip_us > SLOW_US)
		finding = found(WARNING, SA_SLOW, subject, "%s", text);
	else if (health->lost > LOST_MAX)
		finding = found(WARNING, SA_LOSSY, subject, "%s", text);
	else
		finding = passed("sa", subject, "%s", text);
	record_set_number(finding, "round_trip_us", health->round_trip_us);
	record_set_number(finding, "sent", health->sent);
	record_set_number(finding, "lost", health->lost);
	free(text);
}

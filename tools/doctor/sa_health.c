// SPDX-License-Identifier: GPL-2.0
/* An SA's round trip and loss, and when it counts as slow or lossy. */

#include <stdlib.h>

#include "ask.h"
#include "clock.h"
#include "doctor/report.h"
#include "doctor/sa_health.h"
#include "ib_at_netlink.h"
#include "output.h"
#include "record.h"

/* rdma_cm resends a query after a tenth of its time-out, which for many callers is 2 s. */
#define SLOW_US		200000
/* A fabric has no losses of its own, but a single one is no pattern. */
#define LOST_MAX	1
/* Every host of a cluster may run the doctor at once, so more are sent only after a loss. */
#define FEW_SAMPLES	8
#define MOST_SAMPLES	24
/* The module resends a query after 0.3 s at the earliest, less its jitter. */
#define RESENT_US	200000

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

static bool was_answered(json_object *answer)
{
	return !record_get(answer, "reason") || failed_for(answer, NO_PATH);
}

/*
 * Asks for the path to @gid in turn, for about one time-out, and returns the first answer. The
 * module resends by itself, so a query was lost if it took much longer than the quickest.
 */
json_object *sa_health_measure(struct sa_health *health, const struct in6_addr *gid,
			       const struct options *options)
{
	uint64_t us[MOST_SAMPLES], until = now_us() + options->value[OPT_TIMEOUT] * 1000;
	json_object *first = NULL;

	*health = (struct sa_health){};
	do {
		uint64_t began = now_us();
		json_object *answer = ask_gid(IB_AT_CMD_PATH, gid, options);

		us[health->sent++] = was_answered(answer) ? now_us() - began : UINT64_MAX;
		if (first)
			json_object_put(answer);
		else
			first = answer;
		median(us, health->sent);
		health->lost = 0;
		for (unsigned int i = 1; i < health->sent; i++)
			health->lost += us[i] - us[0] > RESENT_US;
	} while (was_answered(first) &&
		 health->sent < (health->lost ? MOST_SAMPLES : FEW_SAMPLES) &&
		 (now_us() < until || health->lost == LOST_MAX));
	health->round_trip_us = median(us, health->sent - health->lost);
	return first;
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

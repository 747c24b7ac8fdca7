// SPDX-License-Identifier: GPL-2.0
/* Who answers the kernel's path queries, whether that helps, and what audits have found. */

#include <stdlib.h>
#include <string.h>

#include "doctor/report.h"
#include "doctor/service.h"
#include "options.h"
#include "output.h"
#include "record.h"
#include "service_tally.h"
#include "show.h"
#include "stats.h"

#define BACK_PREFIX "service_back_"

/* Another listener does no harm until ib_at should answer too. */
static void check_ibacm(json_object *tally)
{
	if (!record_number(tally, "other_listeners"))
		passed("ibacm", "host", "no other service for path queries is seen");
	else if (!record_is(tally, "running", "off"))
		found(FAULT, IBACM_CONFLICT, "host",
		      "another service, such as ibacm, races with ib_at to answer path queries");
	else
		found(NOTE, IBACM_RUNNING, "host",
		      "another service, such as ibacm, answers rdma_cm's path queries");
}

/* Returns how many it has handed back, and adds them and their chief cause to @text. */
static uintmax_t add_hand_backs(char **text)
{
	json_object *counters = counters_read();
	uintmax_t back = 0, most = 0;
	const char *cause = NULL;

	json_object_object_foreach(counters, name, value) {
		uintmax_t count = json_object_get_int64(value);

		if (strncmp(name, BACK_PREFIX, strlen(BACK_PREFIX)))
			continue;
		back += count;
		if (count > most) {
			most = count;
			cause = name;
		}
	}
	if (cause)
		append_text(text, ", and handed back %ju, %ju as %s", back, most, cause);
	json_object_put(counters);
	return back;
}

void check_service(void)
{
	json_object *tallies = service_read();
	json_object *tally = json_object_array_get_idx(tallies, SINCE_LOADING);
	char *text = service_summary(tally);

	check_ibacm(tally);
	if (!record_is(tally, "running", record_get(tally, "asked")))
		found(FAULT, SERVICE_NOT_RUNNING, "host", "%s", text);
	else if (record_is(tally, "running", "on") &&
		 add_hand_backs(&text) > record_number(tally, "answered"))
		found(NOTE, SERVICE_HANDS_BACK, "host", "%s", text);
	else
		passed("service", "host", "%s", text);
	free(text);
	json_object_put(tallies);
}

/* The port has stopped each of these ways by itself, so none is a fault now. */
void check_audits(const struct link *link)
{
	json_object *interface = interface_read(link->ifindex);
	const char *service_id = record_get(interface, "service_id");

	if (record_lists(interface, "findings", "sharing")) {
		char *service = service_id ? service_text(strtoull(service_id, NULL, 0)) : NULL;

		found(WARNING, AUDIT_SHARING, link->name,
		      "%s has a path of its own, but had been given the shared one",
		      service ?: "a QoS class");
		free(service);
	}
	if (record_lists(interface, "findings", "tables"))
		found(WARNING, AUDIT_TABLES, link->name,
		      "twice in a row, a table of paths has differed from a single query");
	if (record_lists(interface, "findings", "sl-varies"))
		found(NOTE, SL_VARIES, link->name,
		      "the SA draws an SL for each query, so the cache serves only in an outage");
	json_object_put(interface);
}

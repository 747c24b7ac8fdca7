/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_REPORT_H
#define IBAT_DOCTOR_REPORT_H

#include <json.h>
#include <stdbool.h>

#include "defs.h"

enum status { OK, NOTE, WARNING, FAULT };

enum fault {
	MODULE_MISSING, NO_DEVICE, LINK_DOWN, PORT_HIDDEN, NO_SM, IPOIB_MISSING, NO_INTERFACE,
	INTERFACE_DOWN, NO_CARRIER, NO_ADDRESS, UNUSED, NO_PKEY, SA_SILENT, SA_BUSY, SA_REFUSED,
	ATS_DISABLED, ATS_PENDING, ATS_REFUSED, ATS_NO_SLOT, ATS_LOST, UNKNOWN_HOST, NO_ROUTE,
	NOT_INFINIBAND, SOURCE_NOT_LOCAL, NO_ARP_REPLY, BAD_NEIGHBOUR, NEIGHBOURS_FULL,
	LIMITED_MEMBER, NO_RECORD, AMBIGUOUS, ATS_MISMATCH, NO_PATH, PATH_DIFFERS, LOOKUP_FAILED,
	ARP_FLUX, ARP_ANNOUNCE, ARP_UNANSWERED, IBACM_RUNNING, IBACM_CONFLICT, RECENT_FAILURES,
	NO_GUID, STALE_MULTICAST, SA_RESTRICTED, ATS_LIMIT, SM_LIMITED, WRONG_PKEY, ARP_OFF,
	NO_SOLICIT, TENTATIVE, DUPLICATE_ADDRESS, STALE_NEIGHBOUR, ARP_IGNORED, PEER_GONE,
	OTHER_PARTITION, OTHER_SUBNET, PATH_RESTRICTED, UNKNOWN_LID, SERVICE_HANDS_BACK,
	PEERS_FAILED, SERVICE_NOT_RUNNING, SERVICE_SHARED, AUDIT_SHARING, AUDIT_TABLES, SL_VARIES,
	SA_SLOW, SA_LOSSY, NO_UMAD, NO_PEERS, NOT_TRIED, SA_DROPS, PROBES_IGNORED, PROBES_SLOW,
	PROBES_LAX, RECORD_DIFFERS, TABLE_DIFFERS, NOT_QUALIFIED, MODULE_TOO_OLD, MISROUTED,
	NO_FAILOVER, OLD_PREFIX, NOT_JOINED, NO_GROUP, JOIN_REFUSED, FAULTS
};

ATTRIBUTE(format(printf, 3, 4))
struct json_object *passed(const char *check, const char *subject, const char *format, ...);
ATTRIBUTE(format(printf, 4, 5))
struct json_object *found(enum status status, enum fault fault, const char *subject,
			  const char *format, ...);
bool lookup_failed(enum status status, const char *subject, json_object *answer);
bool failed_for(json_object *answer, enum fault fault);
size_t faults_found(void);
bool was_found(enum fault fault);
void peer_findings_begin(void);
void peer_findings_end(void);
void summarise(size_t peers, size_t faulty, size_t skipped);
int report_findings(void);

#endif

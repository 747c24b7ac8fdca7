// SPDX-License-Identifier: GPL-2.0
/* The faults that doctor and qualify know, and their findings. Scripts rely on the names. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "doctor/report.h"
#include "output.h"
#include "record.h"
#include "table.h"
#include "words.h"

/* A fault that the module finds has the name of the module's reason. */
static const struct {
	const char *name;
	const char *check;
	const char *advice;
} faults[FAULTS] = {
	[MODULE_MISSING] = { "module-missing", "module",
		"Run \"modprobe ib_at\". If that fails, the kernel log says why." },
	[NO_DEVICE] = { "no-device", "port",
		"Load the adapter's driver, and set its ports to InfiniBand, not Ethernet." },
	[LINK_DOWN] = { "link-down", "port",
		"Check the cable, and that the port is enabled here and on the switch." },
	[PORT_HIDDEN] = { "port-hidden", "port",
		"RDMA is in exclusive mode: run \"rdma dev set DEVICE netns NAME\"." },
	[NO_SM] = { "no-sm", "sm",
		"Start a subnet manager, such as opensm. If one runs, read its log." },
	[IPOIB_MISSING] = { "ipoib-missing", "ipoib", "Run \"modprobe ib_ipoib\"." },
	[NO_INTERFACE] = { "no-interface", "ipoib",
		"Run ibat in the interface's namespace, or move an interface into this one." },
	[INTERFACE_DOWN] = { "interface-down", "ipoib", "Run \"ip link set INTERFACE up\"." },
	[NO_CARRIER] = { "no-carrier", "ipoib",
		"If no cause follows, try again in a moment, and then read the SM's log." },
	[NO_ADDRESS] = { "no-address", "ipoib",
		"Run \"ip address add ADDRESS/PREFIX dev INTERFACE\"." },
	[UNUSED] = { "unused", "ipoib", "To check it anyway, run \"ibat doctor dev INTERFACE\"." },
	[NO_PKEY] = { "no-pkey", "pkey",
		"Add the port to the partition in the SM, or correct the interface's P_Key." },
	[SA_SILENT] = { "sa-silent", "sa",
		"Check with \"sminfo\" that the SM still runs, and check its load." },
	[SA_BUSY] = { "sa-busy", "sa",
		"Check the SM's load, and which hosts cause it." },
	[SA_REFUSED] = { "sa-refused", "sa", "Look up the status in the SM's log." },
	[ATS_DISABLED] = { "ats-disabled", "ats",
		"Write 1 to /sys/module/ib_at/parameters/ats_publish, unless nobody uses ATS." },
	[ATS_PENDING] = { "ats-pending", "ats",
		"Try again. If it stays so, check the SM's load and read its log." },
	[ATS_REFUSED] = { "ats-refused", "ats",
		"Look in the SM's log for why it refuses ServiceRecords." },
	[ATS_NO_SLOT] = { "ats-no-slot", "ats",
		"A port can publish 256 addresses in a partition; move or remove the rest." },
	[ATS_LOST] = { "ats-lost", "ats",
		"Write 0 and then 1 to /sys/module/ib_at/parameters/ats_publish." },
	[UNKNOWN_HOST] = { "unknown-host", "route", "Correct the name, or give an address." },
	[NO_ROUTE] = { "no-route", "route",
		"Add an address or a route on an IPoIB interface; see \"ip route\", \"ip rule\"." },
	[NOT_INFINIBAND] = { "not-infiniband", "route",
		"Use the peer's IPoIB address, or add a route over IPoIB." },
	[SOURCE_NOT_LOCAL] = { "source-not-local", "route",
		"Use a source from \"ibat local\". For one in a VRF, name the VRF with dev." },
	[NO_ARP_REPLY] = { "no-arp-reply", "neighbour",
		"Run \"ibat doctor\" on the peer: it must be up, with this address and P_Key." },
	[BAD_NEIGHBOUR] = { "bad-neighbour", "neighbour",
		"Correct the static entry in \"ip neigh\", or switch ARP on for the interface." },
	[NEIGHBOURS_FULL] = { "neighbours-full", "neighbour",
		"Raise net.ipv4.neigh.default.gc_thresh3, or its IPv6 twin." },
	[LIMITED_MEMBER] = { "limited-member", "pkey",
		"In the SM, make one of the two ports a full member. If one is, check the peer." },
	[NO_RECORD] = { "no-record", "ats",
		"Run \"ibat doctor\" on the peer. Reverse look-ups and gateways need its record." },
	[AMBIGUOUS] = { "ambiguous", "ats",
		"Leave the address on one port. \"saquery -S\" lists every claim." },
	[ATS_MISMATCH] = { "ats-mismatch", "ats",
		"Look for ARP flux on the peer, a duplicate address or an old neighbour entry." },
	[NO_PATH] = { "no-path", "path",
		"Run \"ibat doctor\" on the peer. If that is well, read the SM's log." },
	[PATH_DIFFERS] = { "path-differs", "path",
		"This entry is now replaced. Run \"ibat cache flush IP\" for others; reconnect." },
	[LOOKUP_FAILED] = { "lookup-failed", "lookup",
		"Find the reason under \"Why a request failed\" in reference.md." },
	[ARP_FLUX] = { "arp-flux", "sysctl",
		"Set net.ipv4.conf.all.arp_ignore=1, and no higher value on the interface." },
	[ARP_ANNOUNCE] = { "arp-announce", "sysctl",
		"Set net.ipv4.conf.all.arp_announce=2, and no higher value on the interface." },
	[ARP_UNANSWERED] = { "arp-unanswered", "sysctl",
		"Set arp_ignore=1, arp_filter=0 and rp_filter=2 for \"all\" and the interface." },
	[IBACM_RUNNING] = { "ibacm-running", "ibacm",
		"If you want local_service, stop ibacm.service and ibacm.socket first." },
	[IBACM_CONFLICT] = { "ibacm-conflict", "ibacm",
		"Stop ibacm.service and ibacm.socket, or set local_service to 0." },
	[RECENT_FAILURES] = { "recent-failures", "failures", "\"ibat failures\" lists them." },
	[NO_GUID] = { "no-guid", "port",
		"On the virtual function's host, run \"ip link set PF vf N port_guid GUID\"." },
	[STALE_MULTICAST] = { "stale-multicast", "ipoib",
		"Set the interface down and up again. A bond must be made anew." },
	[SA_RESTRICTED] = { "sa-restricted", "ats",
		"See sa_enhanced_trust_model in the SM. Under it, give an address to one port." },
	[ATS_LIMIT] = { "ats-limit", "ats",
		"Raise sa_etm_max_num_srvcs in the SM, or remove addresses." },
	[SM_LIMITED] = { "sm-limited", "pkey",
		"Add SELF=full to the default partition in the SM. If it is there, check the SM." },
	[WRONG_PKEY] = { "wrong-pkey", "pkey",
		"Make the interface anew with that P_Key; for a pod, in its network's settings." },
	[ARP_OFF] = { "arp-off", "neighbour", "Run \"ip link set INTERFACE arp on\"." },
	[NO_SOLICIT] = { "no-solicit", "sysctl", "Set it to 3, the default." },
	[TENTATIVE] = { "tentative", "neighbour", "Wait; if it stays so, lower dad_transmits." },
	[DUPLICATE_ADDRESS] = { "duplicate-address", "address",
		"Leave the address on one port. \"ibat reverse GID\" helps to name the other." },
	[STALE_NEIGHBOUR] = { "stale-neighbour", "neighbour",
		"It is now replaced; reconnect. Announce a moved address with \"arping -U\"." },
	[ARP_IGNORED] = { "arp-ignored", "neighbour",
		"On the peer, run \"ibat doctor OUR-IP\"; then see its firewall and tc filters." },
	[PEER_GONE] = { "peer-gone", "neighbour",
		"Its port is down or has left the partition. Run \"ibat doctor\" on the peer." },
	[OTHER_PARTITION] = { "other-partition", "pkey",
		"Use an interface in that partition, or move the peer into this one." },
	[OTHER_SUBNET] = { "other-subnet", "path",
		"Correct the GID, or give the SM a router and a prefix route to that subnet." },
	[PATH_RESTRICTED] = { "path-restricted", "path",
		"Ask for a smaller MTU, or correct this service's level in the SM's QoS policy." },
	[UNKNOWN_LID] = { "unknown-lid", "lid",
		"Its port is down, has another LID now, or shares no partition with this one." },
	[SERVICE_HANDS_BACK] = { "service-hands-back", "service",
		"The kernel asks the SA for those. Look the counter up in local-service.md." },
	[PEERS_FAILED] = { "peers-failed", "summary", "Run \"ibat doctor PEER\" for details." },
	[SERVICE_NOT_RUNNING] = { "service-not-running", "service",
		"Stop ibacm.service and ibacm.socket if they run; else read the kernel log." },
	[SERVICE_SHARED] = { "service-shared", "path",
		"Add the service to the parameter qos_service_ids, or set that to 1." },
	[AUDIT_SHARING] = { "audit-sharing", "audit",
		"Sharing has stopped for now. Add the service to qos_service_ids; reconnect." },
	[AUDIT_TABLES] = { "audit-tables", "audit",
		"Tables have stopped for now. Set path_batch=0, and report the SM's version." },
	[SL_VARIES] = { "sl-varies", "audit",
		"Nothing is wrong: dfsssp does so. The local service saves no queries here." },
	[SA_SLOW] = { "sa-slow", "sa", "Check the SM's load, and which hosts cause it." },
	[SA_LOSSY] = { "sa-lossy", "sa",
		"Check the SM's load, and the error counters of the links that lead to it." },
	[NO_UMAD] = { "no-umad", "umad", "Run it as root, after \"modprobe ib_umad\"." },
	[NO_PEERS] = { "no-peers", "peers",
		"Name some hosts of each kind that this one connects to." },
	[NOT_TRIED] = { "not-tried", "port", "Run \"ibat qualify dev INTERFACE\" for it." },
	[SA_DROPS] = { "sa-drops", "sa",
		"Nothing is wrong if the SM is hardened: ib_at does without these." },
	[PROBES_IGNORED] = { "probes-ignored", "probes",
		"ib_at asks the SA for such peers, so it saves fewer queries." },
	[PROBES_SLOW] = { "probes-slow", "probes",
		"ib_at asks the SA as well for such peers. Check their load." },
	[PROBES_LAX] = { "probes-lax", "probes",
		"A probe cannot tell this host from its LID's next owner. Report the adapter." },
	[RECORD_DIFFERS] = { "record-differs", "records",
		"If the SM has just changed it, run \"ibat cache flush\" and try again." },
	[TABLE_DIFFERS] = { "table-differs", "table",
		"Set path_batch=0, and report the SM's version." },
	[NOT_QUALIFIED] = { "not-qualified", "verdict", "Mend the faults above, and try again." },
	[MODULE_TOO_OLD] = { "module-too-old", "module",
		"Reload it: \"modprobe -r ib_at && modprobe ib_at\"." },
	[MISROUTED] = { "misrouted", "route",
		"Correct the mask, or that route or rule; see \"ip route get\" and \"ip rule\"." },
	[NO_FAILOVER] = { "no-failover", "bond",
		"Give the bond miimon=100, and a spare port in its subnet and partition." },
	[OLD_PREFIX] = { "old-prefix", "sm",
		"The port has missed a change. Reload its driver, so that it is read again." },
	[NOT_JOINED] = { "not-joined", "ipoib",
		"On that host, set the interface down and up again." },
	[NO_GROUP] = { "no-group", "ipoib", "In the SM, give the partition the ipoib flag." },
	[JOIN_REFUSED] = { "join-refused", "ipoib",
		"Look for \"ERR 1B\" with this port's GUID in the SM's log, and mend the group." },
};

static const char * const statuses[] = {
	[OK] = "ok", [NOTE] = "note", [WARNING] = "warning", [FAULT] = "fault",
};

static json_object *findings;
static const char *first_fault;
static size_t fault_count;
static bool were_found[FAULTS];
/* Which findings are about peers. If @brief, a table has only their warnings and faults. */
static struct {
	size_t first;
	size_t end;
	bool brief;
} peer_findings;

/* Every finding has every key. */
static json_object *add_finding(const char *check, enum status status, const char *subject,
				const char *format, va_list args)
{
	json_object *finding = must(json_object_new_object());
	char *message = vformat(format, args);

	record_set(finding, "check", check);
	record_set(finding, "status", statuses[status]);
	json_object_object_add(finding, "fault", NULL);
	record_set(finding, "subject", subject);
	record_set(finding, "message", message);
	json_object_object_add(finding, "advice", NULL);
	free(message);
	if (!findings)
		findings = must(json_object_new_array());
	json_object_array_add(findings, finding);
	return finding;
}

/* This and found() return the finding, to which more keys may be added. */
json_object *passed(const char *check, const char *subject, const char *format, ...)
{
	json_object *finding;
	va_list args;

	va_start(args, format);
	finding = add_finding(check, OK, subject, format, args);
	va_end(args);
	return finding;
}

json_object *found(enum status status, enum fault fault, const char *subject, const char *format,
		   ...)
{
	json_object *finding;
	va_list args;

	va_start(args, format);
	finding = add_finding(faults[fault].check, status, subject, format, args);
	va_end(args);
	record_set(finding, "fault", faults[fault].name);
	record_set(finding, "advice", faults[fault].advice);
	if (status == FAULT && !fault_count++)
		first_fault = faults[fault].name;
	were_found[fault] = true;
	return finding;
}

bool was_found(enum fault fault)
{
	return were_found[fault];
}

size_t faults_found(void)
{
	return fault_count;
}

void peer_findings_begin(void)
{
	peer_findings.first = json_object_array_length(findings);
}

void peer_findings_end(void)
{
	peer_findings.end = json_object_array_length(findings);
}

void summarise(size_t peers, size_t faulty, size_t skipped)
{
	char *text = format_text("%zu peers: %zu without a fault, %zu with one, %zu not checked",
				 peers, peers - faulty - skipped, faulty, skipped);
	const char *separator = ";";

	for (enum fault fault = 0; fault < FAULTS; fault++) {
		size_t count = 0;

		for (size_t i = peer_findings.first; i < peer_findings.end; i++)
			count += record_is(json_object_array_get_idx(findings, i), "fault",
					   faults[fault].name);
		if (!count)
			continue;
		append_text(&text, "%s %s %zu", separator, faults[fault].name, count);
		separator = ",";
	}
	if (faulty || skipped)
		found(FAULT, PEERS_FAILED, "peers", "%s", text);
	else
		passed("summary", "peers", "%s", text);
	peer_findings.brief = true;
	free(text);
}

bool failed_for(json_object *answer, enum fault fault)
{
	return is_word(record_get(answer, "reason"), faults[fault].name);
}

/* If @answer is a failure, makes it a finding. */
bool lookup_failed(enum status status, const char *subject, json_object *answer)
{
	const char *reason = record_get(answer, "reason"), *message = record_get(answer, "message");
	enum fault fault = 0;

	if (!reason)
		return false;
	while (fault < FAULTS && !failed_for(answer, fault))
		fault++;
	if (fault < FAULTS)
		found(status, fault, subject, "%s", message);
	else
		found(status, LOOKUP_FAILED, subject, "%s (%s)", message, reason);
	return true;
}

/* In a table, a fault's name and advice get a row below its message. */
static json_object *table_rows(void)
{
	json_object *rows = must(json_object_new_array());

	for (size_t i = 0; i < json_object_array_length(findings); i++) {
		json_object *finding = json_object_array_get_idx(findings, i), *row;
		char *text;

		if (peer_findings.brief && i >= peer_findings.first && i < peer_findings.end &&
		    (record_is(finding, "status", "ok") || record_is(finding, "status", "note")))
			continue;
		json_object_array_add(rows, json_object_get(finding));
		if (!record_get(finding, "fault"))
			continue;
		text = format_text("[%s] %s", record_get(finding, "fault"),
				   record_get(finding, "advice"));
		row = must(json_object_new_object());
		record_set(row, "status", "");
		record_set(row, "check", "");
		record_set(row, "subject", "");
		record_set(row, "message", text);
		json_object_array_add(rows, row);
		free(text);
	}
	json_object_put(findings);
	return rows;
}

/* Returns the exit status. */
int report_findings(void)
{
	print_records(json_output ? findings : table_rows(), "status check subject message");
	if (!first_fault)
		return EXIT_SUCCESS;
	fflush(stdout);
	complain("the first fault is %s", first_fault);
	return EXIT_FAILURE;
}

// SPDX-License-Identifier: GPL-2.0
/* Queries and probes through libibumad, which share no code with ib_at.ko. */

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "output.h"
#include "qualify/mad.h"

/* At most 100 MADs a second, and half of the 16 that some stacks let a port have open. */
#define GAP_MS			10
#define OPEN_MAX		8
#define CM_CLASS_VERSION	2
#define SA_WELL_KNOWN_GUID	0x0200000000000002ULL

/* A PathRecord's component mask. */
#define PATH_SERVICE_ID		(BIT(0) | BIT(1))
#define PATH_DGID		BIT(2)
#define PATH_SGID		BIT(3)
#define PATH_REVERSIBLE		BIT(11)
#define PATH_COUNT		BIT(12)
#define PATH_PKEY		BIT(13)
#define PATH_QOS_CLASS		BIT(14)
#define ONE_REVERSIBLE_PATH	0x81

/* Returns 0 or a negative errno. */
int mad_port_open(struct mad_port *mads, const struct port *port)
{
	char *device = must(strndup(port->name, strcspn(port->name, "/")));

	mads->id = umad_open_port(device, port->number);
	free(device);
	if (mads->id < 0)
		return mads->id;
	/* With no methods, an agent hears only the replies to its own MADs. */
	mads->sa_agent = umad_register(mads->id, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION,
				       UMAD_RMPP_VERSION, NULL);
	mads->cm_agent = umad_register(mads->id, UMAD_CLASS_CM, CM_CLASS_VERSION, 0, NULL);
	if (mads->sa_agent < 0 || mads->cm_agent < 0) {
		mad_port_close(mads);
		return -EPERM;
	}
	mads->sa = (ib_mad_addr_t){
		.qpn = htobe32(1),
		.qkey = htobe32(UMAD_QKEY),
		.lid = htobe16(port->sm_lid),
		.sl = read_number("%s/sm_sl", port->path),
		.pkey_index = port_pkey_index(port, port_pkey(port, PKEY_DEFAULT)),
	};
	return 0;
}

/* A virtual function needs one on every packet. */
void mad_port_use_grh(struct mad_port *mads, const struct port *port)
{
	mads->sa.grh_present = 1;
	mads->sa.hop_limit = 1;
	memcpy(mads->sa.gid, &port->gid, GID_PREFIX_SIZE);
	mads->sa.ib_gid.global.interface_id = htobe64(SA_WELL_KNOWN_GUID);
}

void mad_port_close(struct mad_port *mads)
{
	umad_close_port(mads->id);
}

/* The caller fills in the record. */
struct exchange sa_exchange(const struct mad_port *mads, uint8_t method, uint16_t attribute,
			    uint64_t mask)
{
	return (struct exchange){
		.request.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = UMAD_CLASS_SUBN_ADM,
			.class_version = UMAD_SA_CLASS_VERSION,
			.method = method,
			.attr_id = htobe16(attribute),
		},
		.request.comp_mask = htobe64(mask),
		.to = mads->sa,
	};
}

/* With a @service_id it is the question that rdma_cm asks. With no @dgid it asks for a table. */
struct exchange path_exchange(const struct mad_port *mads, const struct link *link,
			      const struct in6_addr *dgid, const uint64_t *service_id)
{
	struct path_record path = {
		.service_id = htobe64(service_id ? *service_id : 0),
		.dgid = dgid ? *dgid : in6addr_any,
		.sgid = link->gid,
		.reversible_and_count = ONE_REVERSIBLE_PATH,
		.pkey = htobe16(link->pkey),
	};
	struct exchange exchange;

	exchange = sa_exchange(mads, dgid ? UMAD_METHOD_GET : UMAD_SA_METHOD_GET_TABLE,
			       UMAD_SA_ATTR_PATH_REC,
			       PATH_SGID | PATH_REVERSIBLE | PATH_COUNT | PATH_PKEY |
			       (dgid ? PATH_DGID : 0) |
			       (service_id ? PATH_SERVICE_ID | PATH_QOS_CLASS : 0));
	memcpy(exchange.request.data, &path, sizeof(path));
	return exchange;
}

/* Returns false if it could not be sent. */
static bool send_one(const struct mad_port *mads, struct exchange *exchange, int timeout_ms)
{
	struct ib_user_mad *umad = must(calloc(1, umad_size() + sizeof(exchange->request)));
	bool for_sa = exchange->request.mad_hdr.mgmt_class == UMAD_CLASS_SUBN_ADM;
	static uint32_t tid;
	int ret;

	exchange->request.mad_hdr.tid = htobe64(++tid);
	memcpy(umad_get_mad(umad), &exchange->request, sizeof(exchange->request));
	umad->addr = exchange->to;
	exchange->us = now_us();
	ret = umad_send(mads->id, for_sa ? mads->sa_agent : mads->cm_agent, umad,
			sizeof(exchange->request), timeout_ms, 0);
	free(umad);
	return !ret;
}

/* Returns true if a MAD has ended: the kernel gives each back with its reply, or timed out. */
static bool receive_one(const struct mad_port *mads, struct exchange *list, size_t count, int ms)
{
	int length = sizeof(struct umad_sa_packet), ret;
	struct ib_user_mad *umad = NULL;
	const struct umad_hdr *header;

	/* A table is longer than one MAD. The first call then says how long. */
	do {
		free(umad);
		umad = must(calloc(1, umad_size() + length));
		ret = umad_recv(mads->id, umad, &length, ms);
	} while (ret == -ENOSPC);

	header = umad_get_mad(umad);
	for (size_t i = 0; ret >= 0 && !umad_status(umad) && i < count; i++) {
		/* The kernel puts its own number into the high half of a transaction ID. */
		if ((uint32_t)be64toh(header->tid ^ list[i].request.mad_hdr.tid) || list[i].reply)
			continue;
		list[i].reply = umad;
		list[i].length = length;
		list[i].us = now_us() - list[i].us;
		return true;
	}
	free(umad);
	return ret >= 0;
}

static void run_unanswered(const struct mad_port *mads, struct exchange *list, size_t count,
			   int timeout_ms)
{
	uint64_t sent_at = 0;
	size_t next = 0, open = 0;

	/* A table that stalls half-way is never given back. */
	while ((next < count || open) && (!open || now_us() - sent_at < 2000ULL * timeout_ms)) {
		if (next < count && list[next].reply) {
			next++;
		} else if (next < count && open < OPEN_MAX && now_us() - sent_at >= GAP_MS * 1000) {
			sent_at = now_us();
			open += send_one(mads, &list[next++], timeout_ms);
		} else if (receive_one(mads, list, count, GAP_MS) && open) {
			open--;
		}
	}
}

/* Send each until it has a reply, at most @tries times. */
void exchanges_run(const struct mad_port *mads, struct exchange *list, size_t count,
		   unsigned int tries, int timeout_ms)
{
	while (tries--)
		run_unanswered(mads, list, count, timeout_ms);
}

void exchanges_free(struct exchange *list, size_t count)
{
	while (count--) {
		free(list[count].reply);
		list[count].reply = NULL;
	}
}

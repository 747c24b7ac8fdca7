// SPDX-License-Identifier: GPL-2.0
/* Built as the module's files are, and linked with them. */

#include <rdma/rdma_user_cm.h>

#include "ats/record.h"
#include "ats/turn.h"
#include "module.h"
#include "path/budget.h"
#include "path/decide.h"
#include "sa/path_record.h"

#define LEASE_S 900

/* For the kernel's query, with a sound SA and peers that answer probes. */
enum step module_decide(int is_cached, int is_asked)
{
	struct ib_at_decision decision = ib_at_decide(&(struct ib_at_facts){
		.path = is_cached ? IB_AT_PATH_VALID : IB_AT_PATH_ABSENT,
		.peer = IB_AT_PEER_CONFIRMED,
		.fallback = true,
	});

	if (!decision.ask)
		return STEP_HIT;
	return is_asked ? STEP_WAIT : STEP_ASK;
}

unsigned int module_table_price(unsigned int size, unsigned char discount)
{
	return ib_at_table_price(size, discount);
}

unsigned int module_table_wait_us(unsigned int size)
{
	return ib_at_table_wait_us(size);
}

unsigned int module_first_audits(void)
{
	return IB_AT_FIRST_AUDITS;
}

unsigned int module_turn_ms(unsigned int lid)
{
	return ib_at_ats_turn_ms(lid, 0);
}

static union ib_gid gid_of(u64 guid)
{
	return (union ib_gid){ .global = { cpu_to_be64(0xfe80ULL << 48), cpu_to_be64(guid) } };
}

/* With a TCP port, it is the question that rdma_cm asks. */
void module_fill_path(void *mad, unsigned long long from, unsigned long long peer,
		      unsigned int tcp_port)
{
	struct ib_at_path_key key = {
		.options.num_paths = 1,
		.peer = { .gid = gid_of(peer), .pkey = IB_DEFAULT_PKEY_FULL },
	};
	union ib_gid sgid = gid_of(from);

	if (tcp_port) {
		key.options.has = IB_AT_HAS_SERVICE_ID | IB_AT_HAS_QOS_CLASS;
		key.options.service_id = cpu_to_be64(RDMA_PS_TCP << 16 | tcp_port);
	}
	ib_at_path_query_fill(mad, &key, &sgid);
}

void module_fill_claim(void *mad)
{
	ib_at_sa_fill_class_port_info(mad);
}

void module_fill_listing(void *mad, unsigned long long guid)
{
	union ib_gid gid = gid_of(guid);

	ib_at_ats_fill_by_gid(mad, &gid);
}

void module_fill_record(void *mad, unsigned long long guid, int withdraw)
{
	struct ib_at_ats_record record = { .gid = gid_of(guid), .pkey = IB_DEFAULT_PKEY_FULL };

	ipv6_addr_set_v4mapped(cpu_to_be32(10 << 24 | (guid & 0xffffff)), &record.ip);
	if (withdraw)
		ib_at_ats_fill_delete(mad, &record);
	else
		ib_at_ats_fill_set(mad, &record, LEASE_S);
}

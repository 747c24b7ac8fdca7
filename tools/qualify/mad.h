/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_QUALIFY_MAD_H
#define IBAT_QUALIFY_MAD_H

#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>

#include "host_files.h"
#include "host_links.h"

/* A PathRecord as it is on the wire. */
struct path_record {
	uint64_t service_id;
	struct in6_addr dgid;
	struct in6_addr sgid;
	uint16_t dlid;
	uint16_t slid;
	uint32_t flow_and_hops;
	uint8_t traffic_class;
	uint8_t reversible_and_count;
	uint16_t pkey;
	uint16_t class_and_sl;
	uint8_t mtu;
	uint8_t rate;
	uint8_t packet_life;
	uint8_t rest[7];
};

/**
 * struct exchange - one MAD, and what came of it
 * @request: of the SA's class or the CM's
 * @to: where it goes
 * @reply: the whole reply with its sender's address, or NULL; see exchanges_free()
 * @length: the bytes of its MAD
 * @us: when the latest try left, and once there is a reply, its round trip
 */
struct exchange {
	struct umad_sa_packet request;
	ib_mad_addr_t to;
	struct ib_user_mad *reply;
	int length;
	uint64_t us;
};

/* An open port, with an agent for each class, and the way to its SA. */
struct mad_port {
	int id;
	int sa_agent;
	int cm_agent;
	ib_mad_addr_t sa;
};

static inline struct umad_sa_packet *reply_of(const struct exchange *exchange)
{
	return exchange->reply ? umad_get_mad(exchange->reply) : NULL;
}

/* The record that a Get has brought, or NULL. */
static inline const void *record_in(const struct exchange *exchange)
{
	const struct umad_sa_packet *reply = reply_of(exchange);

	return reply && !reply->mad_hdr.status ? reply->data : NULL;
}

int mad_port_open(struct mad_port *mads, const struct port *port);
void mad_port_use_grh(struct mad_port *mads, const struct port *port);
void mad_port_close(struct mad_port *mads);
struct exchange sa_exchange(const struct mad_port *mads, uint8_t method, uint16_t attribute,
			    uint64_t mask);
struct exchange path_exchange(const struct mad_port *mads, const struct link *link,
			      const struct in6_addr *dgid, const uint64_t *service_id);
void exchanges_run(const struct mad_port *mads, struct exchange *list, size_t count,
		   unsigned int tries, int timeout_ms);
void exchanges_free(struct exchange *list, size_t count);

#endif

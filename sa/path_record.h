/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_RECORD_H
#define IB_AT_SA_PATH_RECORD_H

#include <rdma/ib_mad.h>

#include "sa/key.h"

#define IB_AT_HAS_ANY (IB_AT_HAS_SERVICE_ID | IB_AT_HAS_QOS_CLASS | IB_AT_HAS_TRAFFIC_CLASS)

/**
 * struct ib_at_path_options - which of a peer's paths; what was not given is zero
 * @service_id: with %IB_AT_HAS_SERVICE_ID
 * @qos_class: with %IB_AT_HAS_QOS_CLASS
 * @traffic_class: with %IB_AT_HAS_TRAFFIC_CLASS
 * @has: those flags
 * @min_mtu: an &enum ib_mtu
 * @num_paths: at least 1
 * @zero: in place of padding, since options are compared as memory
 */
struct ib_at_path_options {
	__be64 service_id;
	u16 qos_class;
	u8 traffic_class;
	u8 has;
	u8 min_mtu;
	u8 num_paths;
	u16 zero;
};

/* All that a path query asks, but for the SGID. With no GID, it is for every peer. */
struct ib_at_path_key {
	struct ib_at_path_options options;
	struct ib_at_key peer;
};

static_assert(sizeof(struct ib_at_path_key) == 5 * sizeof(u64));

static inline bool ib_at_options_equal(const struct ib_at_path_options *a,
				       const struct ib_at_path_options *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline void ib_at_options_drop_service_id(struct ib_at_path_options *options)
{
	options->service_id = 0;
	options->has &= ~IB_AT_HAS_SERVICE_ID;
}

/* Leave out what an SA without QoS ignores. IPoIB always sends a traffic class. */
static inline void ib_at_options_make_plain(struct ib_at_path_options *options)
{
	options->service_id = 0;
	options->qos_class = 0;
	options->has = options->traffic_class ? IB_AT_HAS_TRAFFIC_CLASS : 0;
}

void ib_at_path_query_fill(struct ib_sa_mad *mad, const struct ib_at_path_key *key,
			   const union ib_gid *sgid);
void ib_at_path_query_fill_lid(struct ib_sa_mad *mad, const union ib_gid *sgid, u16 dlid);
bool ib_at_path_answers(const struct sa_path_rec *path, const struct ib_at_path_key *key,
			const union ib_gid *sgid);
ib_sa_comp_mask ib_at_path_compare(const struct sa_path_rec *a, const struct sa_path_rec *b);

#endif

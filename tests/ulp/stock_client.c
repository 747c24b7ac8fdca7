// SPDX-License-Identifier: GPL-2.0
/* The sample client as it is before it adopts ib_at: without the header, and its two calls. */

#define IB_AT_ADDR_H
#define ib_at_rdma_resolve_route(id, tos, timeout_ms) \
	((void)(tos), rdma_resolve_route(id, timeout_ms))
#define ib_at_rdma_destroy_id rdma_destroy_id

#include "samples/cm_client.c"

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_WIRE_H
#define IB_AT_SA_WIRE_H

#include <rdma/ib_mad.h>

#include "ib_addr.h"

#define IB_AT_PATH_REC_SIZE	64

/* In a MAD's status. */
#define IB_AT_SA_STATUS_BUSY		0x0001
#define IB_AT_SA_STATUS_NO_RESOURCES	0x0100
#define IB_AT_SA_STATUS_NO_RECORDS	0x0300
#define IB_AT_SA_STATUS_TOO_MANY	0x0400
#define IB_AT_SA_STATUS_BAD_GID		0x0500

/**
 * struct ib_at_sa_reply - the SA's answer to one query, read record by record
 * @reason: %IB_AT_OK, also for "no records"; else why there is no answer
 * @status: the MAD's status
 * @method: the request's
 * @generation: the port's generation when the query left
 * @left: records not yet read
 * @stride: bytes from one record to the next
 * @offset: where the next record starts in @segment
 * @segment: the RMPP segment being read
 * @segments: the list of all
 */
struct ib_at_sa_reply {
	enum ib_at_reason reason;
	u16 status;
	u8 method;
	u32 generation;
	unsigned int left;
	unsigned int stride;
	unsigned int offset;
	const struct list_head *segment;
	const struct list_head *segments;
};

void ib_at_sa_reply_open(struct ib_at_sa_reply *reply, const struct ib_mad_hdr *request,
			 const struct ib_mad_recv_wc *wc, size_t record_size);
void ib_at_sa_reply_read(struct ib_at_sa_reply *reply, void *record, size_t size);
bool ib_at_sa_unpack_path(void *record, struct sa_path_rec *path);
bool ib_at_sa_reply_read_path(struct ib_at_sa_reply *reply, struct sa_path_rec *path);
void ib_at_sa_fill_class_port_info(struct ib_sa_mad *mad);

#endif

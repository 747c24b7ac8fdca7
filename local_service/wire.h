/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_LS_WIRE_H
#define IB_AT_LS_WIRE_H

#include <net/netlink.h>
#include <rdma/rdma_netlink.h>
#include <uapi/rdma/ib_user_sa.h>

#include "ib_addr.h"

enum ib_at_ls_kind {
	IB_AT_LS_PATH,
	IB_AT_LS_ADDRESS,
	/* IPoIB's or SRP's. They keep a path and never report that it failed. */
	IB_AT_LS_ONE_WAY,
	IB_AT_LS_UNKNOWN,
};

/* What the kernel asks its local service, with no namespace or deadline set. */
union ib_at_ls_request {
	struct {
		struct ib_at_gid_args path;
		struct ib_at_path_opts opts;
	};
	struct ib_at_addr_args addr;
};

struct ib_at_ls_reply {
	struct nlmsghdr header;
	struct nlattr attr;
	union {
		struct ib_path_rec_data path;
		u8 dgid[sizeof(union ib_gid)];
		u32 timeout_ms;
	};
};

enum ib_at_ls_kind ib_at_ls_parse(const struct nlmsghdr *nlh, size_t len,
				  union ib_at_ls_request *request);
void ib_at_ls_hand_back(struct ib_at_ls_reply *reply, u16 type, u32 seq);
void ib_at_ls_set_path(struct ib_at_ls_reply *reply, struct sa_path_rec *path);
void ib_at_ls_set_dgid(struct ib_at_ls_reply *reply, const union ib_gid *dgid);
void ib_at_ls_set_timeout(struct ib_at_ls_reply *message, u32 timeout_ms);

#endif

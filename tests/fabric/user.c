// SPDX-License-Identifier: GPL-2.0
/*
 * Verbs for user space. libibverbs picks a provider by the driver's ID. That for qib, at
 * ABI version 1, maps no queues and makes a system call for every verb. So an HCA that
 * poses as one needs no provider of its own, and its users share the kernel's verbs.
 */

#include <linux/uaccess.h>

#include "user.h"

#define COMMAND(name) BIT_ULL(IB_USER_VERBS_CMD_##name)

/* Later kernels allow all but the last four by default. */
#define COMMANDS (COMMAND(GET_CONTEXT) | COMMAND(QUERY_DEVICE) | COMMAND(QUERY_PORT) |		\
		  COMMAND(ALLOC_PD) | COMMAND(DEALLOC_PD) | COMMAND(REG_MR) | COMMAND(DEREG_MR) | \
		  COMMAND(CREATE_AH) | COMMAND(DESTROY_AH) | COMMAND(CREATE_COMP_CHANNEL) |	\
		  COMMAND(CREATE_CQ) | COMMAND(DESTROY_CQ) | COMMAND(CREATE_QP) |		\
		  COMMAND(QUERY_QP) | COMMAND(MODIFY_QP) | COMMAND(DESTROY_QP) |		\
		  COMMAND(ATTACH_MCAST) | COMMAND(DETACH_MCAST) | COMMAND(POST_SEND) |		\
		  COMMAND(POST_RECV) | COMMAND(POLL_CQ) | COMMAND(REQ_NOTIFY_CQ))

struct fab_ucontext {
	struct ib_ucontext ibucontext;
};

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

/* A context has no state, and nothing is mapped. */
static void end_ucontext(struct ib_ucontext *context)
{
}

static const struct ib_device_ops user_ops = {
	.driver_id = RDMA_DRIVER_QIB,
	.uverbs_abi_ver = 1,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = end_ucontext,
	.disassociate_ucontext = end_ucontext,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, fab_ucontext, ibucontext),
};

void fab_user_enable(struct ib_device *ibdev)
{
	ibdev->uverbs_cmd_mask |= COMMANDS;
	ib_set_device_ops(ibdev, &user_ops);
}

/* Inline data has no key, and is the caller's to reuse on return. Returns its length. */
int fab_user_read_inline(const struct fab_sgl *from, void *buffer, u32 room)
{
	const struct ib_sge *sge;
	u32 length = 0;

	for (sge = from->sge; sge < from->sge + from->count; sge++) {
		if (sge->length > room - length)
			return -EINVAL;
		if (copy_from_user(buffer + length, u64_to_user_ptr(sge->addr), sge->length))
			return -EFAULT;
		length += sge->length;
	}
	return length;
}

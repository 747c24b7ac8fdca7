/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels that only the fabric sees. */
#ifndef COMPAT_FABRIC_H
#define COMPAT_FABRIC_H

#include <rdma/ib_verbs.h>

/* Every port number grew from 8 to 32 bits at once. */
#define compat_port_num typeof(((struct ib_qp *)NULL)->port)

static inline void compat_claim_local_dma_lkey(struct ib_device_attr *attr)
{
#ifdef HAVE_KERNEL_CAP_FLAGS
	attr->kernel_cap_flags |= IBK_LOCAL_DMA_LKEY;
#else
	attr->device_cap_flags |= IB_DEVICE_LOCAL_DMA_LKEY;
#endif
}

#ifdef HAVE_CREATE_CQ_BUNDLE
#define COMPAT_CREATE_CQ_USER_ARGS struct uverbs_attr_bundle *attrs
#else
#define COMPAT_CREATE_CQ_USER_ARGS struct ib_udata *udata
#endif

#ifdef HAVE_CREATE_USER_AH
#define COMPAT_CREATE_AH_OPS(create) .create_ah = create, .create_user_ah = create
#else
#define COMPAT_CREATE_AH_OPS(create) .create_ah = create
#endif

#ifdef HAVE_REG_USER_MR_DMAH
#define COMPAT_REG_MR_USER_ARGS struct ib_dmah *dmah, struct ib_udata *udata
#else
#define COMPAT_REG_MR_USER_ARGS struct ib_udata *udata
#endif

#endif

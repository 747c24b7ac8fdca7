/* SPDX-License-Identifier: GPL-2.0 */
/* Driver operations whose last parameters differ between kernels. */
#ifndef COMPAT_FABRIC_H
#define COMPAT_FABRIC_H

#ifdef HAVE_CREATE_CQ_BUNDLE
#define COMPAT_CREATE_CQ_USER_ARGS struct uverbs_attr_bundle *attrs
#else
#define COMPAT_CREATE_CQ_USER_ARGS struct ib_udata *udata
#endif

#ifdef HAVE_REG_USER_MR_DMAH
#define COMPAT_REG_MR_USER_ARGS struct ib_dmah *dmah, struct ib_udata *udata
#else
#define COMPAT_REG_MR_USER_ARGS struct ib_udata *udata
#endif

#endif

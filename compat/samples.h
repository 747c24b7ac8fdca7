/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels that only the samples see. */
#ifndef COMPAT_SAMPLES_H
#define COMPAT_SAMPLES_H

#include <rdma/ib_cm.h>

/* This comes before a sample's first line, which defines its own. */
#undef pr_fmt

#ifndef HAVE_CM_LISTEN_NO_MASK
#define ib_cm_listen(id, service_id) ib_cm_listen(id, service_id, 0)
#endif

#endif

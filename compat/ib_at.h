/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels that ib_at.ko and its tests see. */
#ifndef IB_AT_COMPAT_H
#define IB_AT_COMPAT_H

#include <linux/workqueue.h>

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels that only the tests' ULP sees. */
#ifndef COMPAT_ULP_H
#define COMPAT_ULP_H

#include <linux/hrtimer.h>

/* What ib_sa_path_rec_get() gives its callback. */
#ifdef HAVE_PATH_CALLBACK_SINGLE
#define COMPAT_PATH_ARGS struct sa_path_rec *path
#else
#define COMPAT_PATH_ARGS struct sa_path_rec *path, unsigned int count
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif

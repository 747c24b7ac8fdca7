// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

void *probe = hrtimer_setup;

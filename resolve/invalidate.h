/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_FORGET_H
#define IB_AT_FORGET_H

#include "sa/cache.h"

unsigned int ib_at_forget(const struct ib_at_cache_filter *filter);

#endif

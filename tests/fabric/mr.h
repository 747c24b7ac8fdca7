/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_MR_H
#define FAB_MR_H

#include "verbs.h"

extern const struct ib_device_ops fab_mr_ops;
bool fab_mr_register(struct ib_pd *pd, u32 key, int access);
bool fab_mr_invalidate(struct ib_pd *pd, u32 key);
u64 fab_sgl_length(const struct fab_sgl *sgl);
bool fab_sgl_allows(const struct fab_sgl *sgl, int access);
void fab_sgl_copy(const struct fab_sgl *to, const struct fab_sgl *from);

#endif

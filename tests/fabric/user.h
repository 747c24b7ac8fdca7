/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_USER_H
#define FAB_USER_H

#include "verbs.h"

void fab_user_enable(struct ib_device *ibdev);
int fab_user_read_inline(const struct fab_sgl *from, void *buffer, u32 room);

#endif

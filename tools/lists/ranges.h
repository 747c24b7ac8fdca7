/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_LISTS_RANGES_H
#define IBAT_LISTS_RANGES_H

#include "lists/list.h"

void list_add_range(struct list *list, const char *pattern);

#endif

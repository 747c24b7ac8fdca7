/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_LISTS_FILE_H
#define IBAT_LISTS_FILE_H

#include "lists/list.h"

void list_add_file(struct list *list, const char *path);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_LISTS_RECORD_H
#define IBAT_LISTS_RECORD_H

#include "lists/list.h"

/* The words of one line, which point into it. */
struct words {
	char **list;
	size_t count;
};

struct words words_split(char *line);
void list_add_line(struct list *list, char *line, bool one_host);
void list_add_argument(struct list *list, const char *argument);

#endif

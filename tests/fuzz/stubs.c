// SPDX-License-Identifier: GPL-2.0
/* What the kernel's code calls only when something is wrong. */

#include <linux/list.h>
#include <linux/printk.h>

#include "fuzz.h"

int _printk(const char *format, ...)
{
	dprintf(2, "printk: %s", format);
	abort();
}

bool __list_add_valid_or_report(struct list_head *new, struct list_head *prev,
				struct list_head *next)
{
	CHECK(next->prev == prev && prev->next == next);
	return true;
}

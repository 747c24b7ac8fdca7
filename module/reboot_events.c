// SPDX-License-Identifier: GPL-2.0
/* Withdraws this host's ATS records when it shuts down. */

#include <linux/reboot.h>

#include "ats/publish.h"
#include "module/reboot_events.h"

/* All ports wait for a dead SA together. */
static int withdraw_all(struct notifier_block *block, unsigned long event, void *data)
{
	ib_at_publishers_each(ib_at_publisher_leave);
	ib_at_publishers_each(ib_at_publisher_flush);
	return NOTIFY_DONE;
}

static struct notifier_block reboot_notifier = { .notifier_call = withdraw_all };

int ib_at_reboot_events_init(void)
{
	return register_reboot_notifier(&reboot_notifier);
}

void ib_at_reboot_events_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
}

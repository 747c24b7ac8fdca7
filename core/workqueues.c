// SPDX-License-Identifier: GPL-2.0
/* The module's work queues. */

#include "compat/ib_at.h"
#include "core/workqueues.h"

struct workqueue_struct *ib_at_wq;
struct workqueue_struct *ib_at_callback_wq;
struct workqueue_struct *ib_at_port_wq;
struct workqueue_struct *ib_at_upkeep_wq;

/* Each may queue work on those before it. Per CPU, so that a burst starts few threads. */
static const struct {
	struct workqueue_struct **wq;
	const char *name;
	unsigned int flags;
} queues[] = {
	{ &ib_at_callback_wq, "ib_at_callback", WQ_MEM_RECLAIM | WQ_PERCPU },
	{ &ib_at_wq, "ib_at", WQ_MEM_RECLAIM | WQ_PERCPU },
	{ &ib_at_port_wq, "ib_at_port", WQ_MEM_RECLAIM | WQ_PERCPU },
	{ &ib_at_upkeep_wq, "ib_at_upkeep", WQ_UNBOUND },
};

static void destroy_first(unsigned int count)
{
	while (count--)
		destroy_workqueue(*queues[count].wq);
}

int ib_at_workqueues_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(queues); i++) {
		*queues[i].wq = alloc_workqueue("%s", queues[i].flags, 0, queues[i].name);
		if (!*queues[i].wq) {
			destroy_first(i);
			return -ENOMEM;
		}
	}
	return 0;
}

void ib_at_workqueues_exit(void)
{
	destroy_first(ARRAY_SIZE(queues));
}

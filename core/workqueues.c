// SPDX-License-Identifier: GPL-2.0
/* The module's work queues. */

#include "compat/ib_at.h"
#include "core/workqueues.h"

struct workqueue_struct *ib_at_wq;
struct workqueue_struct *ib_at_callback_wq;
struct workqueue_struct *ib_at_upkeep_wq;

int ib_at_workqueues_init(void)
{
	/* Per CPU, so that a burst starts new threads only for work that sleeps. */
	ib_at_wq = alloc_workqueue("ib_at", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!ib_at_wq)
		return -ENOMEM;
	ib_at_callback_wq = alloc_workqueue("ib_at_callback", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!ib_at_callback_wq)
		goto destroy_wq;
	ib_at_upkeep_wq = alloc_workqueue("ib_at_upkeep", WQ_UNBOUND, 0);
	if (ib_at_upkeep_wq)
		return 0;

	destroy_workqueue(ib_at_callback_wq);
destroy_wq:
	destroy_workqueue(ib_at_wq);
	return -ENOMEM;
}

void ib_at_workqueues_exit(void)
{
	destroy_workqueue(ib_at_upkeep_wq);
	destroy_workqueue(ib_at_wq);
	destroy_workqueue(ib_at_callback_wq);
}

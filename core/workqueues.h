/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_WORKQUEUES_H
#define IB_AT_WORKQUEUES_H

#include <linux/workqueue.h>

/* For work that the answering of requests depends on. It never sleeps, not even for memory. */
extern struct workqueue_struct *ib_at_wq;
/* For the callbacks of ULPs, which may sleep. */
extern struct workqueue_struct *ib_at_callback_wq;
/* For reading a port again, which sleeps but starts no I/O. */
extern struct workqueue_struct *ib_at_port_wq;
/* For work that may wait long, and that no request depends on. */
extern struct workqueue_struct *ib_at_upkeep_wq;

int ib_at_workqueues_init(void);
void ib_at_workqueues_exit(void);

#endif

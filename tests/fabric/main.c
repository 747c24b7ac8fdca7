// SPDX-License-Identifier: GPL-2.0
/* A software InfiniBand subnet, for testing. See Documentation/fabric.md. */

#include <linux/module.h>

#include "control.h"
#include "faults.h"
#include "node.h"
#include "sa_counts.h"

/* fabric.h says what these locks guard, and their order. */
DEFINE_MUTEX(fab_topology_mutex);
DEFINE_SPINLOCK(fab_lock);
struct workqueue_struct *fab_wq;

static int __init fab_init(void)
{
	int err;

	/* Work requests carry kernel addresses, which high memory lacks. */
	BUILD_BUG_ON(!IS_ENABLED(CONFIG_INFINIBAND_VIRT_DMA));

	/* Storage ULPs write pages back through us. */
	fab_wq = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_MEM_RECLAIM);
	if (!fab_wq)
		return -ENOMEM;

	err = fab_nodes_init();
	if (err) {
		destroy_workqueue(fab_wq);
		return err;
	}
	fab_faults_init();
	fab_control_init();
	return 0;
}

static void __exit fab_exit(void)
{
	fab_control_exit();
	fab_nodes_exit();
	fab_faults_exit();
	fab_sa_counts_exit();
	destroy_workqueue(fab_wq);
}

module_init(fab_init);
module_exit(fab_exit);
MODULE_DESCRIPTION("Software InfiniBand fabric for testing");
MODULE_LICENSE("GPL");

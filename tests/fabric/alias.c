// SPDX-License-Identifier: GPL-2.0
/* Alias GUIDs. As mlx4 does, the port asks the SA, and the SM then writes its table. */

#include <rdma/ib_sa.h>

#include "alias.h"
#include "verbs.h"

#define ALIAS_INDEX	1
#define TIMEOUT_MS	2000

static void alias_done(int status, struct ib_sa_guidinfo_rec *record, void *context)
{
	*(int *)context = status;
}

/* Returns once the SA has answered. */
int fab_port_set_alias(struct fab_port *port, u64 guid)
{
	struct ib_sa_guidinfo_rec record = {};
	__be64 wanted = cpu_to_be64(guid);
	struct ib_sa_client client;
	struct ib_sa_query *query;
	int ret, status;

	if (!port->node->hca)
		return fab_refuse(-EINVAL, "'%s' is not an HCA", port->node->name);
	spin_lock_irq(&fab_lock);
	record.lid = cpu_to_be16(port->lid);
	spin_unlock_irq(&fab_lock);
	memcpy(&record.guid_info_list[ALIAS_INDEX * sizeof(wanted)], &wanted, sizeof(wanted));

	ib_sa_register_client(&client);
	ret = ib_sa_guid_info_rec_query(&client, &port->node->hca->ibdev, port->num, &record,
					IB_SA_GUIDINFO_REC_LID | IB_SA_GUIDINFO_REC_BLOCK_NUM |
					IB_SA_GUIDINFO_REC_GID1, IB_MGMT_METHOD_SET, TIMEOUT_MS,
					GFP_KERNEL, alias_done, &status, &query);
	/* This waits for the callback. */
	ib_sa_unregister_client(&client);
	if (ret >= 0)
		ret = status;
	return ret ? fab_refuse(ret, "the SA did not take the alias: error %d", ret) : 0;
}

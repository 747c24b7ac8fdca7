// SPDX-License-Identifier: GPL-2.0
/* Registering an HCA, and the verbs that concern the device and its ports. */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "compat/fabric.h"
#include "cq.h"
#include "hca.h"
#include "link.h"
#include "mr.h"
#include "qp.h"
#include "sma.h"
#include "trap.h"
#include "ud.h"
#include "user.h"

#define MAX_READS_IN_FLIGHT	16
#define SM_SL_MASK		0x0f
#define SUBNET_TIMEOUT_MASK	0x1f

struct fab_pd {
	struct ib_pd ibpd;
};

void fab_hca_event(struct fab_port *port, enum ib_event_type type)
{
	struct ib_event event = { .event = type, .element.port_num = port->num };
	struct fab_hca *hca = port->node->hca;

	lockdep_assert_held(&fab_lock);
	if (!hca || !hca->registered || port->faults[FAB_PORT_MUTE])
		return;
	event.device = &hca->ibdev;
	ib_dispatch_event(&event);
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = FAB_VENDOR_ID,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_PORT_ACTIVE_EVENT,
		.max_mr_size = U64_MAX,
		.page_size_cap = ~(u64)(SZ_4K - 1),
		.max_qp = FAB_MAX_QPS,
		.max_qp_wr = FAB_MAX_WR,
		.max_send_sge = FAB_MAX_SGE,
		.max_recv_sge = FAB_MAX_SGE,
		.max_sge_rd = FAB_MAX_SGE,
		.max_cq = INT_MAX,
		.max_cqe = FAB_MAX_CQE,
		.max_mr = FAB_MAX_MRS,
		.max_pd = INT_MAX,
		.max_ah = INT_MAX,
		.max_qp_rd_atom = MAX_READS_IN_FLIGHT,
		.max_qp_init_rd_atom = MAX_READS_IN_FLIGHT,
		.max_res_rd_atom = INT_MAX,
		.max_mcast_grp = FAB_MULTICAST_LIDS,
		.max_mcast_qp_attach = INT_MAX,
		.max_total_mcast_qp_attach = INT_MAX,
		.max_fast_reg_page_list_len = FAB_MAX_MR_PAGES,
		.max_pkeys = FAB_PKEYS,
	};
	compat_claim_local_dma_lkey(attr);
	return 0;
}

static int query_port(struct ib_device *ibdev, compat_port_num num, struct ib_port_attr *attr)
{
	struct fab_port *port = fab_hca_port(ibdev, num);
	const struct ib_port_info *info = &port->info;
	unsigned long flags;

	spin_lock_irqsave(&fab_lock, flags);
	*attr = (struct ib_port_attr){
		.state = port->state,
		.phys_state = fab_port_phys_state(port),
		.lid = port->lid,
		.lmc = port->lmc,
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = info->neighbormtu_mastersmsl & SM_SL_MASK,
		.subnet_timeout = info->clientrereg_resv_subnetto & SUBNET_TIMEOUT_MASK,
		.port_cap_flags = be32_to_cpu(info->cap_mask),
		.bad_pkey_cntr = be16_to_cpu(info->pkey_violations),
		.qkey_viol_cntr = be16_to_cpu(info->qkey_violations),
		.max_mtu = FAB_MTU,
		.active_mtu = FAB_MTU,
		.max_msg_sz = FAB_MAX_MESSAGE,
		.gid_tbl_len = FAB_GUIDS,
		.pkey_tbl_len = FAB_PKEYS,
		.max_vl_num = info->vlcap_inittype >> 4,
		.active_width = info->link_width_active,
		.active_speed = info->linkspeedactive_enabled >> 4,
	};
	spin_unlock_irqrestore(&fab_lock, flags);
	return 0;
}

static int modify_port(struct ib_device *ibdev, compat_port_num num, int mask,
		       struct ib_port_modify *change)
{
	struct fab_port *port = fab_hca_port(ibdev, num);
	unsigned long flags;
	__be32 old;

	if (mask)
		return -EOPNOTSUPP;

	spin_lock_irqsave(&fab_lock, flags);
	old = port->info.cap_mask;
	port->info.cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	port->info.cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	if (port->info.cap_mask != old)
		fab_trap_capability_change(port);
	spin_unlock_irqrestore(&fab_lock, flags);
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, compat_port_num num,
			      struct ib_port_immutable *fixed)
{
	fixed->gid_tbl_len = FAB_GUIDS;
	fixed->pkey_tbl_len = FAB_PKEYS;
	fixed->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	if (to_fab_hca(ibdev)->node->vf) {
		fixed->core_cap_flags &= ~RDMA_CORE_CAP_IB_SMI;
		fixed->core_cap_flags |= RDMA_CORE_CAP_IB_GRH_REQUIRED;
	}
	fixed->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_gid(struct ib_device *ibdev, compat_port_num num, int index, union ib_gid *gid)
{
	struct fab_port *port = fab_hca_port(ibdev, num);
	unsigned long flags;

	if (index < 0 || index >= FAB_GUIDS)
		return -EINVAL;
	spin_lock_irqsave(&fab_lock, flags);
	/* ib_core knows an unused entry by its being all zero. IPoIB needs the first. */
	gid->global.subnet_prefix = port->guids[index] || !index ? port->info.gid_prefix : 0;
	gid->global.interface_id = port->guids[index];
	spin_unlock_irqrestore(&fab_lock, flags);
	return 0;
}

static int query_pkey(struct ib_device *ibdev, compat_port_num num, u16 index, u16 *pkey)
{
	struct fab_port *port = fab_hca_port(ibdev, num);
	unsigned long flags;
	u32 delay_ms;

	if (index >= FAB_PKEYS)
		return -EINVAL;
	spin_lock_irqsave(&fab_lock, flags);
	*pkey = be16_to_cpu(port->pkeys[index]);
	delay_ms = port->faults[FAB_PORT_PKEY_DELAY];
	spin_unlock_irqrestore(&fab_lock, flags);
	if (delay_ms)
		msleep(delay_ms);
	return 0;
}

static int process_mad(struct ib_device *ibdev, int mad_flags, compat_port_num num,
		       const struct ib_wc *wc, const struct ib_grh *grh, const struct ib_mad *in,
		       struct ib_mad *out, size_t *out_size, u16 *out_pkey_index)
{
	unsigned long flags;
	int result;

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED &&
	    in->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	spin_lock_irqsave(&fab_lock, flags);
	result = fab_sma_process(fab_hca_port(ibdev, num), (struct ib_smp *)out);
	spin_unlock_irqrestore(&fab_lock, flags);
	return result;
}

/* A protection domain is only compared by its address. */
static int alloc_or_free_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.query_port = query_port,
	.modify_port = modify_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
	.alloc_pd = alloc_or_free_pd,
	.dealloc_pd = alloc_or_free_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, fab_pd, ibpd),
};

/* The node must have no links yet, or ib_core could miss an event. */
int fab_hca_register(struct fab_node *node)
{
	struct fab_hca *hca = ib_alloc_device(fab_hca, ibdev);
	struct ib_device *ibdev;
	int err;

	if (!hca)
		return -ENOMEM;
	ibdev = &hca->ibdev;
	hca->parent = platform_device_register_simple(KBUILD_MODNAME, PLATFORM_DEVID_AUTO, NULL, 0);
	if (IS_ERR(hca->parent)) {
		err = PTR_ERR(hca->parent);
		ib_dealloc_device(ibdev);
		return err;
	}
	hca->node = node;
	idr_init(&hca->qps);
	idr_init(&hca->mrs);
	INIT_LIST_HEAD(&hca->attachments);

	ibdev->dev.parent = &hca->parent->dev;
	ibdev->node_type = node->type;
	ibdev->node_guid = node->guid;
	strscpy(ibdev->node_desc, node->name, sizeof(ibdev->node_desc));
	ibdev->phys_port_cnt = node->num_ports;
	ibdev->num_comp_vectors = 1;
	ibdev->local_dma_lkey = FAB_LOCAL_DMA_LKEY;
	ib_set_device_ops(ibdev, &device_ops);
	ib_set_device_ops(ibdev, &fab_cq_ops);
	ib_set_device_ops(ibdev, &fab_qp_ops);
	ib_set_device_ops(ibdev, &fab_ud_ops);
	ib_set_device_ops(ibdev, &fab_mr_ops);
	fab_user_enable(ibdev);

	/* With no DMA device, a DMA address is a kernel address. */
	err = ib_register_device(ibdev, node->name, NULL);
	if (err) {
		fab_hca_free(hca);
		return err;
	}

	spin_lock_irq(&fab_lock);
	node->hca = hca;
	hca->registered = true;
	spin_unlock_irq(&fab_lock);
	return 0;
}

void fab_hca_unregister(struct fab_hca *hca)
{
	spin_lock_irq(&fab_lock);
	hca->registered = false;
	spin_unlock_irq(&fab_lock);
	ib_unregister_device(&hca->ibdev);
}

void fab_hca_free(struct fab_hca *hca)
{
	idr_destroy(&hca->qps);
	idr_destroy(&hca->mrs);
	platform_device_unregister(hca->parent);
	ib_dealloc_device(&hca->ibdev);
}

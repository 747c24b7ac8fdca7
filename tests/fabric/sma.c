// SPDX-License-Identifier: GPL-2.0
/*
 * The subnet management agent of every node. Each attribute's handler applies
 * a Set, leaves the current value in the SMP, and returns false if the modifier
 * or a value is invalid.
 */

#include <linux/bitfield.h>

#include "link.h"
#include "sma.h"

/* PortInfo packs most of its small fields two to a byte. */
#define HIGH_NIBBLE		0xf0
#define LOW_NIBBLE		0x0f
#define PORT_LMC		0x07
#define PORT_REREGISTER		0x80
#define PORT_NUMBER		0xff
#define WIDTHS_1X_4X		(IB_WIDTH_1X | IB_WIDTH_4X)
#define SPEEDS_TO_QDR		(IB_SPEED_SDR | IB_SPEED_DDR | IB_SPEED_QDR)
#define VLS_0_TO_7		4
#define VL_ARBITRATION_ENTRIES	8
#define RESPONSE_TIME		16

#define SWITCH_LIFE_TIME	0xf8
#define SWITCH_STATE_CHANGE	0x04
#define SWITCH_WILDCARD_SL_TO_VL 0x01

#define PKEY_BLOCK		GENMASK(15, 0)
#define PKEY_SWITCH_PORT	GENMASK(31, 16)
#define MULTICAST_BLOCK		GENMASK(8, 0)
#define MULTICAST_POSITION	GENMASK(31, 28)

struct switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 multicast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 life_time_state;
} __packed;

/**
 * struct smp_request - a Get or Set
 * @port: where it entered the node
 * @set: whether it is a Set
 * @modifier: the attribute modifier
 * @data: the attribute; zeroed for a Get
 */
struct smp_request {
	struct fab_port *port;
	bool set;
	u32 modifier;
	void *data;
};

void fab_sma_init_port(struct fab_port *port)
{
	u32 capabilities = IB_PORT_TRAP_SUP | IB_PORT_SL_MAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP;

	if (port->node->type == RDMA_NODE_IB_CA)
		capabilities |= IB_PORT_CLIENT_REG_SUP | IB_PORT_CAP_MASK_NOTICE_SUP;

	/* A switch's port 0 has no link to train. */
	port->state = port->num ? IB_PORT_DOWN : IB_PORT_ACTIVE;
	port->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	port->info = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80ULL << 48),
		.cap_mask = cpu_to_be32(capabilities),
		.link_width_enabled = WIDTHS_1X_4X,
		.link_width_supported = WIDTHS_1X_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeed_portstate = FIELD_PREP(HIGH_NIBBLE, SPEEDS_TO_QDR),
		.portphysstate_linkdown = IB_PORT_PHYS_STATE_POLLING,
		.linkspeedactive_enabled = FIELD_PREP(HIGH_NIBBLE, IB_SPEED_QDR) | SPEEDS_TO_QDR,
		.neighbormtu_mastersmsl = FIELD_PREP(HIGH_NIBBLE, FAB_MTU),
		.vlcap_inittype = FIELD_PREP(HIGH_NIBBLE, VLS_0_TO_7),
		.vl_arb_high_cap = VL_ARBITRATION_ENTRIES,
		.vl_arb_low_cap = VL_ARBITRATION_ENTRIES,
		.inittypereply_mtucap = FAB_MTU,
		.operationalvl_pei_peo_fpi_fpo = FIELD_PREP(HIGH_NIBBLE, VLS_0_TO_7),
		.guid_cap = FAB_GUIDS,
		.resv_resptimevalue = RESPONSE_TIME,
	};
}

/* Get or set a block that fills the attribute. Returns whether it changed. */
static bool access_block(const struct smp_request *req, void *block)
{
	if (!req->set) {
		memcpy(req->data, block, IB_SMP_DATA_SIZE);
		return false;
	}
	if (!memcmp(block, req->data, IB_SMP_DATA_SIZE))
		return false;
	memcpy(block, req->data, IB_SMP_DATA_SIZE);
	return true;
}

static bool node_description(const struct smp_request *req)
{
	strscpy(req->data, req->port->node->name, IB_SMP_DATA_SIZE);
	return !req->set;
}

/*
 * OpenSM crashes if a node that it knows shows another port GUID, so a port
 * whose GUID was changed poses as a node of its own.
 */
static __be64 apparent_node_guid(const struct fab_port *port)
{
	const struct fab_node *node = port->node;

	if (node->sw || be64_to_cpu(port->guids[0]) == be64_to_cpu(node->guid) + port->num - 1)
		return node->guid;
	return port->guids[0];
}

static bool node_info(const struct smp_request *req)
{
	struct fab_node *node = req->port->node;

	*(struct ib_node_info *)req->data = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = node->type,
		.num_ports = node->num_ports,
		.sys_guid = node->guid,
		.node_guid = apparent_node_guid(req->port),
		.port_guid = fab_end_port(req->port)->guids[0],
		.partition_cap = cpu_to_be16(FAB_PKEYS),
		.local_port_num = req->port->num,
		.vendor_id = { FAB_VENDOR_ID >> 16, FAB_VENDOR_ID >> 8, FAB_VENDOR_ID & 0xff },
	};
	return !req->set;
}

static void set_addresses(struct fab_port *port, const struct ib_port_info *new)
{
	u8 lmc = new->mkeyprot_resv_lmc & PORT_LMC;
	struct ib_port_info *info = &port->info;
	u16 lid = be16_to_cpu(new->lid);

	if (info->gid_prefix != new->gid_prefix)
		fab_port_event(port, IB_EVENT_GID_CHANGE);
	if (port->lid != lid || port->lmc != lmc)
		fab_port_event(port, IB_EVENT_LID_CHANGE);
	if (info->sm_lid != new->sm_lid ||
	    (info->neighbormtu_mastersmsl ^ new->neighbormtu_mastersmsl) & LOW_NIBBLE)
		fab_port_event(port, IB_EVENT_SM_CHANGE);
	if (new->clientrereg_resv_subnetto & PORT_REREGISTER)
		fab_port_event(port, IB_EVENT_CLIENT_REREGISTER);

	/* The events are queued, and whoever gets them queries under fab_lock. */
	info->gid_prefix = new->gid_prefix;
	info->sm_lid = new->sm_lid;
	info->neighbormtu_mastersmsl = new->neighbormtu_mastersmsl;
	port->lid = lid;
	port->lmc = lmc;
}

/* These have no effect here, but the SM sets them again unless they stick. */
static void set_link_parameters(struct ib_port_info *info, const struct ib_port_info *new)
{
	info->mkey = new->mkey;
	info->mkey_lease_period = new->mkey_lease_period;
	info->mkeyprot_resv_lmc = new->mkeyprot_resv_lmc & ~PORT_LMC;
	info->vl_high_limit = new->vl_high_limit;
	info->vlstallcnt_hoqlife = new->vlstallcnt_hoqlife;
	info->clientrereg_resv_subnetto = new->clientrereg_resv_subnetto & ~PORT_REREGISTER;
	info->localphyerrors_overrunerrors = new->localphyerrors_overrunerrors;
	if (new->operationalvl_pei_peo_fpi_fpo & HIGH_NIBBLE)
		info->operationalvl_pei_peo_fpi_fpo = new->operationalvl_pei_peo_fpi_fpo;
}

static bool set_states(struct fab_port *port, const struct ib_port_info *new)
{
	u8 physical = FIELD_GET(HIGH_NIBBLE, new->portphysstate_linkdown);
	u8 state = new->linkspeed_portstate & LOW_NIBBLE;

	if (physical == IB_PORT_PHYS_STATE_DISABLED || physical == IB_PORT_PHYS_STATE_POLLING)
		fab_link_enable(port, physical == IB_PORT_PHYS_STATE_POLLING);
	else if (physical)
		return false;

	if (state == IB_PORT_NOP || state == port->state)
		return true;
	if (state == IB_PORT_DOWN)
		fab_link_retrain(port);
	else if ((state == IB_PORT_ARMED || state == IB_PORT_ACTIVE) && state == port->state + 1)
		fab_port_set_state(port, state);
	else
		return false;
	return true;
}

static bool port_info(const struct smp_request *req)
{
	unsigned int num = req->modifier & PORT_NUMBER;
	struct fab_node *node = req->port->node;
	struct ib_port_info *info = req->data;
	struct fab_port *port;
	bool valid = true;

	if (num > node->num_ports)
		return false;
	port = num || node->sw ? &node->ports[num] : req->port;

	if (req->set) {
		if (port == fab_end_port(port) && be16_to_cpu(info->lid) >= FAB_UNICAST_LIDS)
			return false;
		set_addresses(port, info);
		set_link_parameters(&port->info, info);
		port->info.pkey_violations = info->pkey_violations;
		port->info.qkey_violations = info->qkey_violations;
		valid = !port->num || set_states(port, info);
	} else if (node->sw) {
		__clear_bit(num, node->sw->unread);
	}

	*info = port->info;
	info->lid = cpu_to_be16(port->lid);
	info->local_port_num = req->port->num;
	info->linkspeed_portstate |= port->state;
	info->portphysstate_linkdown |= FIELD_PREP(HIGH_NIBBLE, fab_port_phys_state(port));
	info->mkeyprot_resv_lmc |= port->lmc;
	return valid;
}

static bool guid_info(const struct smp_request *req)
{
	struct fab_port *port = fab_end_port(req->port);

	if (req->modifier)
		return false;
	/* The port GUID is read-only. */
	memcpy(req->data, &port->guids[0], sizeof(port->guids[0]));
	if (access_block(req, port->guids))
		fab_port_event(port, IB_EVENT_GID_CHANGE);
	return true;
}

static bool pkey_table(const struct smp_request *req)
{
	struct fab_port *port = fab_end_port(req->port);

	/* Switches enforce no partitions, so only their port 0 has a table. */
	if (req->modifier & PKEY_BLOCK || (port->node->sw && req->modifier & PKEY_SWITCH_PORT))
		return false;
	if (access_block(req, port->pkeys))
		fab_port_event(port, IB_EVENT_PKEY_CHANGE);
	return true;
}

static bool switch_info(const struct smp_request *req)
{
	struct fab_switch *sw = req->port->node->sw;
	struct switch_info *info = req->data;

	if (req->set) {
		if (be16_to_cpu(info->linear_top) >= FAB_UNICAST_LIDS)
			return false;
		sw->linear_top = be16_to_cpu(info->linear_top);
		sw->life_time = info->life_time_state & SWITCH_LIFE_TIME;
		if (info->life_time_state & SWITCH_STATE_CHANGE)
			sw->port_state_change = false;
	}

	memset(req->data, 0, IB_SMP_DATA_SIZE);
	info->linear_cap = cpu_to_be16(FAB_UNICAST_LIDS);
	info->multicast_cap = cpu_to_be16(FAB_MULTICAST_LIDS);
	info->linear_top = cpu_to_be16(sw->linear_top);
	/* Without wildcards the SM sends an SL-to-VL table for each pair of ports. */
	info->life_time_state = sw->life_time | SWITCH_WILDCARD_SL_TO_VL;
	if (sw->port_state_change)
		info->life_time_state |= SWITCH_STATE_CHANGE;
	return true;
}

static bool linear_table(const struct smp_request *req)
{
	if (req->modifier >= FAB_UNICAST_LIDS / IB_SMP_DATA_SIZE)
		return false;
	access_block(req, &req->port->node->sw->linear[req->modifier * IB_SMP_DATA_SIZE]);
	return true;
}

static bool multicast_table(const struct smp_request *req)
{
	u32 first = FIELD_GET(MULTICAST_BLOCK, req->modifier) * IB_SMP_DATA_SIZE / sizeof(__be16);
	u32 position = FIELD_GET(MULTICAST_POSITION, req->modifier);
	struct fab_node *node = req->port->node;

	if (first >= FAB_MULTICAST_LIDS || position > node->num_ports / FAB_PORTS_PER_MASK)
		return false;
	access_block(req, &node->sw->multicast[position][first]);
	return true;
}

/* Links have no lanes to share out: a Set is echoed and a Get reads zeros. */
static bool qos_table(const struct smp_request *req)
{
	return true;
}

static const struct attribute_handler {
	__be16 id;
	bool (*handle)(const struct smp_request *req);
	bool switch_only;
} handlers[] = {
	{ IB_SMP_ATTR_PORT_INFO, port_info },
	{ IB_SMP_ATTR_NODE_INFO, node_info },
	{ IB_SMP_ATTR_NODE_DESC, node_description },
	{ IB_SMP_ATTR_PKEY_TABLE, pkey_table },
	{ IB_SMP_ATTR_GUID_INFO, guid_info },
	{ IB_SMP_ATTR_SL_TO_VL_TABLE, qos_table },
	{ IB_SMP_ATTR_VL_ARB_TABLE, qos_table },
	{ IB_SMP_ATTR_SWITCH_INFO, switch_info, true },
	{ IB_SMP_ATTR_LINEAR_FORWARD_TABLE, linear_table, true },
	{ IB_SMP_ATTR_MCAST_FORWARD_TABLE, multicast_table, true },
};

/* Returns the MAD status. */
static u16 answer(struct fab_port *port, struct ib_smp *smp)
{
	const struct smp_request req = {
		.port = port,
		.set = smp->method == IB_MGMT_METHOD_SET,
		.modifier = be32_to_cpu(smp->attr_mod),
		.data = smp->data,
	};
	const struct attribute_handler *handler;

	if (smp->class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	if (!req.set)
		memset(smp->data, 0, sizeof(smp->data));
	for (handler = handlers; handler < handlers + ARRAY_SIZE(handlers); handler++)
		if (handler->id == smp->attr_id && (port->node->sw || !handler->switch_only))
			return handler->handle(&req) ? 0 : IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

/**
 * fab_sma_process() - handle an SMP that has reached its node
 * @port: where it entered
 * @smp: becomes the answer, if there is one
 *
 * Return: IB_MAD_RESULT_* flags. Plain success leaves the SMP to a local SM.
 */
int fab_sma_process(struct fab_port *port, struct ib_smp *smp)
{
	lockdep_assert_held(&fab_lock);

	if (smp->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	if ((smp->method != IB_MGMT_METHOD_GET && smp->method != IB_MGMT_METHOD_SET) ||
	    smp->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;

	smp->status = cpu_to_be16(answer(port, smp));
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
	smp->method = IB_MGMT_METHOD_GET_RESP;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

// SPDX-License-Identifier: GPL-2.0
/* The traps that make the SM sweep. */

#include "route.h"
#include "trap.h"

#define NOTICE_GENERIC		0x80
#define NOTICE_URGENT		1
#define NOTICE_INFORMATIONAL	4
#define TRAP_LINK_CHANGE	cpu_to_be16(128)
#define TRAP_REPEAT		HZ

struct notice {
	u8 type;
	u8 producer_high[2];
	u8 producer;
	__be16 trap;
	__be16 issuer_lid;
	__be16 toggle_count;
	union {
		struct {
			__be16 lid;
		} __packed link;
		struct {
			__be16 reserved;
			__be16 lid;
			__be16 other_changes;
			__be32 mask;
		} __packed capability;
	};
} __packed;

static void send_trap(struct fab_port *port, struct notice *notice)
{
	struct fab_packet *packet;
	struct ib_smp *smp;
	static u64 tid;

	lockdep_assert_held(&fab_lock);
	if (!port->lid || !port->info.sm_lid)
		return;
	packet = fab_packet_alloc(port, sizeof(*smp));
	if (!packet)
		return;

	notice->type |= NOTICE_GENERIC;
	notice->producer = port->node->type;
	notice->issuer_lid = cpu_to_be16(port->lid);

	smp = memset(packet->data, 0, sizeof(*smp));
	smp->base_version = IB_MGMT_BASE_VERSION;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	smp->class_version = 1;
	smp->method = IB_MGMT_METHOD_TRAP;
	smp->tid = cpu_to_be64(++tid);
	smp->attr_id = IB_SMP_ATTR_NOTICE;
	memcpy(smp->data, notice, sizeof(*notice));

	packet->dlid = be16_to_cpu(port->info.sm_lid);
	fab_packet_send(packet);
}

static bool has_unread_change(const struct fab_switch *sw)
{
	return !bitmap_empty(sw->unread, FAB_MAX_SWITCH_PORTS + 1);
}

/* An SM can miss a change made during a sweep, so insist until it reads the port. */
static void repeat_link_trap(struct work_struct *work)
{
	struct fab_switch *sw = container_of(work, struct fab_switch, trap_work.work);
	struct notice notice = { .type = NOTICE_URGENT, .trap = TRAP_LINK_CHANGE };
	struct fab_port *port = &sw->node->ports[0];

	spin_lock_irq(&fab_lock);
	if (has_unread_change(sw)) {
		sw->port_state_change = true;
		notice.link.lid = cpu_to_be16(port->lid);
		send_trap(port, &notice);
		queue_delayed_work(fab_wq, &sw->trap_work, TRAP_REPEAT);
	}
	spin_unlock_irq(&fab_lock);
}

void fab_trap_init(struct fab_switch *sw)
{
	INIT_DELAYED_WORK(&sw->trap_work, repeat_link_trap);
}

/* Tell the SM that the link at a switch's @port has changed. */
void fab_trap_link_change(struct fab_port *port)
{
	struct fab_switch *sw = port->node->sw;

	lockdep_assert_held(&fab_lock);
	/* One trap covers all changes until the sweep: OpenSM mutes a noisy switch. */
	if (!has_unread_change(sw))
		mod_delayed_work(fab_wq, &sw->trap_work, 0);
	__set_bit(port->num, sw->unread);
	sw->port_state_change = true;
}

/* This is how a master SM learns that another SM has started. */
void fab_trap_capability_change(struct fab_port *port)
{
	struct notice notice = {
		.type = NOTICE_INFORMATIONAL,
		.trap = IB_NOTICE_TRAP_CAP_MASK_CHG,
		.capability.lid = cpu_to_be16(port->lid),
		.capability.mask = port->info.cap_mask,
	};

	send_trap(port, &notice);
}

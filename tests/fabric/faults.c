// SPDX-License-Identifier: GPL-2.0
/* Faults that strike a datagram as it leaves its HCA. */

#include <linux/if_arp.h>
#include <linux/ipv6.h>
#include <linux/prandom.h>
#include <net/ndisc.h>

#include "faults.h"
#include "route.h"
#include "sa_counts.h"
#include "vendor_sm.h"

#define MAX_HELD		65536
#define MAX_CORRUPT_BYTES	8
#define FORGED_LID		(FAB_UNICAST_LIDS - 1)
/* The timer wheel rounds longer waits up, by as much as an eighth. */
#define MAX_EXACT_JIFFIES	60

enum sa_kind {
	SA_REQUEST,
	SA_REPLY,
	SA_OTHER,	/* RMPP control, a request's later segments, reports */
};

struct ipoib_frame {
	__be16 protocol;
	__be16 reserved;
	union {
		struct arphdr arp;
		struct {
			struct ipv6hdr ip;
			u8 icmp_type;
		} __packed v6;
	};
} __packed;

static void release_due(struct work_struct *work);
static DECLARE_DELAYED_WORK(release_work, release_due);

/* All guarded by fab_lock. */
static u32 faults[FAB_FAULTS];
static struct fab_sa_filter filter;
static struct rnd_state generator;
static LIST_HEAD(held);		/* earliest first */
static unsigned int num_held;
static ktime_t sa_free_at;	/* when the rate-limited SA has served its queue */

static u32 random_below(u32 limit)
{
	return reciprocal_scale(prandom_u32_state(&generator), limit);
}

static bool by_chance(u32 percent)
{
	return percent && random_below(100) < percent;
}

static bool strikes(enum fab_fault percentage)
{
	return by_chance(faults[percentage]);
}

static bool use_one(enum fab_fault count)
{
	if (!faults[count])
		return false;
	faults[count]--;
	return true;
}

static struct ib_sa_mad *sa_mad(struct fab_packet *packet)
{
	return (struct ib_sa_mad *)packet->data;
}

static bool is_sa_packet(struct fab_packet *packet)
{
	return packet->length == sizeof(struct ib_sa_mad) &&
	       (packet->src_qpn == 1 || packet->dest_qpn == 1) &&
	       sa_mad(packet)->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_ADM;
}

static bool is_report(const struct ib_sa_mad *mad)
{
	return (mad->mad_hdr.method & ~IB_MGMT_METHOD_RESP) == IB_MGMT_METHOD_REPORT;
}

static enum sa_kind sa_kind(const struct ib_sa_mad *mad)
{
	bool rmpp = mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE;

	if (is_report(mad) || (rmpp && mad->rmpp_hdr.rmpp_type != IB_MGMT_RMPP_TYPE_DATA))
		return SA_OTHER;
	if (mad->mad_hdr.method & IB_MGMT_METHOD_RESP)
		return SA_REPLY;
	return rmpp && be32_to_cpu(mad->rmpp_hdr.seg_num) > 1 ? SA_OTHER : SA_REQUEST;
}

static bool is_sa_request(struct fab_packet *packet)
{
	return is_sa_packet(packet) && sa_kind(sa_mad(packet)) == SA_REQUEST;
}

static u8 reply_method(u8 method)
{
	return method == IB_MGMT_METHOD_SET ? IB_MGMT_METHOD_GET_RESP :
					      method | IB_MGMT_METHOD_RESP;
}

static bool filter_matches(struct fab_packet *packet)
{
	const struct ib_sa_mad *mad = sa_mad(packet);
	const struct fab_port *client = packet->from;
	u8 method = mad->mad_hdr.method;

	if (filter.attribute && filter.attribute != be16_to_cpu(mad->mad_hdr.attr_id))
		return false;
	if (filter.method && method != filter.method && method != reply_method(filter.method))
		return false;
	if (filter.mask & ~fab_sa_mask(mad))
		return false;
	if (!filter.port_num)
		return true;

	/* The SA sends responses, except that in a report the roles are reversed. */
	if (!!(method & IB_MGMT_METHOD_RESP) != is_report(mad))
		client = fab_route_data(packet->from, packet->dlid,
					packet->has_grh ? &packet->grh : NULL);
	return client && client->num == filter.port_num && !strcmp(client->node->name, filter.name);
}

static void schedule_release(void)
{
	struct fab_packet *first = list_first_entry_or_null(&held, struct fab_packet, entry);
	s64 wait;

	if (!first)
		return;
	wait = clamp_t(s64, ktime_us_delta(first->due, ktime_get()), 1,
		       jiffies_to_usecs(MAX_EXACT_JIFFIES));
	mod_delayed_work(fab_wq, &release_work, usecs_to_jiffies(wait));
}

static void hold(struct fab_packet *packet, ktime_t due)
{
	struct fab_sa_client *client = packet->from->sa_client;
	struct fab_packet *before;

	if (num_held == MAX_HELD) {
		kfree(packet);
		return;
	}
	num_held++;
	if (is_sa_request(packet)) {
		client->held++;
		client->peak = max(client->peak, client->held);
	}

	packet->due = due;
	list_for_each_entry_reverse(before, &held, entry)
		if (!ktime_after(before->due, due))
			break;
	list_add(&packet->entry, &before->entry);
	if (list_is_first(&packet->entry, &held))
		schedule_release();
}

static void unhold(struct fab_packet *packet)
{
	list_del(&packet->entry);
	num_held--;
	if (is_sa_request(packet))
		packet->from->sa_client->held--;
}

static void release_until(ktime_t time)
{
	struct fab_packet *packet, *next;

	list_for_each_entry_safe(packet, next, &held, entry) {
		if (ktime_after(packet->due, time))
			break;
		unhold(packet);
		fab_packet_send(packet);
	}
}

static void release_due(struct work_struct *work)
{
	spin_lock_irq(&fab_lock);
	release_until(ktime_get());
	schedule_release();
	spin_unlock_irq(&fab_lock);
}

#define SA_STATUS_DENIED 0x0700

static void answer_with(struct fab_packet *packet, u16 status)
{
	struct ib_sa_mad *mad = sa_mad(packet);

	mad->mad_hdr.method = reply_method(mad->mad_hdr.method);
	mad->mad_hdr.status = cpu_to_be16(status);
	memset(&mad->rmpp_hdr, 0, sizeof(mad->rmpp_hdr));
	fab_packet_turn_round(packet);
	/* The SM is a full member of its partition, and the client need not be. */
	packet->pkey |= FAB_PKEY_FULL;
	packet->from->node->ops->receive(packet->from, packet);
	kfree(packet);
}

static bool queue_is_too_old(void)
{
	return faults[FAB_SA_SHED] && ktime_ms_delta(sa_free_at, ktime_get()) > faults[FAB_SA_SHED];
}

static void disturb_request(struct fab_packet *packet)
{
	if (strikes(FAB_SA_DROP) || queue_is_too_old()) {
		kfree(packet);
	} else if (use_one(FAB_SA_BUSY)) {
		answer_with(packet, IB_MGMT_MAD_STATUS_BUSY);
	} else if (use_one(FAB_SA_REFUSE)) {
		answer_with(packet, SA_STATUS_DENIED);
	} else if (use_one(FAB_SA_UNSUPPORTED)) {
		answer_with(packet, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	} else if (faults[FAB_SA_DELAY] || faults[FAB_SA_RATE]) {
		ktime_t due = ktime_add_ms(ktime_get(), faults[FAB_SA_DELAY]);

		if (faults[FAB_SA_RATE]) {
			due = ktime_add_ns(max(due, sa_free_at),
					   NSEC_PER_SEC / faults[FAB_SA_RATE]);
			sa_free_at = due;
		}
		hold(packet, due);
	} else {
		fab_packet_send(packet);
	}
}

static void corrupt(struct fab_packet *packet)
{
	u32 bytes = 1 + random_below(MAX_CORRUPT_BYTES);

	while (bytes--) {
		u32 offset = IB_MGMT_MAD_HDR + random_below(packet->length - IB_MGMT_MAD_HDR);

		packet->data[offset] ^= 1 + random_below(U8_MAX);
	}
}

static void send_reply(struct fab_packet *packet)
{
	if (strikes(FAB_SA_CORRUPT))
		corrupt(packet);
	if (strikes(FAB_SA_FORGE))
		packet->slid = FORGED_LID;

	if (faults[FAB_SA_HOLD])
		hold(packet, ktime_add_ms(ktime_get(), faults[FAB_SA_HOLD]));
	else
		fab_packet_send(packet);
}

static void disturb_reply(struct fab_packet *packet)
{
	struct fab_packet *twin = strikes(FAB_SA_DUPLICATE) ? fab_packet_clone(packet) : NULL;

	send_reply(packet);
	if (twin)
		send_reply(twin);
}

static void rewrite_reply(struct ib_sa_mad *reply)
{
	fab_paths_rewrite(reply, faults[FAB_PATH_HOPS], faults[FAB_PATH_RATE], faults[FAB_PATH_SL]);
	if (reply->mad_hdr.method == IB_SA_METHOD_GET_TABLE_RESP)
		fab_paths_rewrite(reply, 0, faults[FAB_TABLE_RATE], 0);
	if (faults[FAB_HIDE_QOS])
		fab_qos_hide(reply);
}

static void send_sa_packet(struct fab_packet *packet)
{
	enum sa_kind kind = sa_kind(sa_mad(packet));

	if (kind == SA_REPLY)
		rewrite_reply(sa_mad(packet));
	/* Losing a request that cannot be counted keeps the counts true. */
	if (packet->from->state != IB_PORT_ACTIVE ||
	    (kind == SA_REQUEST && !(fab_sa_count(packet->from, sa_mad(packet)) &&
				     fab_policy_allows(packet->from, sa_mad(packet)))))
		kfree(packet);
	else if (!filter_matches(packet))
		fab_packet_send(packet);
	else if (strikes(FAB_SA_LOSE))
		kfree(packet);
	else if (kind == SA_REQUEST)
		disturb_request(packet);
	else if (kind == SA_REPLY)
		disturb_reply(packet);
	else
		fab_packet_send(packet);
}

/* A probe that is lost or late looks, to its sender, like an answer that is. */
static void send_probe(struct fab_packet *packet)
{
	const struct fab_port *to = fab_route_probe(packet);

	fab_probe_count(packet);
	if (!to || by_chance(to->faults[FAB_PORT_LOSE_PROBES]))
		kfree(packet);
	else if (to->faults[FAB_PORT_DELAY_PROBES])
		hold(packet, ktime_add_ms(ktime_get(), to->faults[FAB_PORT_DELAY_PROBES]));
	else
		fab_packet_send(packet);
}

static bool is_solicitation(const struct fab_packet *packet)
{
	const struct ipoib_frame *frame = (const struct ipoib_frame *)packet->data;

	/* An ARP packet on InfiniBand is longer than this, too. */
	if (packet->dest_qpn <= 1 || packet->length < sizeof(*frame))
		return false;
	if (frame->protocol == htons(ETH_P_ARP))
		return frame->arp.ar_op == htons(ARPOP_REQUEST);
	return frame->protocol == htons(ETH_P_IPV6) && frame->v6.ip.nexthdr == IPPROTO_ICMPV6 &&
	       frame->v6.icmp_type == NDISC_NEIGHBOUR_SOLICITATION;
}

/* As fab_packet_send(), subject to the faults. */
void fab_faults_send(struct fab_packet *packet)
{
	lockdep_assert_held(&fab_lock);
	if (fab_packet_is_probe(packet))
		send_probe(packet);
	else if (is_sa_packet(packet))
		send_sa_packet(packet);
	else if (is_solicitation(packet) && use_one(FAB_ARP_DROP))
		kfree(packet);
	else if (is_solicitation(packet) && faults[FAB_ARP_DELAY])
		hold(packet, ktime_add_ms(ktime_get(), faults[FAB_ARP_DELAY]));
	else
		fab_packet_send(packet);
}

/* Drop the held packets of a node that is going. */
void fab_faults_forget(const struct fab_node *node)
{
	struct fab_packet *packet, *next;

	lockdep_assert_held(&fab_lock);
	list_for_each_entry_safe(packet, next, &held, entry) {
		if (packet->from->node == node) {
			unhold(packet);
			kfree(packet);
		}
	}
}

void fab_faults_set(enum fab_fault fault, u32 value)
{
	spin_lock_irq(&fab_lock);
	faults[fault] = value;
	spin_unlock_irq(&fab_lock);
}

void fab_faults_limit(const struct fab_sa_filter *only)
{
	spin_lock_irq(&fab_lock);
	filter = *only;
	spin_unlock_irq(&fab_lock);
}

void fab_faults_seed(u64 seed)
{
	spin_lock_irq(&fab_lock);
	prandom_seed_state(&generator, seed);
	spin_unlock_irq(&fab_lock);
}

void fab_faults_clear(void)
{
	spin_lock_irq(&fab_lock);
	memset(faults, 0, FAB_PATH_HOPS * sizeof(*faults));
	memset(&filter, 0, sizeof(filter));
	sa_free_at = 0;
	release_until(KTIME_MAX);
	spin_unlock_irq(&fab_lock);
}

void fab_faults_init(void)
{
	fab_faults_seed(0);
}

void fab_faults_exit(void)
{
	cancel_delayed_work_sync(&release_work);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Solicits the neighbour entries that hold a GID which has stopped working.
 *
 * rdma_cm takes a valid entry as it is, and RDMA traffic never passes it, so an
 * address that moves to another port would stay wrong for good. Each solicitation
 * is a broadcast, and every host may report the same peer. So reports are gathered
 * into rounds, and both the rate of rounds and their size are limited.
 */

#include "core/ip.h"
#include "core/workqueues.h"
#include "host/ib_arp.h"
#include "host/neighbours.h"
#include "resolve/repair.h"

/* ARP's default retrans_time: no address is solicited more often than the kernel would. */
#define ROUND_INTERVAL		HZ
/* About the host ports of one leaf switch, whose peers all fail together. */
#define REPORTS_PER_ROUND	32
/* An IPv4 and an IPv6 address for each. */
#define SENDS_PER_ROUND		(2 * REPORTS_PER_ROUND)

/**
 * struct report - a peer that has stopped working
 * @gid: the peer
 * @local: the device, port and P_Key by which it cannot be reached
 */
struct report {
	union ib_gid gid;
	struct ib_at_endpoint local;
};

struct round {
	struct report reports[REPORTS_PER_ROUND];
	unsigned int count;
};

static void repair_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(repair, repair_work);

/* Guards next_round and last_round_at. */
static DEFINE_SPINLOCK(repair_lock);
static struct round next_round;
static unsigned long last_round_at;

static void round_add(struct round *round, const struct report *report)
{
	const struct report *other;

	for (other = round->reports; other < round->reports + round->count; other++)
		if (ib_at_gid_equal(&other->gid, &report->gid) &&
		    ib_at_same_port_and_partition(&other->local, &report->local))
			return;
	if (round->count < REPORTS_PER_ROUND)
		round->reports[round->count++] = *report;
}

/* No answer could change a static entry, so those are left out. */
static void repair_neighbour(struct neighbour *neigh, const union ib_gid *gid, void *context)
{
	unsigned int *sends = context;

	if (*sends == SENDS_PER_ROUND || READ_ONCE(neigh->nud_state) & (NUD_PERMANENT | NUD_NOARP))
		return;
	++*sends;
	ib_at_stat_inc(IB_AT_STAT_SOLICITS);
	ib_at_arp_broadcast(neigh);
}

static void repair_work(struct work_struct *work)
{
	/* Too large for the stack. A work item never runs on two CPUs at once. */
	static struct round round;
	const struct report *report;
	unsigned int sends = 0;

	spin_lock_bh(&repair_lock);
	round = next_round;
	next_round.count = 0;
	last_round_at = jiffies;
	spin_unlock_bh(&repair_lock);

	for (report = round.reports; report < round.reports + round.count; report++)
		ib_at_neighbours_of_peer(&report->local, &report->gid, repair_neighbour, &sends);
}

/*
 * In any context but with interrupts off. If the next round is full, the report is
 * dropped, and the peer's entries stay as they are until it is reported again.
 */
void ib_at_repair_neighbours(struct ib_at_port *port, const union ib_gid *gid, u16 pkey)
{
	struct report report = {
		.gid = *gid,
		.local = { .ibdev_index = port->device->index, .port = port->num, .pkey = pkey },
	};
	unsigned long since;

	spin_lock_bh(&repair_lock);
	round_add(&next_round, &report);
	since = jiffies - last_round_at;
	queue_delayed_work(ib_at_upkeep_wq, &repair,
			   since < ROUND_INTERVAL ? ROUND_INTERVAL - since : 0);
	spin_unlock_bh(&repair_lock);
}

int ib_at_repair_init(void)
{
	last_round_at = jiffies - ROUND_INTERVAL;
	return 0;
}

/* After the last port has gone. */
void ib_at_repair_exit(void)
{
	cancel_delayed_work_sync(&repair);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Solicits the neighbour entries that hold a GID which has stopped working.
 *
 * rdma_cm takes a valid entry as it is, and RDMA traffic never passes it, so an
 * address that moves to another port would stay wrong for good. The tables have no
 * index by GID, so reports are gathered for one walk.
 */

#include "core/ip.h"
#include "core/workqueues.h"
#include "host/ib_arp.h"
#include "resolve/repair.h"

/* Every host may report the same peer, and each solicitation is a broadcast. */
#define WALK_INTERVAL	HZ
#define GIDS_PER_WALK	32
#define SENDS_PER_WALK	64

struct report {
	union ib_gid gid;
	u32 port;
	u16 pkey;
};

struct walk {
	struct report reports[GIDS_PER_WALK];
	unsigned int report_count;
	struct neighbour *found[SENDS_PER_WALK];
	unsigned int found_count;
};

static void repair_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(repair, repair_work);

/* Guards next_walk and walked_at. */
static DEFINE_SPINLOCK(repair_lock);
static struct walk next_walk;
static unsigned long walked_at;

static bool is_reported(const struct walk *walk, const union ib_gid *gid, u32 port, u16 pkey)
{
	const struct report *report;

	for (report = walk->reports; report < walk->reports + walk->report_count; report++)
		if (ib_at_gid_equal(&report->gid, gid) && report->port == port &&
		    ib_at_same_partition(report->pkey, pkey))
			return true;
	return false;
}

static void collect(struct neighbour *neigh, const union ib_gid *gid, void *context)
{
	const struct ib_at_port_state *state;
	struct ib_at_endpoint local;
	struct walk *walk = context;

	if (walk->found_count < SENDS_PER_WALK &&
	    !(READ_ONCE(neigh->nud_state) & (NUD_PERMANENT | NUD_NOARP)) &&
	    !ib_at_port_by_netdev(neigh->dev, 0, &local, &state) &&
	    is_reported(walk, gid, state->port->id, local.pkey) &&
	    refcount_inc_not_zero(&neigh->refcnt))
		walk->found[walk->found_count++] = neigh;
}

static void repair_work(struct work_struct *work)
{
	/* A work item never runs beside itself. */
	static struct walk walk;

	spin_lock_bh(&repair_lock);
	walk = next_walk;
	next_walk.report_count = 0;
	walked_at = jiffies;
	spin_unlock_bh(&repair_lock);

	rcu_read_lock();
	ib_at_arp_for_each(collect, &walk);
	rcu_read_unlock();
	while (walk.found_count--) {
		ib_at_stat_inc(IB_AT_STAT_SOLICITS);
		ib_at_arp_broadcast(walk.found[walk.found_count]);
		neigh_release(walk.found[walk.found_count]);
	}
}

/* In any context but with interrupts off. One that finds no room waits for its next report. */
void ib_at_repair_neighbours(struct ib_at_port *port, const union ib_gid *gid, u16 pkey)
{
	unsigned long since;

	spin_lock_bh(&repair_lock);
	if (next_walk.report_count < GIDS_PER_WALK && !is_reported(&next_walk, gid, port->id, pkey))
		next_walk.reports[next_walk.report_count++] =
			(struct report){ *gid, port->id, pkey };
	since = jiffies - walked_at;
	queue_delayed_work(ib_at_upkeep_wq, &repair,
			   since < WALK_INTERVAL ? WALK_INTERVAL - since : 0);
	spin_unlock_bh(&repair_lock);
}

int ib_at_repair_init(void)
{
	walked_at = jiffies - WALK_INTERVAL;
	return 0;
}

/* After the last port has gone. */
void ib_at_repair_exit(void)
{
	cancel_delayed_work_sync(&repair);
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PATH_PROBE_H
#define IB_AT_PATH_PROBE_H

#include "path/decide.h"
#include "path/query.h"

/*
 * After so many lost probes, as with ARP's three tries, a peer is silent and gets only one a
 * second: a stray probe can count as a P_Key violation at the port that has the LID now.
 */
#define IB_AT_UNANSWERED_MAX	3
/*
 * However many watches probe, each probe is listened to for this long. With their default
 * interval and the SA's answer, a peer's new LID is then known within 2 s.
 */
#define IB_AT_PROBE_PATIENCE	(HZ / 2)
/* So that two more can be sent within that time. */
#define IB_AT_PROBE_LOST_AFTER	(HZ / 5)

/**
 * struct ib_at_probe_target - what a request wants confirmed
 * @question: the path's local end, and what to ask the SA if a probe behind a hit is late
 * @peer: its far end
 * @dlid: the path's DLID; 0 if none is known
 * @slid: its SLID
 * @sl: its SL
 * @for_watch: only a probe with all three will do, and other requests' probes go first
 * @insist: probe even a peer that has ignored probes of late
 * @keeps_own_gaps: the caller paces its probes, so even a silent peer is probed at once
 */
struct ib_at_probe_target {
	const struct ib_at_path_question *question;
	struct ib_at_peer *peer;
	u16 dlid;
	u16 slid;
	u8 sl;
	bool for_watch;
	bool insist;
	bool keeps_own_gaps;
};

/* Is the peer silent, with a probe lost after @time? */
static inline bool ib_at_peer_fell_silent(const struct ib_at_peer *peer, unsigned long time)
{
	return peer->unanswered >= IB_AT_UNANSWERED_MAX && ib_at_peer_lost_after(peer, time);
}

/* These are under the port's lock. */
enum ib_at_peer_state ib_at_peer_state(const struct ib_at_probe_target *target);
bool ib_at_peer_is_suspect(const struct ib_at_peer *peer);
enum ib_at_probe_state ib_at_probe_state(struct ib_at_attempt *attempt,
					 const struct ib_at_probe_target *target);
enum ib_at_probe_state ib_at_probe_join(struct ib_at_attempt *attempt,
					const struct ib_at_probe_target *target);
bool ib_at_probe_behind(const struct ib_at_probe_target *target);
u16 ib_at_probe_route_id(const struct ib_at_probe_target *target);
bool ib_at_probes_delay_callers(const struct ib_at_prober *prober);

struct ib_at_prober *ib_at_prober_create(struct ib_at_port *port);
void ib_at_prober_destroy(struct ib_at_prober *prober);

#endif

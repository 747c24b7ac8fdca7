/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_CLIENT_H
#define IB_AT_SA_CLIENT_H

#include "sa/congestion.h"
#include "sa/transport.h"

/* For an optional query. OpenSM drops a request that has queued for 10 s. */
#define IB_AT_GIVE_UP_MS	12000

void ib_at_sa_query_init(struct ib_at_sa_query *query, struct ib_at_sa *sa,
			 const struct ib_at_sa_query_ops *ops);
void ib_at_sa_submit(struct ib_at_sa_query *query);
void ib_at_sa_submit_later(struct ib_at_sa_query *query, long delay);
void ib_at_sa_set_effort(struct ib_at_sa_query *query, struct ib_at_sa_effort effort);
bool ib_at_sa_unqueue(struct ib_at_sa_query *query);
void ib_at_sa_cancel(struct ib_at_sa_query *query);

unsigned long ib_at_sa_silence(const struct ib_at_sa *sa);
unsigned int ib_at_sa_round_trip_us(const struct ib_at_sa *sa);
u64 ib_at_sa_time_for_us(const struct ib_at_sa *sa, unsigned int count);
void ib_at_sa_poll(struct ib_at_sa *sa);
void ib_at_sa_check(struct ib_at_sa *sa, unsigned long since);

static inline bool ib_at_sa_in_outage(const struct ib_at_sa *sa)
{
	return ib_at_sa_silence(sa) >= IB_AT_OUTAGE_AFTER;
}

void ib_at_sa_window_changed(struct ib_at_sa *sa);
void ib_at_sa_pause(struct ib_at_sa *sa);
bool ib_at_sa_resume(struct ib_at_sa *sa, const struct ib_at_port_state *state);
struct ib_at_sa *ib_at_sa_create(struct ib_at_port *port);
void ib_at_sa_destroy(struct ib_at_sa *sa);

#endif

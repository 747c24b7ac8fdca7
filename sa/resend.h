/* SPDX-License-Identifier: GPL-2.0 */
/* What sa/client.c and sa/resend.c share. Nothing else includes this. */
#ifndef IB_AT_SA_RESEND_H
#define IB_AT_SA_RESEND_H

#include "core/workqueues.h"
#include "sa/congestion.h"
#include "sa/transport.h"

/*
 * The first wait before a paced query is resent. With a caller waiting, it allows two resends
 * within the 1 s that many ULPs give a look-up. Without, it is the gap of the kernel's joins.
 */
#define CALLER_GAP_MS	300U
#define UPKEEP_GAP_MS	1000U
/* The longest wait while somebody misses the SA: two tries before an outage is declared. */
#define POLL_GAP_MS	(IB_AT_OUTAGE_MS / 2)
/* The kernel resends a lost query after a tenth of its caller's time-out, at least 1 s in tree. */
#define LOST_GAP_MS	100U
/* Some stacks allow a port 16 outstanding SA MADs, and IPoIB needs its share. */
#define FEW_MADS	8U

/**
 * struct ib_at_sa - one port's SA client
 * @transport: its MADs. Its lock guards all below, and the queries.
 * @port: its port
 * @queues: the queries that are yet to be sent, by class
 * @turn: the class that got the latest place in the window
 * @open: how many queries of each class are not idle
 * @sent_paths: the path queries in %IB_AT_SA_SENT, by their latest send
 * @sent_others: likewise, all other queries
 * @timers: those in %IB_AT_SA_TIMED, by when they are due
 * @window: the queries in either state that have a place in the window
 * @in_window: their number
 * @owed: how many in %IB_AT_SA_SENT are of a kind that every SA answers
 * @resend_credit: how many more repeated resends the replies to path queries have paid for
 * @seq: the number of the latest send
 * @answered_seq: the highest such number that has been answered
 * @path_seq: the same for path queries
 * @watchdog_seq: the same for @watchdog
 * @recovered_seq: a number that was taken when the SA last answered after a time-out
 * @rtt: the SA's round trip
 * @round_trip_us: its mean; read without the lock
 * @per_query_us: see ib_at_sa_time_for_us(); likewise
 * @silent_since: since when the SA has owed us a reply, or 0; likewise
 * @quiet_since: when the wait for the next time-out began
 * @heard_at: when the SA last answered
 * @outage_reported: the present silence has been announced as an outage
 * @timeouts: how many there were since the latest reply, or since the outage began
 * @jitter: spreads the next one
 * @wanted_ms: the longest wait for the next one that somebody has asked for; read without the lock
 * @watchdog: asks for ClassPortInfo, only to learn whether the SA answers
 * @alarm: time-outs and resends
 */
struct ib_at_sa {
	struct ib_at_sa_transport transport;
	struct ib_at_port *port;
	struct list_head queues[IB_AT_SA_CLASSES];
	unsigned int turn;
	unsigned int open[IB_AT_SA_CLASSES];
	struct list_head sent_paths;
	struct list_head sent_others;
	struct timerqueue_head timers;
	struct list_head window;
	unsigned int in_window;
	unsigned int owed;
	unsigned int resend_credit;
	u64 seq;
	u64 answered_seq;
	u64 path_seq;
	u64 watchdog_seq;
	u64 recovered_seq;
	struct ib_at_rtt rtt;
	unsigned int round_trip_us;
	unsigned int per_query_us;
	unsigned long silent_since;
	unsigned long quiet_since;
	unsigned long heard_at;
	bool outage_reported;
	unsigned int timeouts;
	u32 jitter;
	unsigned int wanted_ms;
	struct ib_at_sa_query watchdog;
	struct ib_at_alarm alarm;
};

static inline bool is_optional(const struct ib_at_sa_query *query)
{
	return query->effort.class == IB_AT_SA_OPTIONAL;
}

static inline bool is_path(const struct ib_at_sa_query *query)
{
	return query->ops->kind == IB_AT_SA_PATH;
}

static inline struct ib_at_sa_query *first_of(struct list_head *list)
{
	return list_first_entry_or_null(list, struct ib_at_sa_query, node);
}

/* The query that a time-out is for. */
static inline struct ib_at_sa_query *oldest_sent(struct ib_at_sa *sa)
{
	return first_of(&sa->sent_paths) ?: first_of(&sa->sent_others);
}

static inline unsigned int max_gap_ms(const struct ib_at_sa_query *query)
{
	return query && query->effort.max_gap_ms ? query->effort.max_gap_ms : IB_AT_MAX_GAP_MS;
}

/* While paths are waited for, only their replies show how the SA's queue moves. */
static inline bool shows_pace(struct ib_at_sa *sa, const struct ib_at_sa_query *query)
{
	return is_path(query) || list_empty(&sa->sent_paths);
}

/* All under the client's lock. */
bool ib_at_query_is_spent(const struct ib_at_sa_query *query);
bool ib_at_query_is_left_over(const struct ib_at_sa_query *query);
struct ib_at_sa_query *ib_at_first_overtaken(struct ib_at_sa *sa);
unsigned long ib_at_next_timeout(struct ib_at_sa *sa);
long ib_at_resend_delay(const struct ib_at_sa *sa, const struct ib_at_sa_query *query);
bool ib_at_resend_take_credit(struct ib_at_sa *sa, const struct ib_at_sa_query *query);
void ib_at_resend_note_reply(struct ib_at_sa *sa, const struct ib_at_sa_listener *listener);

#endif

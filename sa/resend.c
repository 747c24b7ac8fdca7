// SPDX-License-Identifier: GPL-2.0
/*
 * Which query counts as lost, and when it may be sent again. sa/client.c does the sending.
 *
 * A slow SA must not be taken for a lossy one, or each resend makes it slower. So a
 * query counts as lost only once a later send has been answered. While nothing is
 * answered, the whole port sends one MAD at each time-out, to get such an answer.
 * For a path query the later send must be a path query too: OpenSM has a queue of its
 * own for Sets, so their replies overtake any backlog.
 */

#include "sa/resend.h"

/* Enough to get every query through if half of all packets are lost. */
#define RESENDS_PER_REPLY 2

/* It is never sent again, but its reply is still heard. */
bool ib_at_query_is_spent(const struct ib_at_sa_query *query)
{
	const struct ib_at_sa_effort *effort = &query->effort;

	return query->cancelled || is_optional(query) || query == &query->sa->watchdog ||
	       (effort->once && query->sends) ||
	       (effort->resend_until && time_after_eq(jiffies, effort->resend_until));
}

/*
 * A refresh that waited while the SA did not answer is dropped. Every host of the subnet has
 * some, and all would send them at the moment when the SA returns.
 */
bool ib_at_query_is_left_over(const struct ib_at_sa_query *query)
{
	return query->effort.class == IB_AT_SA_REFRESH && query->effort.once &&
	       query->seq < query->sa->recovered_seq;
}

/*
 * A path query that will not be resent cannot bring the reply that would show it lost,
 * so for it the watchdog's reply is enough.
 */
struct ib_at_sa_query *ib_at_first_overtaken(struct ib_at_sa *sa)
{
	struct ib_at_sa_query *path = first_of(&sa->sent_paths);
	struct ib_at_sa_query *other = first_of(&sa->sent_others);

	if (path && (path->seq < sa->path_seq ||
		     (path->seq < sa->watchdog_seq && ib_at_query_is_spent(path))))
		return path;
	return other && other->seq < sa->answered_seq ? other : NULL;
}

static struct ib_at_backoff backoff_of(const struct ib_at_sa *sa, enum ib_at_sa_class class)
{
	static const unsigned int first_ms[] = { IB_AT_MIN_GAP_MS, CALLER_GAP_MS, UPKEEP_GAP_MS };

	return (struct ib_at_backoff){
		.first_ms = first_ms[min_t(unsigned int, class, IB_AT_SA_LEASE)],
		.least_ms = DIV_ROUND_UP(ib_at_rtt_bound(&sa->rtt), (u32)USEC_PER_MSEC),
		.most_ms = class <= IB_AT_SA_CALLER ? POLL_GAP_MS : IB_AT_MAX_GAP_MS,
	};
}

/* The present jiffy may be all but over, so one is added. */
static unsigned long gap(const struct ib_at_sa *sa, const struct ib_at_backoff *backoff)
{
	return msecs_to_jiffies(ib_at_backoff_ms(backoff, sa->jitter)) + 1;
}

/* When the port's silence calls for another send. The least patient query decides. */
unsigned long ib_at_next_timeout(struct ib_at_sa *sa)
{
	enum ib_at_sa_class class = IB_AT_SA_URGENT;
	const struct ib_at_sa_query *query;
	struct ib_at_backoff backoff;
	unsigned long time;

	while (class < IB_AT_SA_LEASE && !sa->open[class])
		class++;
	backoff = backoff_of(sa, class);
	backoff.doublings = sa->timeouts;
	if (sa->outage_reported)
		backoff.first_ms = POLL_GAP_MS;
	backoff.most_ms = min(backoff.most_ms, sa->wanted_ms);
	for (; class < IB_AT_SA_OPTIONAL; class++)
		backoff.most_ms = min(backoff.most_ms, max_gap_ms(first_of(&sa->queues[class])));
	list_for_each_entry(query, &sa->window, window_node)
		if (!ib_at_query_is_spent(query))
			backoff.most_ms = min(backoff.most_ms, max_gap_ms(query));
	/* An SA that has lost this very query before is more likely to be lossy than slow. */
	query = oldest_sent(sa);
	if (query && query->losses && query->effort.class == IB_AT_SA_URGENT && !query->busy &&
	    !sa->outage_reported)
		backoff.most_ms = min(backoff.most_ms, max(LOST_GAP_MS, backoff.least_ms));
	time = sa->quiet_since + gap(sa, &backoff);

	/* The local service should learn on time that its query is not being answered. */
	if (query && sa->timeouts && query->effort.resend_until &&
	    time_in_range(query->effort.resend_until, sa->quiet_since + 1, time))
		return query->effort.resend_until;
	return time;
}

/* Jiffies from now until a query that was overtaken, or met BUSY, is due. May be negative. */
long ib_at_resend_delay(const struct ib_at_sa *sa, const struct ib_at_sa_query *query)
{
	struct ib_at_backoff backoff = backoff_of(sa, query->effort.class);
	s64 age_ms = ktime_ms_delta(ktime_get(), query->sent_at);

	backoff.doublings = query->losses;
	if (query->busy)
		backoff.first_ms = max(backoff.first_ms, CALLER_GAP_MS);
	else if (query->effort.class == IB_AT_SA_URGENT)
		backoff.most_ms = LOST_GAP_MS;
	backoff.most_ms = max(min(backoff.most_ms, max_gap_ms(query)), backoff.least_ms);

	return gap(sa, &backoff) - msecs_to_jiffies(min_t(s64, age_ms, INT_MAX / 2));
}

/*
 * An SA that sheds load loses the same queries again and again. So a path query's first resend
 * is free, but a later one must be paid for by a reply, unless only a few are in flight.
 */
bool ib_at_resend_take_credit(struct ib_at_sa *sa, const struct ib_at_sa_query *query)
{
	if (!query->losses || sa->owed < FEW_MADS)
		return true;
	if (!sa->resend_credit)
		return false;
	sa->resend_credit--;
	return true;
}

void ib_at_resend_note_reply(struct ib_at_sa *sa, const struct ib_at_sa_listener *listener)
{
	const struct ib_at_sa_query *query = listener->query;
	s64 us = ktime_us_delta(ktime_get(), listener->sent_at);

	sa->answered_seq = max(sa->answered_seq, listener->seq);
	if (is_path(query)) {
		/* Credit is not saved up beyond what the queries that are open could use. */
		unsigned int open = sa->open[IB_AT_SA_URGENT] + sa->in_window;

		sa->path_seq = max(sa->path_seq, listener->seq);
		sa->resend_credit = min(sa->resend_credit + RESENDS_PER_REPLY,
					RESENDS_PER_REPLY * open);
	}
	if (query == &sa->watchdog)
		sa->watchdog_seq = max(sa->watchdog_seq, listener->seq);
	if (listener->untimed || is_optional(query))
		return;

	ib_at_histogram_add(&sa->port->stats.sa_round_trip, us);
	if (shows_pace(sa, query)) {
		ib_at_rtt_sample(&sa->rtt, us);
		WRITE_ONCE(sa->round_trip_us, sa->rtt.mean);
		WRITE_ONCE(sa->per_query_us, div_u64(us, query->side_by_side));
	}
}

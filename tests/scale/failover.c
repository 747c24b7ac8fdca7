// SPDX-License-Identifier: GPL-2.0
/*
 * What all hosts ask an SM that has just taken over, and so has no members and no records.
 * IPoIB joins the broadcast group and then that of 224.0.0.1. ib_at lists its records, and
 * writes one.
 */

#include <err.h>
#include <stdlib.h>

#include "failover.h"
#include "module.h"

static struct failover played;
static enum publishing publishing;
static bool to_the_end;
static double began;
/* How many hosts have heard the event, joined both groups, and begun to publish. */
static unsigned int heard, joined, publishers;
/* The hosts in the order of their turns. */
static unsigned int *order;

static void second_joined(const struct query *query, const struct umad_sa_packet *reply)
{
	joined++;
	played.last_join_s = now() - began;
}

static void first_joined(const struct query *query, const struct umad_sa_packet *reply)
{
	sa_fill_join(sa_prepare(), query->host, true, false);
	sa_send((struct query){ .done = second_joined });
}

static void stored(const struct query *query, const struct umad_sa_packet *reply)
{
	played.last_record_s = now() - began;
}

static void listed(const struct query *query, const struct umad_sa_packet *reply)
{
	module_fill_record(sa_prepare(), guid_of(query->host), false);
	sa_send((struct query){ .done = stored });
}

static bool wants_to_publish(void)
{
	return publishing != PUBLISH_NOTHING && publishers < hosts &&
	       (to_the_end || joined < hosts);
}

static bool is_due(unsigned int host)
{
	return publishing == PUBLISH_AT_ONCE || now() - began >= module_turn_ms(lids[host]) / 1e3;
}

static enum progress step(void)
{
	enum progress progress = WAITING;

	if (heard < hosts) {
		sa_fill_join(sa_prepare(), heard, false, false);
		sa_send((struct query){ .done = first_joined, .host = heard++ });
		progress = BUSY;
	}
	if (wants_to_publish() && is_due(order[publishers])) {
		module_fill_listing(sa_prepare(), guid_of(order[publishers]));
		sa_send((struct query){ .done = listed, .host = order[publishers++] });
		progress = BUSY;
	}
	return joined < hosts || wants_to_publish() || sa_open_queries() ? progress : DONE;
}

static int by_turn(const void *a, const void *b)
{
	return (int)module_turn_ms(lids[*(const unsigned int *)a]) -
	       (int)module_turn_ms(lids[*(const unsigned int *)b]);
}

static void leave(unsigned int host)
{
	for (int all_hosts = 0; all_hosts < 2; all_hosts++) {
		sa_fill_join(sa_prepare(), host, all_hosts, true);
		sa_send((struct query){});
	}
}

static void withdraw(unsigned int place)
{
	module_fill_record(sa_prepare(), guid_of(order[place]), true);
	sa_send((struct query){});
}

/* Unless it is played @whole, no host begins to publish after the last join. */
struct failover failover_play(enum publishing how, bool whole)
{
	order = calloc(hosts, sizeof(*order));
	if (!order)
		err(1, "calloc");
	for (unsigned int host = 0; host < hosts; host++)
		order[host] = host;
	qsort(order, hosts, sizeof(*order), by_turn);

	publishing = how;
	to_the_end = whole;
	heard = 0;
	joined = 0;
	publishers = 0;
	played = (struct failover){};
	began = now();
	played.result = sa_play(step, true);

	sa_ask_for_hosts(leave, hosts);
	sa_ask_for_hosts(withdraw, publishers);
	sa_wait_until_idle();
	free(order);
	return played;
}

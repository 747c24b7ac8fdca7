// SPDX-License-Identifier: GPL-2.0
/*
 * Plays the SA traffic of a whole subnet, and prints what it costs.
 *
 * usage: driver HOSTS SM_PID [counts]
 *
 * With "counts" it plays the jobs of tests/benchmarks/jobs.sh, and prints only their queries.
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "failover.h"
#include "job.h"
#include "module.h"

#define DLID_AT		40
#define LINK_TO_LID_AT	4
#define TABLES		20
/* Of each kind, in turn; the median is shown. */
#define FAILOVERS	5

/* The highest LID, which is what a port takes for the subnet's size. */
static unsigned int size;
static double table_ms;

static void lid_found(const struct query *query, const struct umad_sa_packet *reply)
{
	lids[query->host] = reply->data[DLID_AT] << 8 | reply->data[DLID_AT + 1];
	if (lids[query->host] > size)
		size = lids[query->host];
}

static void find_lid(unsigned int host)
{
	module_fill_path(sa_prepare(), guid_of(hosts), guid_of(host), 1);
	sa_send((struct query){ .done = lid_found, .host = host });
}

static void switch_found(const struct query *query, const struct umad_sa_packet *reply)
{
	switch_lid = reply->data[LINK_TO_LID_AT] << 8 | reply->data[LINK_TO_LID_AT + 1];
}

static void find_switch(unsigned int host)
{
	sa_fill_by_lid(sa_prepare(), UMAD_SA_ATTR_LINK_REC, lids[host]);
	sa_send((struct query){ .done = switch_found });
}

static void ask_table(unsigned int host)
{
	module_fill_path(sa_prepare(), guid_of(host), 0, 0);
	sa_send((struct query){});
}

static void show_prices(struct result singles)
{
	double single_ms = 1000 * singles.cpu_seconds / singles.queries;

	table_ms = 1000 * sa_ask_for_hosts(ask_table, TABLES).cpu_seconds / TABLES;
	printf("\n%u hosts: a single query takes OpenSM %.3f ms, ", hosts, single_ms);
	printf("and a table %.1f ms, or one query for every %.0f ports\n",
	       table_ms, size * single_ms / table_ms);
	printf("%-46s %-7s %9s %9s %9s %9s\n", "", "", "queries", "CPU s", "path ms", "join ms");
}

static void show(const char *name, const char *side, struct result result)
{
	printf("%-46s %-7s %9lu %9.3f %9.1f %9.1f\n", name, side, result.queries,
	       result.cpu_seconds, result.path_ms, result.join_ms);
}

static void show_waits(struct result stock, struct result ours)
{
	double path = ours.path_ms - stock.path_ms, join = ours.join_ms - stock.join_ms;
	double longer = path > join ? path : join;

	printf("a bystander waits %+.1f ms; target %+.1f%s\n", longer, table_ms,
	       longer > table_ms ? " MISSED" : "");
}

/* @most is the target for ib_at's share of stock's processor time, or 0. */
static void compare(struct job job, double most)
{
	struct result stock = job_play(&job, false, size), ours = job_play(&job, true, size);
	double share = ours.cpu_seconds / stock.cpu_seconds;
	char sample[64];

	sprintf(sample, "  %u hosts played, %u at a time", job.sample, job.together);
	show(job.name, "stock", stock);
	show(sample, "ib_at", ours);
	printf("  %.3f of stock's time", share);
	if (most && hosts >= 10000)
		printf("; target %.3f%s", most, share > most ? " MISSED" : "");
	printf("; ");
	show_waits(stock, ours);
}

static void play_jobs(void)
{
	unsigned int few = hosts > 10000 ? 8 : 32, sixth = size / 6 + 2;

	compare((struct job){ "All-to-all, at once", hosts, few, few, hosts, 1 }, 0.125);
	compare((struct job){ "All-to-all, in turn", hosts, few, few, hosts, 1, true }, 0.125);
	compare((struct job){ "32 queues to 16 targets", hosts - 16, 256, 32, 16, 32 }, 0.1);
	compare((struct job){ "A job of 100 hosts with 32 ranks", 100, 25, 5, 100, 32 }, 0);
	compare((struct job){ "All-to-all among a sixth, at once", sixth, few, few, sixth, 1 }, 0);
}

static int by_last_join(const void *a, const void *b)
{
	const struct failover *x = a, *y = b;

	return (x->last_join_s > y->last_join_s) - (x->last_join_s < y->last_join_s);
}

static void play_failovers(void)
{
	static const char * const sides[] = { "stock", "at once", "ib_at" };
	struct failover plays[PUBLISHINGS][FAILOVERS], *medians[PUBLISHINGS];
	double delay, back;

	for (int i = 0; i < FAILOVERS; i++)
		for (enum publishing how = 0; how < PUBLISHINGS; how++)
			plays[how][i] = failover_play(how, false);
	for (enum publishing how = 0; how < PUBLISHINGS; how++) {
		char name[64];

		qsort(plays[how], FAILOVERS, sizeof(**plays), by_last_join);
		medians[how] = &plays[how][FAILOVERS / 2];
		sprintf(name, "SM failover: last join at %.2f s (%.2f to %.2f)",
			medians[how]->last_join_s, plays[how][0].last_join_s,
			plays[how][FAILOVERS - 1].last_join_s);
		show(name, sides[how], medians[how]->result);
	}
	delay = medians[PUBLISH_IN_TURN]->last_join_s / medians[PUBLISH_NOTHING]->last_join_s;
	delay = 100 * (delay - 1);
	printf("  the last join is %+.0f%% later; target 10%%%s; ", delay,
	       delay > 10 ? " MISSED" : "");
	show_waits(medians[PUBLISH_NOTHING]->result, medians[PUBLISH_IN_TURN]->result);
	back = failover_play(PUBLISH_IN_TURN, true).last_record_s;
	printf("  all records are back after %.0f s; target 120%s\n", back,
	       back > 120 ? " MISSED" : "");
}

static void print_counts(void)
{
	const struct job jobs[] = {
		{ "One host", 1, 1, 1, 16, 32, false, true },
		{ "All-to-all", hosts, hosts, 1, hosts, 1, true },
		{ "36 clients", hosts - 4, hosts - 4, 1, 4, 8, true },
	};

	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
		printf("%lu %lu %s\n", job_play(&jobs[i], false, size).queries,
		       job_play(&jobs[i], true, size).queries, jobs[i].name);
}

int main(int argc, char **argv)
{
	struct result singles;

	if (argc < 3)
		errx(2, "usage: driver HOSTS SM_PID [counts]");
	setlinebuf(stdout);
	hosts = atoi(argv[1]);
	lids = calloc(hosts, sizeof(*lids));
	if (!lids)
		err(1, "calloc");
	sa_open(atoi(argv[2]));
	sa_wait_until_idle();
	singles = sa_ask_for_hosts(find_lid, hosts);
	sa_ask_for_hosts(find_switch, 1);
	if (argc > 3) {
		print_counts();
		return 0;
	}
	show_prices(singles);
	play_jobs();
	play_failovers();
	return 0;
}

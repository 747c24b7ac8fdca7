/* SPDX-License-Identifier: GPL-2.0 */
/* One client of the SA that asks for all hosts, and what it measures. */
#ifndef SCALE_SA_H
#define SCALE_SA_H

#include <infiniband/umad_sa.h>
#include <stdbool.h>
#include <stdint.h>

/* What a reply is for. @reply is only its first segment. */
struct query {
	void (*done)(const struct query *query, const struct umad_sa_packet *reply);
	unsigned int host;
	unsigned int peer;
	double sent_at;
};

/* A play's totals. The last two are the 99th percentiles of the bystander's waits. */
struct result {
	unsigned long queries;
	double cpu_seconds;
	double path_ms;
	double join_ms;
};

/* What a play could do next. */
enum progress { BUSY, WAITING, DONE };

/* Hosts are numbered from 0. The driver's own port is the one after the last. */
extern unsigned int hosts;
extern unsigned int *lids;
extern unsigned int switch_lid;

static inline uint64_t guid_of(unsigned int host)
{
	return 0x0002c90300000001ULL + 2 * host;
}

double now(void);
void sa_open(int sm_pid);
struct umad_sa_packet *sa_prepare(void);
void sa_send(struct query query);
void sa_fill_by_lid(struct umad_sa_packet *mad, unsigned int attribute, unsigned int lid);
void sa_fill_join(struct umad_sa_packet *mad, unsigned int host, bool all_hosts, bool leave);
unsigned int sa_open_queries(void);
struct result sa_play(enum progress (*step)(void), bool bystander);
void sa_wait_until_idle(void);
struct result sa_ask_for_hosts(void (*ask)(unsigned int host), unsigned int count);

#endif

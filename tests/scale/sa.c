// SPDX-License-Identifier: GPL-2.0
/* Sending queries through libibumad, a bystander beside them, and OpenSM's processor time. */

#include <endian.h>
#include <err.h>
#include <glob.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa_mcm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "module.h"
#include "sa.h"

/* ibsim and its clients deadlock once a socket is full, which takes over 256 MADs. */
#define WINDOW		100
/* OpenSM drops a query that has waited 10 s. */
#define LOST_AFTER_S	15
#define BYSTANDER_GAP_S	0.005
#define WAITS_MAX	0x10000
/* For the steps between plays, which are not measured. */
#define SETUP_WINDOW	64

struct pending {
	struct umad_sa_packet mad;
	struct query query;
	struct pending *next;
};

/*
 * OpenSM has one queue for Sets and Deletes, and one for the rest. What does not fit into the
 * window waits here in the same way, and its time counts from when it came.
 */
struct queue {
	struct pending *first;
	struct pending *last;
	struct pending *in_flight[WINDOW];
	unsigned int count;
};

struct waits {
	double ms[WAITS_MAX];
	unsigned int count;
};

unsigned int hosts;
unsigned int *lids;
unsigned int switch_lid;

static struct queue queues[2];
static struct pending *prepared;
static unsigned int sent, answered, bystanders_open;
static struct waits path_waits, join_waits;
static int port, agent, sm_lid, sm;
static void *umad;

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double sm_cpu_seconds(void)
{
	double sum = 0, ns;
	char pattern[64];
	glob_t threads;

	sprintf(pattern, "/proc/%d/task/*/schedstat", sm);
	if (glob(pattern, 0, NULL, &threads))
		errx(1, "OpenSM has gone");
	for (char **path = threads.gl_pathv; *path; path++) {
		FILE *file = fopen(*path, "r");

		if (!file || fscanf(file, "%lf", &ns) != 1)
			err(1, "%s", *path);
		sum += ns / 1e9;
		fclose(file);
	}
	globfree(&threads);
	return sum;
}

/* OpenSM goes on routing multicast groups after it has answered. */
void sa_wait_until_idle(void)
{
	double before;

	do {
		before = sm_cpu_seconds();
		usleep(200000);
	} while (sm_cpu_seconds() - before > 0.005);
}

void sa_open(int sm_pid)
{
	umad_port_t own;

	if (umad_init() || umad_get_port(NULL, 0, &own))
		errx(1, "there is no simulated port");
	sm = sm_pid;
	sm_lid = own.sm_lid;
	port = umad_open_port(NULL, 0);
	agent = umad_register(port, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 1, NULL);
	umad = umad_alloc(1, umad_size() + sizeof(struct umad_sa_packet));
	if (port < 0 || agent < 0 || !umad)
		errx(1, "cannot open the simulated port");
}

/* The MAD that sa_send() will send. */
struct umad_sa_packet *sa_prepare(void)
{
	prepared = calloc(1, sizeof(*prepared));
	if (!prepared)
		err(1, "calloc");
	prepared->mad.mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
	};
	return &prepared->mad;
}

static void fill_window(struct queue *queue)
{
	for (unsigned int slot = 0; queue->first && queue->count < WINDOW; slot++) {
		struct pending *pending = queue->first;

		if (queue->in_flight[slot])
			continue;
		queue->first = pending->next;
		queue->in_flight[slot] = pending;
		queue->count++;
		pending->mad.mad_hdr.tid = htobe64((queue - queues) * WINDOW + slot);
		memcpy(umad_get_mad(umad), &pending->mad, sizeof(pending->mad));
		umad_set_addr(umad, sm_lid, 1, 0, UMAD_QKEY);
		if (umad_send(port, agent, umad, sizeof(pending->mad), 0, 0))
			err(1, "cannot send");
	}
}

void sa_send(struct query query)
{
	__u8 method = prepared->mad.mad_hdr.method;
	struct queue *queue = &queues[method == UMAD_METHOD_SET || method == UMAD_SA_METHOD_DELETE];

	prepared->query = query;
	prepared->query.sent_at = now();
	*(queue->first ? &queue->last->next : &queue->first) = prepared;
	queue->last = prepared;
	sent++;
	fill_window(queue);
}

/* For a record that begins with its LID. */
void sa_fill_by_lid(struct umad_sa_packet *mad, unsigned int attribute, unsigned int lid)
{
	mad->mad_hdr.method = UMAD_METHOD_GET;
	mad->mad_hdr.attr_id = htobe16(attribute);
	mad->comp_mask = htobe64(1);
	mad->data[0] = lid >> 8;
	mad->data[1] = lid;
}

/* IPoIB's broadcast group, or the one for 224.0.0.1, which its first member creates. */
void sa_fill_join(struct umad_sa_packet *mad, unsigned int host, bool all_hosts, bool leave)
{
	const __be64 mgid[] = { htobe64(0xff12401bffff0000), htobe64(all_hosts ? 1 : ~0U) };
	const __be64 gid[] = { htobe64(0xfe80ULL << 48), htobe64(guid_of(host)) };
	struct umad_sa_mcmember_record *record = (void *)mad->data;
	__u64 mask = UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
		     UMAD_SA_MCM_COMP_MASK_PKEY | UMAD_SA_MCM_COMP_MASK_JOIN_STATE;

	if (all_hosts && !leave)
		mask |= UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_TCLASS |
			UMAD_SA_MCM_COMP_MASK_SL | UMAD_SA_MCM_COMP_MASK_FLOW_LABEL;
	mad->mad_hdr.method = leave ? UMAD_SA_METHOD_DELETE : UMAD_METHOD_SET;
	mad->mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_MCMEMBER_REC);
	mad->comp_mask = htobe64(mask);
	memcpy(record->mgid, mgid, sizeof(mgid));
	memcpy(record->portgid, gid, sizeof(gid));
	record->qkey = htobe32(0xb1b);
	record->pkey = htobe16(0xffff);
	record->scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;
}

/* The bystander's are left out. */
unsigned int sa_open_queries(void)
{
	return sent - answered - bystanders_open;
}

/* Any refusal ends the run, since the SA would then do less than was asked. */
static bool receive(int timeout_ms)
{
	int length = sizeof(struct umad_sa_packet);
	struct umad_sa_packet reply;
	struct pending *pending;
	struct queue *queue;
	unsigned int slot;

	if (umad_poll(port, timeout_ms) || umad_recv(port, umad, &length, 0) < 0)
		return false;
	memcpy(&reply, umad_get_mad(umad), sizeof(reply));
	if (umad_status(umad) || reply.mad_hdr.status)
		errx(1, "attribute %#x, method %#x: status %#x, error %d",
		     be16toh(reply.mad_hdr.attr_id), reply.mad_hdr.method,
		     be16toh(reply.mad_hdr.status), umad_status(umad));
	answered++;
	slot = (uint32_t)be64toh(reply.mad_hdr.tid);
	queue = &queues[slot / WINDOW];
	pending = queue->in_flight[slot % WINDOW];
	queue->in_flight[slot % WINDOW] = NULL;
	queue->count--;
	fill_window(queue);
	if (pending->query.done)
		pending->query.done(&pending->query, &reply);
	free(pending);
	return true;
}

static void bystander_done(const struct query *query, const struct umad_sa_packet *reply)
{
	struct waits *waits = be16toh(reply->mad_hdr.attr_id) == UMAD_SA_ATTR_PATH_REC ?
			      &path_waits : &join_waits;

	bystanders_open--;
	if (waits->count < WAITS_MAX)
		waits->ms[waits->count++] = 1000 * (now() - query->sent_at);
}

/* Path queries and joins in turn, by the clock and not by the answers. */
static void bystander_ask(unsigned int number)
{
	if (number % 2)
		sa_fill_join(sa_prepare(), hosts, false, false);
	else
		module_fill_path(sa_prepare(), guid_of(hosts), guid_of(number / 2 % hosts), 1);
	bystanders_open++;
	sa_send((struct query){ .done = bystander_done });
}

static int ascending(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static double percentile_99(struct waits *waits)
{
	qsort(waits->ms, waits->count, sizeof(*waits->ms), ascending);
	return waits->count ? waits->ms[waits->count * 99 / 100] : 0;
}

/* @step sends a little each time. The play ends when that has, and all is answered. */
struct result sa_play(enum progress (*step)(void), bool bystander)
{
	double began = now(), cpu = sm_cpu_seconds(), heard = began;
	unsigned int first = sent, asked = 0;
	enum progress progress = BUSY;

	path_waits.count = 0;
	join_waits.count = 0;
	while (progress != DONE || sent != answered) {
		/* What hosts would send at one moment is queued before any reply is read. */
		do {
			progress = step();
		} while (progress == BUSY);
		if (bystander && progress != DONE && now() >= began + asked * BYSTANDER_GAP_S)
			bystander_ask(asked++);
		for (int i = 0; i < SETUP_WINDOW && receive(!i); i++)
			heard = now();
		if (sent == answered)
			heard = now();
		if (now() - heard > LOST_AFTER_S)
			errx(1, "%u queries got no answer", sent - answered);
	}
	return (struct result){
		.queries = sent - first - asked,
		.cpu_seconds = sm_cpu_seconds() - cpu,
		.path_ms = percentile_99(&path_waits),
		.join_ms = percentile_99(&join_waits),
	};
}

static void (*each_ask)(unsigned int host);
static unsigned int each_next, each_count;

static enum progress each_step(void)
{
	if (each_next == each_count)
		return DONE;
	if (sa_open_queries() >= SETUP_WINDOW)
		return WAITING;
	each_ask(each_next++);
	return BUSY;
}

/* Has @ask send something for each of the first @count hosts, a few at a time. */
struct result sa_ask_for_hosts(void (*ask)(unsigned int host), unsigned int count)
{
	each_ask = ask;
	each_next = 0;
	each_count = count;
	return sa_play(each_step, false);
}

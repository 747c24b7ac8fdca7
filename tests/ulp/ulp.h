/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ULP_H
#define ULP_H

#include <linux/seq_buf.h>
#include <rdma/ib_addr.h>

#include "ib_addr.h"

/* A command's KEY=VALUE words; main.c says what they mean. */
struct options {
	struct net *net;
	const struct way *way;
	union ib_at_sockaddr dst;
	union ib_at_sockaddr src;
	union ib_gid dgid;
	union ib_gid sgid;
	u64 ifindex;
	u64 tos;
	u64 via;
	u64 timeout;
	u64 count;
	u64 peers;
	u64 service;
	u64 services;
	u64 tclass;
	u64 tclasses;
	u64 among;
	u64 report;
	u64 one_way;
	u64 fresh;
	u64 no_confirm;
	u64 serial;
	u64 connect;
	u64 forget;
	u64 rounds;
	u64 dlid;
	u64 sl;
	u64 port;
	u64 reference;
	u64 any_sl;
	/* No word sets this: note when each look-up ends, which "time" must not pay for. */
	bool stamp;
};

/* One look-up, done one of several ways. */
struct lookup {
	struct job *job;
	struct ib_at_addr_args args;
	struct ib_at_gid_args by_gid;
	struct ib_at_path_opts opts;
	int status;
	u64 ended;
	struct ib_at_route route;
	struct ib_at_req req;
	union {
		struct ib_at_paths paths;
		struct ib_at_addrs addrs;
		struct rdma_cm_id *id;
		struct ib_mad_agent *agent;
		struct {
			struct rdma_dev_addr dev_addr;
			struct ib_sa_query *query;
		};
	};
};

struct job {
	struct options options;
	struct ib_at_client client;
	/* The port that the in-tree ways ask through. */
	struct ib_device *device;
	struct ib_at_endpoint local;
	atomic_t pending;
	atomic_t callbacks;
	struct completion idle;
	u64 started;
	u64 ended;
	struct lookup lookups[];
};

/**
 * struct way - a way to look something up
 * @name: as in way=NAME
 * @start: returns as ib_at does; after -EINPROGRESS it calls lookup_done()
 * @finish: optional; frees what an ended look-up still has
 * @needs_device: it uses job->device
 */
struct way {
	const char *name;
	int (*start)(struct lookup *lookup);
	void (*finish)(struct lookup *lookup);
	bool needs_device;
};

extern const struct way our_ways[], in_tree_ways[], probe_ways[];
extern struct ib_at_client ulp_client;
extern struct ib_sa_client ulp_sa_client;
/* The latest answer, for the commands of answer.c. */
extern struct ib_at_route last_route;

struct job *job_start(const struct options *options);
void job_free(struct job *job);
int compare_u64(const void *a, const void *b);
void lookup_done(struct lookup *lookup, int status);
void forget_neighbour(const struct options *options);
void jobs_exit(void);
void stall_exit(void);

int cmd_run(struct options *options, struct seq_buf *out);
int cmd_start(struct options *options, struct seq_buf *out);
int cmd_finish(struct options *options, struct seq_buf *out);
int cmd_cancel(struct options *options, struct seq_buf *out);
int cmd_time(struct options *options, struct seq_buf *out);
int cmd_enrol(struct options *options, struct seq_buf *out);
int cmd_play(struct options *options, struct seq_buf *out);
int cmd_disband(struct options *options, struct seq_buf *out);
int cmd_report(struct options *options, struct seq_buf *out);
int cmd_validate(struct options *options, struct seq_buf *out);
int cmd_send(struct options *options, struct seq_buf *out);
int cmd_local(struct options *options, struct seq_buf *out);
int cmd_slow(struct options *options, struct seq_buf *out);
int cmd_listen(struct options *options, struct seq_buf *out);
int cmd_stall(struct options *options, struct seq_buf *out);

#endif

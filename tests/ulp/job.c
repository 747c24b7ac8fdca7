// SPDX-License-Identifier: GPL-2.0
/* Many look-ups, at once or one after another, and what came of them. */

#include <linux/sort.h>

#include "ulp.h"

#define ROUNDS_MAX	64
/* A prime. */
#define SCATTER		7919

struct ib_at_route last_route;

static struct job *background;

static void job_put(struct job *job)
{
	if (!atomic_dec_and_test(&job->pending))
		return;
	job->ended = ktime_get_ns();
	complete(&job->idle);
}

void lookup_done(struct lookup *lookup, int status)
{
	struct job *job = lookup->job;

	lookup->status = status;
	if (job->options.stamp)
		lookup->ended = ktime_get_ns();
	atomic_inc(&job->callbacks);
	job_put(job);
}

static void req_done(struct ib_at_req *req, int status)
{
	lookup_done(container_of(req, struct lookup, req), status);
}

static void lookup_init(struct job *job, struct lookup *lookup, u32 index)
{
	const struct options *options = &job->options;
	u32 peer = index % (u32)options->peers;

	if (options->among)
		peer = (peer + 1) * SCATTER % (u32)options->among;
	lookup->job = job;
	lookup->args = (struct ib_at_addr_args){
		.net = options->net,
		.dst = options->dst,
		.src = options->src,
		.ifindex = options->ifindex,
		.timeout_ms = options->timeout,
		.tos = options->tos,
		.method = options->via,
	};
	lookup->by_gid = (struct ib_at_gid_args){
		.net = options->net,
		.dgid = options->dgid,
		.sgid = options->sgid,
		.ifindex = options->ifindex,
		.timeout_ms = options->timeout,
	};
	if (options->dst.sa.sa_family == AF_INET)
		be32_add_cpu(&lookup->args.dst.sin.sin_addr.s_addr, peer);
	else
		be32_add_cpu(&lookup->args.dst.sin6.sin6_addr.s6_addr32[3], peer);
	be64_add_cpu(&lookup->by_gid.dgid.global.interface_id, peer);

	lookup->opts = (struct ib_at_path_opts){
		.flags = (options->service ? IB_AT_HAS_SERVICE_ID : 0) |
			 (options->tclass ? IB_AT_HAS_TRAFFIC_CLASS : 0) |
			 (options->fresh ? IB_AT_FRESH : 0) |
			 (options->no_confirm ? IB_AT_NO_CONFIRM : 0),
		.service_id = cpu_to_be64(options->service + index % (u32)options->services),
		.traffic_class = options->tclass + index % (u32)max(options->tclasses, 1ULL),
	};
	ib_at_req_init(&lookup->req, &job->client, req_done, 0);
}

void job_free(struct job *job)
{
	ib_at_unregister_client(&job->client);
	if (job->device)
		ib_device_put(job->device);
	kvfree(job);
}

/* A ULP of the in-tree calls knows its device already, so finding it is not timed. */
static void find_device(struct job *job)
{
	struct ib_at_local_addr first;
	struct ib_at_local_list list = { .addrs = &first, .max = 1 };

	ib_at_local_addrs(job->options.net, NULL, 0, &list);
	if (!list.count)
		return;
	job->local = first.local;
	job->device = ib_at_get_device(job->options.net, first.local.ibdev_index);
}

static struct job *job_create(const struct options *options, unsigned int count)
{
	struct job *job = kvzalloc(struct_size(job, lookups, count), GFP_KERNEL);
	unsigned int i;

	if (!job)
		return NULL;
	job->options = *options;
	ib_at_register_client(&job->client);
	init_completion(&job->idle);
	atomic_set(&job->pending, 1);
	if (options->way->needs_device || options->report)
		find_device(job);
	for (i = 0; i < count; i++)
		lookup_init(job, &job->lookups[i], i);
	return job;
}

/* It does not yield: the SA shares our CPU, and would otherwise pace the burst. */
struct job *job_start(const struct options *options)
{
	struct job *job = job_create(options, options->count);
	struct lookup *lookup;

	if (!job)
		return NULL;
	job->started = ktime_get_ns();
	for (lookup = job->lookups; lookup < job->lookups + options->count; lookup++) {
		int ret;

		atomic_inc(&job->pending);
		lookup->status = -EINPROGRESS;
		if (options->report)
			ib_at_report_failure(options->net, &(struct ib_at_addr){
				.local = job->local,
				.dgid = lookup->by_gid.dgid,
			});
		ret = options->way->start(lookup);
		if (ret != -EINPROGRESS) {
			lookup->status = ret;
			job_put(job);
		}
		if (options->serial && !((lookup - job->lookups + 1) % options->serial)) {
			job_put(job);
			wait_for_completion(&job->idle);
			atomic_set(&job->pending, 1);
		}
	}
	job_put(job);
	return job;
}

static void show_route(struct seq_buf *out, struct ib_at_route *route)
{
	u8 record[64] = {};

	ib_sa_pack_path(&route->path, record);
	seq_buf_printf(out, ",\"src\":\"%pISc\",\"ifindex\":%d", &route->addr.src,
		       route->addr.ifindex);
	seq_buf_printf(out, ",\"sgid\":\"%pI6c\",\"dgid\":\"%pI6c\"", &route->addr.local.gid,
		       &route->addr.dgid);
	seq_buf_printf(out, ",\"dlid\":%u,\"sl\":%u,\"record\":\"%64phN\"",
		       be16_to_cpu(route->path.ib.dlid), route->path.sl, record);
}

static int job_finish(struct job *job, struct seq_buf *out)
{
	unsigned int origins[IB_AT_FROM_STALE + 1] = {}, ok = 0, dlids = 0, confirmed = 0;
	struct lookup *lookup, *good = NULL, *bad = NULL;
	char text[IB_AT_ERROR_TEXT_SIZE];
	unsigned int sl_mask = 0;

	wait_for_completion(&job->idle);
	for (lookup = job->lookups; lookup < job->lookups + job->options.count; lookup++) {
		if (job->options.way->finish)
			job->options.way->finish(lookup);
		if (lookup->status) {
			bad = lookup;
			continue;
		}
		dlids += !good || good->route.path.ib.dlid != lookup->route.path.ib.dlid;
		origins[lookup->route.origin]++;
		confirmed += lookup->route.confirmed;
		sl_mask |= BIT(lookup->route.path.sl);
		good = lookup;
		ok++;
	}

	seq_buf_printf(out, "\"ok\":%u,\"failed\":%llu,\"callbacks\":%d,\"cached\":%u,\"stale\":%u",
		       ok, job->options.count - ok, atomic_read(&job->callbacks),
		       origins[IB_AT_FROM_CACHE], origins[IB_AT_FROM_STALE]);
	seq_buf_printf(out, ",\"confirmed\":%u,\"dlids\":%u,\"ms\":%llu", confirmed, dlids,
		       div_u64(job->ended - job->started, NSEC_PER_MSEC));
	seq_buf_printf(out, ",\"sl_mask\":%u", sl_mask);
	if (good) {
		last_route = good->route;
		show_route(out, &last_route);
	}
	if (bad)
		seq_buf_printf(out, ",\"error\":\"%pe\",\"message\":\"%s\"", ERR_PTR(bad->status),
			       ib_at_format_error(&bad->req.error, text, sizeof(text)));
	job_free(job);
	return 0;
}

int cmd_run(struct options *options, struct seq_buf *out)
{
	struct job *job = job_start(options);

	return job ? job_finish(job, out) : -ENOMEM;
}

int cmd_start(struct options *options, struct seq_buf *out)
{
	if (background)
		return -EBUSY;
	background = job_start(options);
	if (!background)
		return -ENOMEM;
	seq_buf_printf(out, "\"pending\":%d", atomic_read(&background->pending));
	return 0;
}

int cmd_finish(struct options *options, struct seq_buf *out)
{
	struct job *job = background;

	background = NULL;
	return job ? job_finish(job, out) : -ENOENT;
}

int cmd_cancel(struct options *options, struct seq_buf *out)
{
	unsigned int i, cancelled = 0;

	for (i = 0; background && i < background->options.count; i++) {
		if (!ib_at_cancel(&background->lookups[i].req))
			continue;
		background->lookups[i].status = -ECANCELED;
		job_put(background);
		cancelled++;
	}
	seq_buf_printf(out, "\"cancelled\":%u,", cancelled);
	return cmd_finish(options, out);
}

void jobs_exit(void)
{
	struct seq_buf out;
	char text[1];

	seq_buf_init(&out, text, sizeof(text));
	cmd_cancel(NULL, &out);
}

int compare_u64(const void *a, const void *b)
{
	return *(u64 *)a < *(u64 *)b ? -1 : *(u64 *)a > *(u64 *)b;
}

static int time_round(struct job *job, u64 *ns)
{
	const struct options *options = &job->options;
	struct lookup *lookup, *end = job->lookups + options->count;
	const struct way *way = options->way;
	u64 start = ktime_get_ns();
	int ret = 0;

	for (lookup = job->lookups; lookup < end && !ret; lookup++) {
		if (options->forget)
			forget_neighbour(options);
		ret = way->start(lookup);
		if (ret == -EINPROGRESS) {
			wait_for_completion(&job->idle);
			atomic_set(&job->pending, 1);
			ret = lookup->status;
		}
	}
	*ns = ktime_get_ns() - start;
	while (way->finish && lookup-- > job->lookups)
		way->finish(lookup);
	return ret;
}

/* With several services, each round goes on where the last one stopped. */
int cmd_time(struct options *options, struct seq_buf *out)
{
	u64 ns[ROUNDS_MAX];
	struct job *job;
	u32 round, i;
	int ret = 0;

	if (!options->count || !options->rounds || options->rounds > ROUNDS_MAX)
		return -EINVAL;
	job = job_create(options, options->count);
	if (!job)
		return -ENOMEM;
	for (round = 0; round < options->rounds && !ret; round++) {
		for (i = 0; round && i < options->count; i++)
			lookup_init(job, &job->lookups[i], round * options->count + i);
		ret = time_round(job, &ns[round]);
	}
	job_free(job);
	if (ret)
		return ret;

	sort(ns, options->rounds, sizeof(*ns), compare_u64, NULL);
	seq_buf_printf(out, "\"ns\":%llu", div_u64(ns[options->rounds / 2], options->count));
	return 0;
}

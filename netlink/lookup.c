// SPDX-License-Identifier: GPL-2.0
/*
 * Look-ups from user space. Each is a dump. Its passes submit as many targets as the neighbour
 * table has room for, and report those that have ended, in order. Its end cancels the rest. So a
 * slow reader loses nothing, and a closed socket leaves nothing pending.
 */

#include "core/error.h"
#include "core/request.h"
#include "netlink/attrs.h"
#include "netlink/job.h"
#include "netlink/lookup.h"
#include "netlink/policy.h"
#include "netlink/user_limit.h"
#include "resolve/invalidate.h"

/* How long a user's job with nothing open waits for room in the neighbour table. */
#define ROOM_WITHIN (10 * HZ)

/* Any item's end may make room for any job, so all dumps wait here, and look at the count. */
static DECLARE_WAIT_QUEUE_HEAD(item_ends);
static atomic_t items_ended;

/* The first target from @attr on, or NULL. @rem counts the bytes that are left. */
static const struct nlattr *find_target(const struct nlattr *attr, int *rem)
{
	while (nla_ok(attr, *rem) && nla_type(attr) != IB_AT_A_TARGET)
		attr = nla_next(attr, rem);
	return nla_ok(attr, *rem) ? attr : NULL;
}

#define for_each_target(attr, nlh, rem)						\
	for (rem = nlmsg_attrlen(nlh, GENL_HDRLEN),				\
	     attr = find_target(nlmsg_attrdata(nlh, GENL_HDRLEN), &(rem));	\
	     attr; attr = find_target(nla_next(attr, &(rem)), &(rem)))

static int read_ip(union ib_at_sockaddr *addr, const struct nlattr *attr,
		   struct netlink_ext_ack *extack)
{
	if (!attr)
		return 0;
	if (nla_len(attr) == sizeof(struct in_addr)) {
		addr->sin.sin_family = AF_INET;
		addr->sin.sin_addr.s_addr = nla_get_in_addr(attr);
	} else if (nla_len(attr) == sizeof(struct in6_addr)) {
		addr->sin6.sin6_family = AF_INET6;
		addr->sin6.sin6_addr = nla_get_in6_addr(attr);
	} else {
		NL_SET_ERR_MSG_ATTR(extack, attr, "an IP address has 4 or 16 bytes");
		return -EINVAL;
	}
	return 0;
}

static u8 optional_u8(const struct nlattr *attr)
{
	return attr ? nla_get_u8(attr) : 0;
}

static u32 optional_u32(const struct nlattr *attr)
{
	return attr ? nla_get_u32(attr) : 0;
}

static void read_local_end(struct ib_at_gid_args *args, struct nlattr **tb)
{
	args->ifindex = optional_u32(tb[IB_AT_A_IFINDEX]);
	args->pkey = tb[IB_AT_A_PKEY] ? nla_get_u16(tb[IB_AT_A_PKEY]) : 0;
	args->sgid = (union ib_gid){};
	if (tb[IB_AT_A_SGID])
		nla_memcpy(&args->sgid, tb[IB_AT_A_SGID], sizeof(args->sgid));
}

static int read_options(struct ib_at_job *job, struct netlink_callback *cb)
{
	struct nlattr *tb[ARRAY_SIZE(ib_at_lookup_policy)];
	struct ib_at_path_opts *opts = &job->opts;
	int ret;

	ret = nlmsg_parse(cb->nlh, GENL_HDRLEN, tb, ARRAY_SIZE(tb) - 1, ib_at_lookup_policy,
			  cb->extack);
	if (ret)
		return ret;

	job->args.net = sock_net(cb->skb->sk);
	job->args.ifindex = optional_u32(tb[IB_AT_A_IFINDEX]);
	job->args.timeout_ms = optional_u32(tb[IB_AT_A_TIMEOUT_MS]);
	job->args.tos = optional_u8(tb[IB_AT_A_TOS]);
	job->args.method = optional_u8(tb[IB_AT_A_VIA]);
	job->gid_args.net = job->args.net;
	job->gid_args.timeout_ms = job->args.timeout_ms;
	read_local_end(&job->gid_args, tb);

	if (tb[IB_AT_A_SERVICE_ID]) {
		opts->flags |= IB_AT_HAS_SERVICE_ID;
		opts->service_id = cpu_to_be64(nla_get_u64(tb[IB_AT_A_SERVICE_ID]));
	}
	if (tb[IB_AT_A_QOS_CLASS]) {
		opts->flags |= IB_AT_HAS_QOS_CLASS;
		opts->qos_class = nla_get_u16(tb[IB_AT_A_QOS_CLASS]);
	}
	opts->flags |= (tb[IB_AT_A_TRAFFIC_CLASS] ? IB_AT_HAS_TRAFFIC_CLASS : 0) |
		       (tb[IB_AT_A_FRESH] ? IB_AT_FRESH : 0) |
		       (tb[IB_AT_A_NO_STALE] ? IB_AT_NO_STALE : 0) |
		       (tb[IB_AT_A_NO_CONFIRM] ? IB_AT_NO_CONFIRM : 0);
	job->req_flags = (job->user ? IB_AT_REQ_BACKGROUND : IB_AT_REQ_PACED) |
			 (tb[IB_AT_A_FRESH] ? IB_AT_REQ_FRESH : 0) |
			 (tb[IB_AT_A_TESTING] ? IB_AT_REQ_TESTING : 0);
	opts->traffic_class = optional_u8(tb[IB_AT_A_TRAFFIC_CLASS]);
	opts->min_mtu = optional_u8(tb[IB_AT_A_MTU]);
	opts->num_paths = optional_u8(tb[IB_AT_A_NUM_PATHS]) ?: 1;
	return read_ip(&job->args.src, tb[IB_AT_A_SRC], cb->extack);
}

static bool target_suits(u8 cmd, struct nlattr **tb)
{
	bool ip = tb[IB_AT_A_DST], gid = tb[IB_AT_A_DGID], mac = tb[IB_AT_A_MAC];
	u16 lid = tb[IB_AT_A_DLID] ? nla_get_u16(tb[IB_AT_A_DLID]) : 0;

	if (ip && (tb[IB_AT_A_IFINDEX] || tb[IB_AT_A_SGID] || tb[IB_AT_A_PKEY]))
		return false;
	if (tb[IB_AT_A_DLID])
		return cmd == IB_AT_CMD_OWNER_GET && lid &&
		       lid < be16_to_cpu(IB_MULTICAST_LID_BASE) && !ip && !gid && !mac;
	switch (cmd) {
	case IB_AT_CMD_OWNER_GET:
	case IB_AT_CMD_RESOLVE:
		return ip && !gid && !mac;
	case IB_AT_CMD_MEMBERSHIP_GET:
	case IB_AT_CMD_REVERSE:
		return gid && !ip && !mac;
	case IB_AT_CMD_VERIFY:
		return ip && gid && !mac;
	default:
		return ip + gid + mac == 1;
	}
}

/**
 * struct target - one target's attributes, with the job's
 * @by_ip: the arguments if it has an IP address
 * @by_gid: those if it has none, and the connection's for a verification
 * @mac: its MAC, or NULL
 * @lid: its LID, or 0
 */
struct target {
	struct ib_at_addr_args by_ip;
	struct ib_at_gid_args by_gid;
	const u8 *mac;
	u16 lid;
};

static int target_read(struct target *target, const struct ib_at_job *job,
		       const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	struct nlattr *tb[ARRAY_SIZE(ib_at_target_policy)];
	int ret;

	*target = (struct target){ job->args, job->gid_args };
	ret = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, attr, ib_at_target_policy, extack) ?:
	      read_ip(&target->by_ip.dst, tb[IB_AT_A_DST], extack);
	if (ret)
		return ret;
	if (!target_suits(job->cmd, tb)) {
		NL_SET_ERR_MSG_ATTR(extack, attr, "the target does not suit the command");
		return -EINVAL;
	}
	if (target->by_ip.dst.sa.sa_family == AF_INET6)
		target->by_ip.dst.sin6.sin6_scope_id = optional_u32(tb[IB_AT_A_SCOPE]);
	if (tb[IB_AT_A_IFINDEX] || tb[IB_AT_A_SGID] || tb[IB_AT_A_PKEY])
		read_local_end(&target->by_gid, tb);
	if (tb[IB_AT_A_DGID])
		nla_memcpy(&target->by_gid.dgid, tb[IB_AT_A_DGID], sizeof(union ib_gid));
	target->mac = tb[IB_AT_A_MAC] ? nla_data(tb[IB_AT_A_MAC]) : NULL;
	target->lid = tb[IB_AT_A_DLID] ? nla_get_u16(tb[IB_AT_A_DLID]) : 0;
	return 0;
}

static int submit_by_ip(struct ib_at_job *job, struct ib_at_job_item *item,
			const struct target *target)
{
	const struct ib_at_addr_args *args = &target->by_ip;

	if (job->opts.flags & IB_AT_FRESH && !job->user)
		ib_at_invalidate_neighbour(&item->req, args);
	if (job->cmd == IB_AT_CMD_RESOLVE)
		return ib_at_resolve_addr(&item->req, args, &item->route.addr);
	if (job->cmd == IB_AT_CMD_PATH)
		return ib_at_resolve_path(&item->req, args, &job->opts, &item->route);
	return ib_at_verify_peer(&item->req, &(struct ib_at_peer_args){
		.conn = target->by_gid,
		.src = args->dst,
		.dst = args->src,
		.method = args->method,
	}, &item->route.addr);
}

static int submit_by_gid(struct ib_at_job *job, struct ib_at_job_item *item, struct target *target)
{
	void *list = job->lists + (item - job->items) * job->list_size;
	struct ib_at_gid_args *args = &target->by_gid;
	int ret = target->mac ? ib_at_mac_to_gid(target->mac, args, &item->req.error) : 0;

	if (ret)
		return ret;
	item->dgid = args->dgid;
	if (job->cmd == IB_AT_CMD_MEMBERSHIP_GET)
		return ib_at_find_membership(&item->req, args, &item->membership);
	if (job->cmd == IB_AT_CMD_REVERSE) {
		item->addrs = (struct ib_at_addrs){ .addrs = list, .max = IB_AT_MAX_ADDRS };
		return ib_at_reverse(&item->req, args, &item->addrs);
	}
	item->paths = (struct ib_at_paths){ .paths = list, .max = job->opts.num_paths };
	return ib_at_query_path(&item->req, args, &job->opts, &item->paths);
}

static int submit(struct ib_at_job *job, struct ib_at_job_item *item, struct target *target)
{
	if (job->cmd != IB_AT_CMD_OWNER_GET)
		return item->by_ip ? submit_by_ip(job, item, target) :
				     submit_by_gid(job, item, target);
	return ib_at_find_owners(&item->req, &(struct ib_at_owner_args){
		.from = target->by_gid,
		.addr = target->by_ip.dst,
		.lid = target->lid,
	}, &item->owners);
}

/* A container reaches no port or partition but those of the interfaces that it was given. */
static bool leaves_namespace(const struct ib_at_job *job, const struct ib_at_gid_args *args)
{
	return job->user && !net_eq(args->net, &init_net) &&
	       (args->pkey || args->sgid.global.interface_id);
}

/* The job outlives this, since freeing it waits for its client's callbacks. */
static void item_end(struct ib_at_req *req, int status)
{
	struct ib_at_job_item *item = container_of(req, struct ib_at_job_item, req);
	struct ib_at_job *job = container_of(req->client, struct ib_at_job, client);

	ib_at_neighbour_give_back(&item->loan, job->args.net);
	atomic_dec(&job->open);
	/* Pairs with item_has_ended(), after which the result is read. */
	smp_store_release(&item->ret, status);
	atomic_inc_return_release(&items_ended);
	wake_up_all(&item_ends);
}

static bool item_has_ended(const struct ib_at_job_item *item)
{
	/* Pairs with item_end(). */
	return smp_load_acquire(&item->ret) != -EINPROGRESS;
}

static bool has_room(struct ib_at_job *job, struct ib_at_job_item *item,
		     const struct target *target)
{
	enum ib_at_borrower borrower = IB_AT_BORROWER_USER;

	if (!item->by_ip || job->cmd == IB_AT_CMD_OWNER_GET)
		return true;
	if (!job->user)
		borrower = atomic_read(&job->open) ? IB_AT_BORROWER_ADMIN :
						     IB_AT_BORROWER_ADMINS_FIRST;
	return ib_at_neighbour_borrow(&item->loan, &item->req, &target->by_ip, borrower);
}

static int item_refuse(struct ib_at_job *job, struct ib_at_job_item *item, u8 stage,
		       enum ib_at_reason reason)
{
	int ret = ib_at_error_set(&item->req.error, stage, reason, NULL);

	ib_at_failure_record(job->args.net, NULL, &item->req);
	return ret;
}

static int item_submit(struct ib_at_job *job, struct ib_at_job_item *item, struct target *target)
{
	int ret;

	if (leaves_namespace(job, &target->by_gid))
		return item_refuse(job, item, IB_AT_STAGE_REQUEST, IB_AT_NO_INTERFACE);
	if (job->user && !ib_at_user_charge(job->user))
		return item_refuse(job, item, IB_AT_STAGE_REQUEST, IB_AT_USER_LIMIT);

	/* Probes are charged like queries, but never make a cached answer a refusal. */
	if (job->user && !ib_at_user_has_spare(job->user))
		job->opts.flags |= IB_AT_NO_CONFIRM;
	ret = submit(job, item, target);
	if (job->user && ret != -EINPROGRESS)
		ib_at_user_refund(job->user);
	return ret;
}

/* Returns false if the next item must wait for room. Its time-out runs only once it has started. */
static bool start_next_item(struct ib_at_job *job)
{
	struct ib_at_job_item *item = &job->items[job->started];
	struct target target;
	bool may_start;
	int ret;

	/* This has succeeded once, in job_start(). */
	target_read(&target, job, job->target, NULL);
	ib_at_req_init(&item->req, &job->client, item_end, job->req_flags);
	item->by_ip = target.by_ip.dst.sa.sa_family;
	may_start = has_room(job, item, &target);
	if (!job->starved)
		job->starved_at = jiffies;
	job->starved = !may_start && job->user && !atomic_read(&job->open);
	if (!may_start && (!job->starved || jiffies - job->starved_at < ROOM_WITHIN))
		return false;

	job->started++;
	job->target = find_target(nla_next(job->target, &job->target_room), &job->target_room);
	item->ret = -EINPROGRESS;
	atomic_inc(&job->open);
	ret = may_start ? item_submit(job, item, &target) :
			  item_refuse(job, item, IB_AT_STAGE_NEIGHBOUR, IB_AT_NEIGHBOURS_FULL);
	if (ret != -EINPROGRESS)
		item_end(&item->req, ret);
	return true;
}

static void job_free(struct ib_at_job *job)
{
	unsigned int i;

	ib_at_unregister_client(&job->client);
	/* A request that was cancelled has had no callback. */
	for (i = job->reported; i < job->started; i++)
		ib_at_neighbour_give_back(&job->items[i].loan, job->args.net);
	if (job->user)
		ib_at_user_close(job->user, job->count);
	kvfree(job->lists);
	kvfree(job);
}

static int job_start(struct ib_at_job *job, struct netlink_callback *cb, bool admin)
{
	const struct nlattr *attr;
	struct target target;
	int ret, rem;

	if (!admin) {
		job->user = ib_at_user_open(current_cred(), job->count);
		if (!job->user) {
			NL_SET_ERR_MSG(cb->extack, "without CAP_NET_ADMIN, each of "
				       __stringify(IB_AT_USERS_MAX) " users may have "
				       __stringify(IB_AT_USER_OPEN_MAX) " look-ups open");
			return -EAGAIN;
		}
	}
	ret = read_options(job, cb);
	if (ret)
		return ret;

	if (job->cmd == IB_AT_CMD_REVERSE)
		job->list_size = IB_AT_MAX_ADDRS * sizeof(union ib_at_sockaddr);
	else if (job->cmd == IB_AT_CMD_PATH)
		job->list_size = job->opts.num_paths * sizeof(struct sa_path_rec);
	job->lists = kvmalloc_array(job->count, job->list_size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!job->lists)
		return -ENOMEM;

	for_each_target(attr, cb->nlh, rem) {
		ret = target_read(&target, job, attr, cb->extack);
		if (ret)
			return ret;
	}
	job->target_room = nlmsg_attrlen(cb->nlh, GENL_HDRLEN);
	job->target = find_target(nlmsg_attrdata(cb->nlh, GENL_HDRLEN), &job->target_room);
	return 0;
}

/* Not the dump's start function, which on older kernels cannot word a refusal. */
static int job_create(struct netlink_callback *cb)
{
	const struct genlmsghdr *header = nlmsg_data(cb->nlh);
	bool admin = netlink_capable(cb->skb, CAP_NET_ADMIN);
	const struct nlattr *target;
	unsigned int count = 0;
	struct ib_at_job *job;
	int ret, rem;

	for_each_target(target, cb->nlh, rem)
		count++;
	if (!count || count > (admin ? IB_AT_MAX_TARGETS : IB_AT_MAX_USER_TARGETS)) {
		NL_SET_ERR_MSG(cb->extack, "a request takes 1 to " __stringify(IB_AT_MAX_TARGETS)
			       " targets, or to " __stringify(IB_AT_MAX_USER_TARGETS)
			       " without CAP_NET_ADMIN");
		return count ? -E2BIG : -EINVAL;
	}

	job = kvzalloc(struct_size(job, items, count), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!job)
		return -ENOMEM;
	get_task_comm(job->name, current);
	__ib_at_register_client(&job->client, job->name);
	job->cmd = header->cmd;
	job->count = count;
	ret = job_start(job, cb, admin);
	if (ret) {
		job_free(job);
		return ret;
	}
	cb->args[0] = (long)job;
	return 0;
}

/* Start all that can be. Returns true once the next reply is ready, or false at @deadline. */
static bool job_advance(struct ib_at_job *job, unsigned long deadline)
{
	int ended;

	do {
		ended = atomic_read_acquire(&items_ended);
		while (job->started < job->count && start_next_item(job))
			cond_resched();
		if (job->reported < job->started && item_has_ended(&job->items[job->reported]))
			return true;
	} while (time_before(jiffies, deadline) &&
		 wait_event_interruptible_timeout(item_ends, atomic_read(&items_ended) != ended,
						  max_t(long, deadline - jiffies, 0)) > 0);
	return false;
}

int ib_at_lookup_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	int ret = cb->args[0] ? 0 : job_create(cb);
	struct ib_at_job *job = (struct ib_at_job *)cb->args[0];
	unsigned long deadline = jiffies + IB_AT_DUMP_WAIT;

	if (ret)
		return ret;
	for (; job->reported < job->count; job->reported++) {
		if (!job_advance(job, deadline)) {
			ib_at_dump_not_yet(skb, cb);
			break;
		}
		if (ib_at_dump_one(skb, cb,
				   ib_at_put_job_item(skb, job, &job->items[job->reported])))
			break;
	}
	return skb->len;
}

int ib_at_lookup_stop(struct netlink_callback *cb)
{
	if (cb->args[0])
		job_free((struct ib_at_job *)cb->args[0]);
	return 0;
}

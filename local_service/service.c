// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel offers each path query to a "local service" before it asks the SA.
 * Being that service gives unmodified rdma_cm users our cache. If in doubt, the
 * query is handed back, and the kernel asks the SA as it would without us.
 *
 * With local_service=observe every query is handed back at once. It is then looked up all the
 * same, but only to count what would have been answered, and to have the cache audited.
 *
 * One work item both reads and replies. A reply runs the asker's callback, and
 * takes the lock under which requests are delivered, so it is sent from there
 * and never from a callback of ours. IPoIB's callback can wait for memory, so
 * paths for it are sent by a second worker.
 */

#include <linux/delay.h>
#include <linux/hashtable.h>
#include <linux/if_arp.h>
#include <linux/llist.h>
#include <linux/sched/mm.h>
#include <net/sock.h>

#include "compat/ib_at.h"
#include "core/params.h"
#include "core/request.h"
#include "local_service/neighbours.h"
#include "local_service/service.h"
#include "local_service/wire.h"

/* For a query in the queue of an SA that answers. Others go back to the kernel after 4 s. */
#define PATH_WITHIN_MS		60000
/* Nobody waits for an observed query, so behind a slow SA most are never sent. */
#define OBSERVED_WITHIN_MS	5000
/* With twice ADDRESS_DELAY, within the 2 s that most ULPs give rdma_resolve_addr(). */
#define ADDRESS_WITHIN_MS	1500
/* How long the kernel waits for us. Its own value cannot be read, only set again. */
#define KERNEL_TIMEOUT_MS	(PATH_WITHIN_MS + KERNEL_DEFAULT_MS)
#define KERNEL_DEFAULT_MS	2000
/* Some 50,000 requests. When it is full, the kernel asks the SA at once. */
#define RECEIVE_BUFFER		SZ_64M
/* A path request with every attribute has under half of this. */
#define REQUEST_MAX		256
/* The shortest time that msleep() keeps to. */
#define MEMORY_RETRY_MS		20
/*
 * The kernel asks for an address before it lists the request, and drops an
 * answer that comes in between.
 */
#define ADDRESS_DELAY		(HZ / 10)

/**
 * struct query - one request of the kernel
 * @req: our request for it
 * @node: in service.waiting or service.delayed
 * @seq_node: for %IB_AT_LS_ADDRESS, in service.addresses
 * @reply_at: when to reply, once it is delayed
 * @done_node: in service.done, and then perhaps in service.one_way
 * @status: how @req ended
 * @kind: what was asked
 * @observed: it has been handed back already
 * @reply: a hand-back until there is an answer
 * @paths: the result for %IB_AT_LS_PATH and %IB_AT_LS_ONE_WAY
 * @path: its one path
 * @addr: the result for %IB_AT_LS_ADDRESS
 */
struct query {
	struct ib_at_req req;
	struct list_head node;
	struct hlist_node seq_node;
	unsigned long reply_at;
	struct llist_node done_node;
	int status;
	enum ib_at_ls_kind kind;
	bool observed;
	struct ib_at_ls_reply reply;
	union {
		struct {
			struct ib_at_paths paths;
			struct sa_path_rec path;
		};
		struct ib_at_addr addr;
	};
};

/*
 * @waiting, @delayed, @addresses and @timeout_ms are @work's. @addresses has the open queries for
 * an address, by the kernel's sequence number. @stopping is set once no callback can come.
 */
static struct {
	struct socket *socket;
	struct workqueue_struct *wq;
	struct work_struct work;
	struct delayed_work alarm;
	struct workqueue_struct *one_way_wq;
	struct work_struct one_way_work;
	struct llist_head one_way;
	struct ib_at_client client;
	struct list_head waiting;
	struct list_head delayed;
	DECLARE_HASHTABLE(addresses, 8);
	struct llist_head done;
	u32 timeout_ms;
	bool stopping;
} service;

/* The kernel would wait a minute for a reply that is dropped, so this waits for memory. */
static void send_reply(struct ib_at_ls_reply *reply)
{
	/* With no address, the capability check would follow the file that we do not have. */
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct msghdr msg = { .msg_name = &kernel, .msg_namelen = sizeof(kernel) };
	struct kvec vec = { reply, reply->header.nlmsg_len };
	/* Netlink allocates the message, and writing pages back may depend on this reply. */
	unsigned int flags = memalloc_noio_save();

	while (kernel_sendmsg(service.socket, &msg, &vec, 1, vec.iov_len) == -ENOBUFS)
		msleep(MEMORY_RETRY_MS);
	memalloc_noio_restore(flags);
}

static void set_kernel_timeout(u32 timeout_ms)
{
	struct ib_at_ls_reply message;

	if (service.timeout_ms == timeout_ms)
		return;
	ib_at_ls_set_timeout(&message, timeout_ms);
	send_reply(&message);
	service.timeout_ms = timeout_ms;
}

static enum ib_at_stat cause_of(enum ib_at_reason reason)
{
	switch (reason) {
	case IB_AT_NO_INTERFACE:
	case IB_AT_NOT_INFINIBAND:
	case IB_AT_NO_PORT:
	case IB_AT_PORT_HIDDEN:
	case IB_AT_PORT_DOWN:
	case IB_AT_NO_PKEY:
		return IB_AT_STAT_LS_BACK_PORT;
	case IB_AT_NO_MEMORY:
	case IB_AT_TOO_MANY:
		return IB_AT_STAT_LS_BACK_MEMORY;
	case IB_AT_SA_SILENT:
		return IB_AT_STAT_LS_BACK_TIMEOUT;
	case IB_AT_SA_BUSY:
		return IB_AT_STAT_LS_BACK_BUSY;
	case IB_AT_CANCELLED:
		return IB_AT_STAT_LS_BACK_STOPPING;
	default:
		return IB_AT_STAT_LS_BACK_FAILED;
	}
}

static void one_way_work(struct work_struct *work)
{
	struct llist_node *answered = llist_reverse_order(llist_del_all(&service.one_way));
	struct query *query, *next;

	llist_for_each_entry_safe(query, next, answered, done_node) {
		ib_at_stat_inc(IB_AT_STAT_LS_ONE_WAY);
		ib_at_ls_set_path(&query->reply, &query->path);
		send_reply(&query->reply);
		kfree(query);
		cond_resched();
	}
}

static void query_reply(struct query *query)
{
	enum ib_at_stat outcome = IB_AT_STAT_LS_BACK_FAILED;

	list_del(&query->node);
	hash_del(&query->seq_node);
	if (query->observed) {
		ib_at_stat_add(IB_AT_STAT_LS_WOULD_ANSWER, !query->status);
		kfree(query);
		return;
	}
	if (query->kind == IB_AT_LS_ONE_WAY && !query->status) {
		if (llist_add(&query->done_node, &service.one_way))
			queue_work(service.one_way_wq, &service.one_way_work);
		return;
	}

	if (query->kind == IB_AT_LS_ONE_WAY) {
		outcome = IB_AT_STAT_LS_BACK_ONE_WAY;
	} else if (query->status) {
		outcome = cause_of(query->req.error.reason);
	} else if (query->kind == IB_AT_LS_PATH) {
		outcome = IB_AT_STAT_LS_PATHS;
		ib_at_ls_set_path(&query->reply, &query->path);
	} else if (query->addr.method == IB_AT_METHOD_ATS) {
		outcome = IB_AT_STAT_LS_ADDRESSES;
		ib_at_ls_set_dgid(&query->reply, &query->addr.dgid);
	}
	ib_at_stat_inc(outcome);
	send_reply(&query->reply);
	if (outcome == IB_AT_STAT_LS_PATHS)
		ib_at_ls_use_neighbours(&query->paths, &query->path.dgid);
	kfree(query);
}

static void query_finish(struct query *query)
{
	if (query->kind == IB_AT_LS_ADDRESS && !query->status &&
	    query->addr.method == IB_AT_METHOD_ATS) {
		query->reply_at = jiffies + ADDRESS_DELAY;
		list_move_tail(&query->node, &service.delayed);
	} else {
		query_reply(query);
	}
}

/* Waking makes the kernel ask again for all other addresses, so answers go in batches. */
static void reply_delayed(void)
{
	struct query *query, *next;
	bool replied = false;

	if (delayed_work_pending(&service.alarm))
		return;
	list_for_each_entry_safe(query, next, &service.delayed, node) {
		if (time_is_after_jiffies(query->reply_at)) {
			queue_delayed_work(service.wq, &service.alarm, ADDRESS_DELAY);
			break;
		}
		query_reply(query);
		replied = true;
		cond_resched();
	}
	if (replied)
		ib_at_ls_wake_address_requests();
}

static void query_done(struct ib_at_req *req, int status)
{
	struct query *query = container_of(req, struct query, req);

	query->status = status;
	if (llist_add(&query->done_node, &service.done))
		queue_work(service.wq, &service.work);
}

/* A request does not say whose it is, so all are taken as the initial namespace's. */
static int query_submit(struct query *query, union ib_at_ls_request *request)
{
	static const u32 req_flags[] = {
		[IB_AT_LS_PATH] = IB_AT_REQ_FALLBACK,
		[IB_AT_LS_ONE_WAY] = IB_AT_REQ_FALLBACK | IB_AT_REQ_ONE_WAY,
	};
	u32 flags = req_flags[query->kind];

	if (query->observed)
		flags |= IB_AT_REQ_OBSERVED | IB_AT_REQ_PACED;
	ib_at_req_init(&query->req, &service.client, query_done, flags);
	if (query->kind == IB_AT_LS_ADDRESS) {
		request->addr.net = &init_net;
		request->addr.timeout_ms = ADDRESS_WITHIN_MS;
		return ib_at_resolve_addr(&query->req, &request->addr, &query->addr);
	}
	request->path.net = &init_net;
	request->path.timeout_ms = query->observed ? OBSERVED_WITHIN_MS : PATH_WITHIN_MS;
	if (query->kind == IB_AT_LS_ONE_WAY)
		request->opts.flags |= IB_AT_NO_STALE;
	query->paths = (struct ib_at_paths){ .paths = &query->path, .max = 1 };
	return ib_at_query_path(&query->req, &request->path, &request->opts, &query->paths);
}

static void hand_back(const struct nlmsghdr *nlh)
{
	struct ib_at_ls_reply reply;

	ib_at_ls_hand_back(&reply, nlh->nlmsg_type, nlh->nlmsg_seq);
	send_reply(&reply);
}

static void hand_back_for(const struct nlmsghdr *nlh, enum ib_at_stat cause)
{
	ib_at_stat_inc(cause);
	hand_back(nlh);
}

/* The answer would be for the initial namespace's interface of that index. */
static bool may_be_anothers(int ifindex)
{
	struct net_device *dev;
	bool found = false;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		dev = net_eq(net, &init_net) ? NULL : dev_get_by_index_rcu(net, ifindex);
		found = found || (dev && dev->type == ARPHRD_INFINIBAND);
	}
	rcu_read_unlock();
	return found;
}

/* At each update of a neighbour, the kernel asks again for every address that it still lacks. */
static bool address_is_open(u32 seq)
{
	struct query *query;

	hash_for_each_possible(service.addresses, query, seq_node, seq)
		if (query->reply.header.nlmsg_seq == seq)
			return true;
	return false;
}

/* Returns false without memory. */
static bool query_start(const struct nlmsghdr *nlh, enum ib_at_ls_kind kind,
			union ib_at_ls_request *request, bool observed)
{
	struct query *query = kmalloc(sizeof(*query), GFP_NOWAIT | __GFP_NOWARN);
	int ret;

	if (!query)
		return false;
	query->kind = kind;
	query->observed = observed;
	query->status = -ECANCELED;
	ib_at_ls_hand_back(&query->reply, nlh->nlmsg_type, nlh->nlmsg_seq);
	list_add_tail(&query->node, &service.waiting);
	INIT_HLIST_NODE(&query->seq_node);
	if (kind == IB_AT_LS_ADDRESS)
		hash_add(service.addresses, &query->seq_node, nlh->nlmsg_seq);
	ret = query_submit(query, request);
	if (ret != -EINPROGRESS) {
		query->status = ret;
		query_finish(query);
	}
	return true;
}

static void serve(const struct nlmsghdr *nlh, size_t len)
{
	union ib_at_ls_request request;
	enum ib_at_ls_kind kind = ib_at_ls_parse(nlh, len, &request);
	bool for_path = kind == IB_AT_LS_PATH || kind == IB_AT_LS_ONE_WAY;

	ib_at_stat_add(IB_AT_STAT_LS_QUERIES, for_path);
	/* Also if it has just been switched off, since it may have been observing. */
	if (READ_ONCE(ib_at_params.local_service) != IB_AT_SERVICE_ON) {
		hand_back(nlh);
		if (for_path)
			query_start(nlh, kind, &request, true);
		return;
	}

	if (kind == IB_AT_LS_ADDRESS && address_is_open(nlh->nlmsg_seq))
		return;
	if (kind == IB_AT_LS_UNKNOWN)
		hand_back_for(nlh, IB_AT_STAT_LS_BACK_UNKNOWN);
	else if (kind == IB_AT_LS_ADDRESS && may_be_anothers(request.addr.ifindex))
		hand_back_for(nlh, IB_AT_STAT_LS_BACK_PORT);
	else if (!query_start(nlh, kind, &request, false))
		hand_back_for(nlh, IB_AT_STAT_LS_BACK_MEMORY);
}

/* Returns false when nothing is left. */
static bool receive(void)
{
	union {
		struct nlmsghdr nlh;
		u8 bytes[REQUEST_MAX];
	} buffer;
	struct kvec vec = { &buffer, sizeof(buffer) };
	struct sockaddr_nl from = {};
	struct msghdr msg = { .msg_name = &from };
	int len;

	if (skb_queue_empty_lockless(&service.socket->sk->sk_receive_queue))
		return false;
	len = kernel_recvmsg(service.socket, &msg, &vec, 1, vec.iov_len, MSG_DONTWAIT);
	if (len >= NLMSG_HDRLEN && !from.nl_pid && buffer.nlh.nlmsg_flags & NLM_F_REQUEST)
		serve(&buffer.nlh, len);
	return true;
}

static void service_work(struct work_struct *work)
{
	/* Pairs with ib_at_service_stop(), so that the loop sees every callback. */
	bool stopping = smp_load_acquire(&service.stopping);
	struct query *query, *next;
	struct llist_node *done;

	set_kernel_timeout(KERNEL_TIMEOUT_MS);
	do {
		/* In order, because the kernel searches its list of queries from the oldest. */
		done = llist_reverse_order(llist_del_all(&service.done));
		llist_for_each_entry_safe(query, next, done, done_node) {
			query_finish(query);
			cond_resched();
		}
		cond_resched();
	} while (receive());

	if (!stopping) {
		reply_delayed();
		return;
	}
	list_splice_init(&service.delayed, &service.waiting);
	list_for_each_entry_safe(query, next, &service.waiting, node) {
		query_reply(query);
		cond_resched();
	}
	set_kernel_timeout(KERNEL_DEFAULT_MS);
}

static void alarm_work(struct work_struct *work)
{
	queue_work(service.wq, &service.work);
}

static void data_ready(struct sock *sk)
{
	queue_work(service.wq, &service.work);
}

/* Not flush_work(): before Linux 5.15, destroy_workqueue() can find its barrier still there. */
static void run_work(void)
{
	queue_work(service.wq, &service.work);
	flush_workqueue(service.wq);
}

static int set_membership(int option)
{
	return compat_setsockopt(service.socket, SOL_NETLINK, option, RDMA_NL_GROUP_LS);
}

int ib_at_service_start(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	int ret;

	if (rdma_nl_chk_listeners(RDMA_NL_GROUP_LS))
		return -EADDRINUSE;

	service.wq = alloc_workqueue("ib_at_service", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!service.wq)
		return -ENOMEM;
	ret = -ENOMEM;
	service.one_way_wq = alloc_workqueue("ib_at_one_way", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!service.one_way_wq)
		goto destroy_wq;
	ret = sock_create_kern(&init_net, AF_NETLINK, SOCK_RAW, NETLINK_RDMA, &service.socket);
	if (ret)
		goto destroy_one_way_wq;

	INIT_WORK(&service.work, service_work);
	INIT_WORK(&service.one_way_work, one_way_work);
	INIT_DELAYED_WORK(&service.alarm, alarm_work);
	INIT_LIST_HEAD(&service.waiting);
	INIT_LIST_HEAD(&service.delayed);
	init_llist_head(&service.done);
	service.timeout_ms = KERNEL_DEFAULT_MS;
	service.stopping = false;
	__ib_at_register_client(&service.client, "local_service");
	service.socket->sk->sk_rcvbuf = RECEIVE_BUFFER;
	service.socket->sk->sk_data_ready = data_ready;
	/* Once connected, the socket gets nothing but what the group carries. */
	ret = kernel_connect(service.socket, (void *)&kernel, sizeof(kernel), 0);
	if (!ret) {
		/*
		 * The work raises the time-out. No query may be open then: the kernel
		 * adds the difference to its deadline as jiffies, not milliseconds.
		 */
		run_work();
		ret = set_membership(NETLINK_ADD_MEMBERSHIP);
	}
	if (ret)
		ib_at_service_stop();
	return ret;

destroy_one_way_wq:
	destroy_workqueue(service.one_way_wq);
destroy_wq:
	destroy_workqueue(service.wq);
	return ret;
}

void ib_at_service_stop(void)
{
	if (!service.socket)
		return;

	/* Leaving the group waits for deliveries that are under way. */
	set_membership(NETLINK_DROP_MEMBERSHIP);
	ib_at_unregister_client(&service.client);
	/* The work hands back all that is left. */
	smp_store_release(&service.stopping, true);
	run_work();
	cancel_delayed_work_sync(&service.alarm);
	destroy_workqueue(service.one_way_wq);
	destroy_workqueue(service.wq);
	sock_release(service.socket);
	service.socket = NULL;
}

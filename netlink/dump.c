// SPDX-License-Identifier: GPL-2.0
/*
 * Dumps of the module's state. Each shows the caller's namespace only, but for counters.
 *
 * A dump resumes by key and not by count. So what stays is listed once, whatever comes
 * and goes beside it, and no dump is ever interrupted.
 */

#include <linux/if_arp.h>

#include "ats/policy.h"
#include "ats/publish.h"
#include "compat/ib_at.h"
#include "core/error.h"
#include "core/failure_groups.h"
#include "core/failures.h"
#include "core/ip.h"
#include "netlink/attrs.h"
#include "netlink/dump.h"
#include "path/audit.h"

static int put_entry(struct sk_buff *skb, const struct ib_at_local_entry *entry)
{
	const char *why = ib_at_why_unpublished(entry);
	struct ib_at_local_addr addr;

	ib_at_local_export(&addr, entry);
	return ib_at_put_local(skb, &addr) ||
	       (why && nla_put_string(skb, IB_AT_A_UNPUBLISHED, why));
}

/* An address's rank within its namespace. The first has an @interface above zero. */
struct local_cursor {
	u64 interface;
	u64 serial;
};

/**
 * struct local_progress - what a dump of local addresses keeps between its passes
 * @change: the latest change of addresses before the dump began
 * @last: the last address that was listed
 */
struct local_progress {
	u64 change;
	struct local_cursor last;
};

struct local_dump {
	struct ib_at_local_walker walker;
	struct sk_buff *skb;
	struct netlink_callback *cb;
	struct local_cursor last;
};

static bool local_wants(struct ib_at_local_walker *walker, const struct ib_at_netif *netif)
{
	return netif->net == sock_net(container_of(walker, struct local_dump, walker)->cb->skb->sk);
}

static bool local_visit(struct ib_at_local_walker *walker, const struct ib_at_local_entry *entry)
{
	struct local_dump *dump = container_of(walker, struct local_dump, walker);
	struct local_cursor here = {
		.interface = (ib_at_ip_is_v4(&entry->ip) ? 0 : BIT_ULL(32)) | entry->netif.ifindex,
		.serial = entry->serial,
	};

	if (here.interface < dump->last.interface ||
	    (here.interface == dump->last.interface && here.serial <= dump->last.serial))
		return true;
	if (ib_at_dump_one(dump->skb, dump->cb, put_entry(dump->skb, entry)))
		return false;
	dump->last = here;
	return true;
}

int ib_at_local_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct local_dump dump = { { local_wants, local_visit }, skb, cb };
	struct local_progress progress;

	BUILD_BUG_ON(sizeof(progress) > sizeof(cb->ctx));
	memcpy(&progress, cb->ctx, sizeof(progress));
	/* An address that was added just before the dump must be listed. */
	if (!progress.change && !progress.last.interface)
		progress.change = ib_at_local_sync_start();
	if (ib_at_local_sync_wait(progress.change, IB_AT_DUMP_WAIT)) {
		dump.last = progress.last;
		ib_at_local_walk(&dump.walker);
		progress.last = dump.last;
	} else {
		ib_at_dump_not_yet(skb, cb);
	}
	memcpy(cb->ctx, &progress, sizeof(progress));
	return skb->len;
}

static int put_findings(struct sk_buff *skb, struct ib_at_port *port)
{
	enum ib_at_finding finding;
	u64 service_id;

	for (finding = 0; finding < IB_AT_FINDINGS; finding++)
		if (ib_at_audits_found(port, finding) &&
		    nla_put_string(skb, IB_AT_A_FINDING, ib_at_finding_name(finding)))
			return -EMSGSIZE;
	return ib_at_finding_service_id(port, &service_id) &&
	       ib_at_put_u64(skb, IB_AT_A_SERVICE_ID, service_id);
}

static int put_interface(struct sk_buff *skb, struct net_device *dev)
{
	const struct ib_at_port_state *state = NULL;
	struct ib_at_endpoint local;
	struct ib_at_error error;

	ib_at_error_set(&error, IB_AT_STAGE_ROUTE,
			ib_at_port_by_netdev(dev, 0, &local, &state), dev);
	if (ib_at_put_interface(skb, dev_net(dev), dev->ifindex) ||
	    (error.reason && ib_at_put_error(skb, &error)))
		return -EMSGSIZE;
	return state && (ib_at_put_endpoint(skb, &local) ||
			 nla_put_u16(skb, IB_AT_A_SLID, state->lid) ||
			 nla_put_u16(skb, IB_AT_A_SM_LID, state->sm_lid) ||
			 ib_at_put_ms(skb, IB_AT_A_SILENCE_MS, ib_at_sa_silence(state->port->sa)) ||
			 (ib_at_ats_drops_tables(state->port->ats_policy) &&
			  nla_put_flag(skb, IB_AT_A_SA_RESTRICTED)) ||
			 put_findings(skb, state->port));
}

static struct net_device *interface_after(struct net *net, int ifindex)
{
	struct net_device *dev, *next = NULL;

	for_each_netdev_rcu(net, dev)
		if (dev->type == ARPHRD_INFINIBAND && dev->ifindex > ifindex &&
		    (!next || dev->ifindex < next->ifindex))
			next = dev;
	return next;
}

int ib_at_interface_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct net_device *dev;

	rcu_read_lock();
	while ((dev = interface_after(sock_net(cb->skb->sk), cb->args[0])) &&
	       !ib_at_dump_one(skb, cb, put_interface(skb, dev)))
		cb->args[0] = dev->ifindex;
	rcu_read_unlock();
	return skb->len;
}

static int put_records(struct sk_buff *skb, const struct ib_at_path *path,
		       const struct ib_at_port_state *state)
{
	const struct ib_at_key *peer = &path->peer->key;
	union ib_gid sgid = {};
	struct sa_path_rec rec;
	unsigned int i;

	for (i = 0; i < state->gid_count; i++)
		if (state->gids[i].index == peer->gid_index)
			sgid = state->gids[i].gid;
	for (i = 0; i < path->entry.count; i++) {
		ib_at_record_expand(&rec, &path->records[i], &sgid, &peer->gid);
		if (ib_at_put_path(skb, IB_AT_A_PATH, &rec))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_cached_path(struct sk_buff *skb, const struct ib_at_port *port,
			   const struct ib_at_path *path)
{
	const struct ib_at_port_state *state = rcu_dereference(port->state);
	const struct ib_at_path_options *options = &path->options;
	struct ib_at_lifetimes lifetimes = ib_at_path_lifetimes();
	bool stale;

	stale = ib_at_freshness(&path->entry, &lifetimes, &state->gens, jiffies) >= IB_AT_EXPIRED;
	return ib_at_put_port(skb, port->device->index, port->num) ||
	       nla_put_u16(skb, IB_AT_A_PKEY, path->peer->key.pkey) ||
	       ib_at_put_gid(skb, IB_AT_A_DGID, &path->peer->key.gid) ||
	       (options->has & IB_AT_HAS_SERVICE_ID &&
		ib_at_put_u64(skb, IB_AT_A_SERVICE_ID, be64_to_cpu(options->service_id))) ||
	       (options->has & IB_AT_HAS_QOS_CLASS &&
		nla_put_u16(skb, IB_AT_A_QOS_CLASS, options->qos_class)) ||
	       (options->has & IB_AT_HAS_TRAFFIC_CLASS &&
		nla_put_u8(skb, IB_AT_A_TRAFFIC_CLASS, options->traffic_class)) ||
	       ib_at_put_ms(skb, IB_AT_A_AGE_MS, jiffies - path->entry.time) ||
	       (stale && nla_put_flag(skb, IB_AT_A_STALE)) || put_records(skb, path, state);
}

struct cache_dump {
	struct sk_buff *skb;
	struct netlink_callback *cb;
};

static int dump_path(const struct ib_at_port *port, const struct ib_at_path *path, void *context)
{
	const struct cache_dump *dump = context;

	return ib_at_dump_one(dump->skb, dump->cb, put_cached_path(dump->skb, port, path));
}

int ib_at_cache_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct cache_dump dump = { skb, cb };
	struct ib_at_path_cursor cursor;

	BUILD_BUG_ON(sizeof(cursor) > sizeof(cb->ctx));
	memcpy(&cursor, cb->ctx, sizeof(cursor));
	ib_at_paths_walk(ib_at_net_key(sock_net(cb->skb->sk)), &cursor, dump_path, &dump);
	memcpy(cb->ctx, &cursor, sizeof(cursor));
	return skb->len;
}

int ib_at_stats_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	char name[IB_AT_STAT_NAME_SIZE];
	long *stat = &cb->args[0];

	for (; *stat < IB_AT_STAT_COUNT; ++*stat)
		if (ib_at_stat_name(*stat, name) &&
		    ib_at_dump_one(skb, cb, nla_put_string(skb, IB_AT_A_NAME, name) ||
				   ib_at_put_u64(skb, IB_AT_A_VALUE, ib_at_host_stat(*stat))))
			break;
	return skb->len;
}

int ib_at_failure_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long *cursor = (unsigned long *)&cb->args[0];
	struct ib_at_failure failure;

	for (; ib_at_failure_next(sock_net(cb->skb->sk), cursor, &failure); ++*cursor)
		if (ib_at_dump_one(skb, cb, ib_at_put_failure(skb, &failure)))
			break;
	return skb->len;
}

static int put_group(struct sk_buff *skb, const struct ib_at_failure_group *group)
{
	return ib_at_put_failure(skb, &group->latest) ||
	       ib_at_put_u64(skb, IB_AT_A_FIRST_TIME_MS, group->first_ms) ||
	       ib_at_put_u64(skb, IB_AT_A_COUNT, group->count);
}

int ib_at_failure_group_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	u64 net_cookie = compat_net_cookie(sock_net(cb->skb->sk));
	unsigned long *cursor = (unsigned long *)&cb->args[0];
	struct ib_at_failure_group group;

	for (; ib_at_failure_group_next(net_cookie, cursor, &group); ++*cursor)
		if (ib_at_dump_one(skb, cb, put_group(skb, &group)))
			break;
	return skb->len;
}

// SPDX-License-Identifier: GPL-2.0
/* Each port's metrics. A port's replies are never split, so that its histograms add up. */

#include "netlink/attrs.h"
#include "netlink/port_stats.h"
#include "sa/info.h"

struct port_dump {
	struct sk_buff *skb;
	struct netlink_callback *cb;
	const struct ib_at_port *port;
};

static int put_sample(const struct port_dump *dump, const char *name, u64 value, u64 limit_us)
{
	struct sk_buff *skb = dump->skb;

	return ib_at_dump_one(skb, dump->cb,
			      nla_put_string(skb, IB_AT_A_IBDEV, dump->port->device->name) ||
			      nla_put_u32(skb, IB_AT_A_PORT, dump->port->num) ||
			      nla_put_string(skb, IB_AT_A_NAME, name) ||
			      ib_at_put_u64(skb, IB_AT_A_VALUE, value) ||
			      (limit_us && ib_at_put_u64(skb, IB_AT_A_LIMIT_US, limit_us)));
}

static int put_counter(const struct port_dump *dump, const char *name, const atomic64_t *counter)
{
	return put_sample(dump, name, atomic64_read(counter), 0);
}

static int put_finding(const struct port_dump *dump, const char *name, enum ib_at_finding finding)
{
	return put_sample(dump, name, ib_at_audits_found(dump->port, finding), 0);
}

static int put_buckets(const struct port_dump *dump, const char *name,
		       const struct ib_at_histogram *histogram)
{
	unsigned int i;
	u64 count = 0;

	for (i = 0; i < IB_AT_BUCKETS; i++) {
		count += atomic64_read(&histogram->buckets[i]);
		if (put_sample(dump, name, count,
			       i + 1 < IB_AT_BUCKETS ? ib_at_bucket_limit_us(i) : 0))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_port_stats(const struct port_dump *dump)
{
	const struct ib_at_port *port = dump->port;
	const struct ib_at_port_stats *stats = &port->stats;

	return put_sample(dump, "active", rcu_dereference(port->state)->active, 0) ||
	       put_sample(dump, "sa_silence_us",
			  jiffies64_to_msecs(ib_at_sa_silence(port->sa)) * USEC_PER_MSEC, 0) ||
	       put_counter(dump, "sa_sends", &stats->counters[IB_AT_STAT_SA_SENDS]) ||
	       put_counter(dump, "sa_resends", &stats->counters[IB_AT_STAT_SA_RESENDS]) ||
	       put_counter(dump, "sa_outages", &stats->sa_outages) ||
	       put_counter(dump, "probes_unanswered",
			   &stats->counters[IB_AT_STAT_PROBES_UNANSWERED]) ||
	       put_finding(dump, "audit_sharing", IB_AT_FOUND_SHARING) ||
	       put_finding(dump, "audit_tables", IB_AT_FOUND_TABLES) ||
	       put_finding(dump, "audit_sl_varies", IB_AT_FOUND_SL_VARIES) ||
	       put_buckets(dump, "sa_round_trip", &stats->sa_round_trip) ||
	       put_counter(dump, "sa_round_trip_us", &stats->sa_round_trip.sum_us) ||
	       put_buckets(dump, "probe_round_trip", &stats->probe_round_trip) ||
	       put_counter(dump, "probe_round_trip_us", &stats->probe_round_trip.sum_us);
}

static const struct ib_at_port *port_after(const struct net *net, u32 id)
{
	const struct ib_at_port *port, *next = NULL;

	ib_at_for_each_port(port)
		if (port->id > id && (!next || port->id < next->id) && !port->omni_path &&
		    rdma_dev_access_netns(port->device, net))
			next = port;
	return next;
}

int ib_at_port_stats_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct port_dump dump = { skb, cb };

	rcu_read_lock();
	while ((dump.port = port_after(sock_net(cb->skb->sk), cb->args[0]))) {
		const void *start = skb_tail_pointer(skb);

		if (put_port_stats(&dump)) {
			nlmsg_trim(skb, start);
			break;
		}
		cb->args[0] = dump.port->id;
	}
	rcu_read_unlock();
	return skb->len;
}

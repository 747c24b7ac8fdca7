/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PORT_H
#define IB_AT_PORT_H

#include <linux/if_infiniband.h>
#include <linux/rculist.h>

#include "core/histogram.h"
#include "core/stats.h"
#include "core/wait.h"
#include "ib_addr.h"

#define IB_AT_PKEY_FULL	0x8000

/* An IPoIB hardware address. */
struct ib_at_hwaddr {
	u8 flags;
	u8 qpn[3];
	u8 gid[16];
};

static_assert(sizeof(struct ib_at_hwaddr) == INFINIBAND_ALEN);

struct ib_at_gid_entry {
	union ib_gid gid;
	u16 index;
};

struct ib_at_pkey_entry {
	u16 pkey;
	u16 index;
};

/**
 * struct ib_at_generations - a port's events, numbered
 * @latest: the present generation
 * @valid_from: the latest that invalidated every earlier answer of the SA. The
 *	others, a new SM or a request to register again, only expire them.
 */
struct ib_at_generations {
	u32 latest;
	u32 valid_from;
};

/**
 * struct ib_at_port_state - a port at one moment; never changed, freed by RCU
 * @port: the port
 * @gens: its events so far
 * @active: it can carry traffic
 * @lmc: its LID mask count
 * @sm_sl: the SM's service level
 * @lid: its base LID
 * @sm_lid: the SM's LID
 * @former_guid: its port GUID before the latest change, or 0
 * @guid_changed_at: when that was
 * @pkey_count: the length of @pkeys
 * @gid_count: the length of @gids
 * @pkeys: the P_Key table without its empty entries
 * @gids: the GID table, likewise
 */
struct ib_at_port_state {
	struct ib_at_port *port;
	struct ib_at_generations gens;
	bool active;
	u8 lmc;
	u8 sm_sl;
	u16 lid;
	u16 sm_lid;
	__be64 former_guid;
	unsigned long guid_changed_at;
	unsigned int pkey_count;
	unsigned int gid_count;
	struct ib_at_pkey_entry *pkeys;
	struct ib_at_gid_entry gids[];
};

/* A port's entries in one cache, least recently used first. @count is read without the lock. */
struct ib_at_lru {
	struct list_head entries;
	unsigned int count;
};

/* What is counted for each port. @counters goes by &enum ib_at_stat. */
struct ib_at_port_stats {
	atomic64_t counters[IB_AT_PORT_STAT_COUNT];
	atomic64_t sa_outages;
	struct ib_at_histogram sa_round_trip;
	struct ib_at_histogram probe_round_trip;
};

/**
 * struct ib_at_port - an InfiniBand port; found and used under RCU
 * @node: in ib_at_ports
 * @state: replaced by @refresh alone
 * @device: its device
 * @num: its number there
 * @id: unlike any other port's, present or past
 * @omni_path: it is known only so that it can be refused by name
 * @announced: @refresh has told the layers above of its first state
 * @requests: those that wait for anything of it
 * @awaited: the neighbours that requests wait for on it
 * @lock: guards all that is cached or being asked, from @queries to @auditor
 * @queries: its open shared queries
 * @keyed_queries: those of them that are not for paths, by key
 * @answers: their cached answers, by key
 * @lru: the entries of each cache, by &enum ib_at_cache_id
 * @peers: its peers and their paths
 * @tables: its tables of paths
 * @info: what it knows of its SA
 * @prober: asks its peers to confirm paths
 * @auditor: compares its cache with the SA
 * @sa: its SA client
 * @ats_policy: what its SA allows of ATS
 * @publisher: keeps its ATS records
 * @events: the &enum ib_event_type bits that @refresh has yet to see
 * @refresh: reads the port again
 * @handler: hears the device's events
 * @stats: its metrics
 */
struct ib_at_port {
	struct list_head node;
	struct ib_at_port_state __rcu *state;
	struct ib_device *device;
	u32 num;
	u32 id;
	bool omni_path;
	bool announced;
	struct ib_at_wait_queue requests;
	struct ib_at_awaited_set *awaited;
	spinlock_t lock;	/* taken with softirqs off */
	struct list_head queries;
	struct rb_root keyed_queries;
	struct rb_root answers;
	struct ib_at_lru lru[IB_AT_CACHES];
	struct ib_at_peers *peers;
	struct ib_at_tables *tables;
	struct ib_at_sa_info *info;
	struct ib_at_prober *prober;
	struct ib_at_auditor *auditor;
	struct ib_at_sa *sa;
	struct ib_at_ats_policy *ats_policy;
	struct ib_at_publisher *publisher;
	atomic_t events;
	struct delayed_work refresh;
	struct ib_event_handler handler;
	struct ib_at_port_stats stats;
};

/**
 * struct ib_at_port_ops - how the layers above follow a port; all may sleep
 * @attach: it is about to be visible
 * @changing: its state is about to be replaced
 * @changed: every reader now sees @state. Called after @attach too. Returns
 *	false to have the port refreshed again.
 * @leaving: its device is going, but still works
 * @detach: nobody can find it any more, and no request waits for anything of its device
 */
struct ib_at_port_ops {
	int (*attach)(struct ib_at_port *port);
	void (*changing)(struct ib_at_port *port);
	bool (*changed)(struct ib_at_port *port, const struct ib_at_port_state *state);
	void (*leaving)(struct ib_at_port *port);
	void (*detach)(struct ib_at_port *port);
};

/* Read under RCU or under the mutex. */
extern struct list_head ib_at_ports;
extern struct mutex ib_at_ports_mutex;

#define ib_at_for_each_port(port) list_for_each_entry_rcu(port, &ib_at_ports, node)

static inline bool ib_at_same_partition(u16 a, u16 b)
{
	return !((a ^ b) & ~IB_AT_PKEY_FULL);
}

static inline bool ib_at_same_port_and_partition(const struct ib_at_endpoint *a,
						 const struct ib_at_endpoint *b)
{
	return a->ibdev_index == b->ibdev_index && a->port == b->port &&
	       ib_at_same_partition(a->pkey, b->pkey);
}

/* An event has come that its state does not show yet. */
static inline bool ib_at_port_is_changing(struct ib_at_port *port)
{
	return work_busy(&port->refresh.work);
}

/* By distance from the latest, since @valid_from can lie any number of events behind. */
static inline bool ib_at_generation_invalid(const struct ib_at_generations *gens, u32 generation)
{
	return gens->latest - generation > gens->latest - gens->valid_from;
}

const struct ib_at_pkey_entry *ib_at_port_find_pkey(const struct ib_at_port_state *state,
						    u16 pkey);
enum ib_at_reason ib_at_port_by_netdev(const struct net_device *dev, u16 pkey,
				       struct ib_at_endpoint *local,
				       const struct ib_at_port_state **state);
enum ib_at_reason ib_at_port_by_gid(const struct net *net, const union ib_gid *gid, u16 pkey,
				    struct ib_at_endpoint *local,
				    const struct ib_at_port_state **state);
bool ib_at_port_expects_gid(const union ib_gid *gid);
bool ib_at_port_expects_netdev(const struct net_device *dev);
struct ib_at_port *ib_at_port_by_number(u32 ibdev_index, u32 num);
bool ib_at_port_confirm_gid(struct ib_at_port *port, u16 index, const union ib_gid *gid);
void ib_at_ports_each(void (*visit)(struct ib_at_port *port));
u64 ib_at_host_stat(unsigned int stat);

int ib_at_ports_init(const struct ib_at_port_ops *ops);
void ib_at_ports_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_PATH_PEER_H
#define IB_AT_PATH_PEER_H

#include <linux/hash.h>

#include "path/path.h"
#include "sa/shared_query.h"

/* As many as fit in two pages. A full subnet then has some 50 peers in each. */
#define IB_AT_PEER_TREES 1000

/**
 * struct ib_at_peer - all that a port knows of one far end, in one namespace and partition
 * @node: in one of its port's trees; also read under RCU
 * @key: its DGID, and from where it is seen
 * @paths: its cached &struct ib_at_path, by their options; also read under RCU
 * @queries: its open &struct ib_at_path_query, likewise by their options
 * @probe: the probe that is queued or sent, and not yet lost
 * @rcu: once it has neither, and has left the tree
 * @confirmed_at: when it or the SA last vouched for @dlid; also read without the lock
 * @lost_at: the low bits of the time when a probe was last lost
 * @users: its queries, probes and watches. With none of these and no path, it is freed.
 * @dlid: its LID by the newest knowledge, or 0; also read without the lock
 * @answered_route: if @confirmed_at is the time of a probe's answer, that probe's route; or 0
 * @lost_route: the route of the probe that was last lost
 * @unanswered: probes lost since @confirmed_at, up to %IB_AT_UNANSWERED_MAX
 * @ignored: how often in a row the SA knew it, but it did not answer
 * @has_answered: it has answered a probe at some time
 * @vouched: the SA has given a path since @probe began
 * @probing_behind: @probe runs behind a hit and is not late; also read without the lock
 *
 * The port's lock guards it.
 */
struct ib_at_peer {
	struct ib_at_tree_node node;
	struct ib_at_key key;
	struct rb_root paths;
	union {
		struct {
			struct rb_root queries;
			struct ib_at_probe *probe;
		};
		struct rcu_head rcu;
	};
	unsigned long confirmed_at;
	u32 lost_at;
	unsigned int users;
	u16 dlid;
	u16 answered_route;
	u16 lost_route;
	u8 unanswered : 2;
	u8 ignored : 4;
	u8 has_answered : 1;
	u8 vouched : 1;
	bool probing_behind;
};

/* The patience of a query that nobody waits for. */
#define IB_AT_NO_HURRY MAX_JIFFY_OFFSET

/**
 * struct ib_at_path_query - the query for one of a peer's paths; under the port's lock
 * @node: in its peer's tree
 * @key: what is asked
 * @shared: the query
 * @peer: its peer, of which it is a user. NULL once it has ended, or the peer has been
 *	reported or flushed, or if it is one request's own. Its answer then goes only to those who
 *	wait already.
 * @path: its own copy of the answer
 * @parked: in the list of a table that it is held back for, or empty
 * @patience: the shortest time-out, in jiffies, of the requests that have joined it
 * @tries: how often the kernel has been sent to the SA itself while it was @postponed
 * @postponed: it is a refresh that was not to be sent at once
 * @from_table: a table has answered it, so it was never sent
 * @repairs: "no path" is to have the peer's neighbour entries checked
 * @answer_taken: a request has had its answer, so each further one is a query saved
 */
struct ib_at_path_query {
	struct ib_at_tree_node node;
	struct ib_at_path_key key;
	struct ib_at_shared_query shared;
	struct ib_at_peer *peer;
	struct ib_at_path *path;
	struct list_head parked;
	unsigned long patience;
	unsigned int tries;
	bool postponed;
	bool from_table;
	bool repairs;
	bool answer_taken;
};

/**
 * struct ib_at_peers - one port's peers; under its lock
 * @trees: a hash table by GUID. Its buckets are trees, so it never has to grow, and one
 *	peer that many namespaces know makes no long chain.
 * @path_changed_at: when the SA last took back a path that it had given
 * @gone: called when neither a peer nor the SA vouches for it
 */
struct ib_at_peers {
	struct rb_root trees[IB_AT_PEER_TREES];
	unsigned long path_changed_at;
	void (*gone)(struct ib_at_port *port, const union ib_gid *dgid, u16 pkey);
};

/* Where a walk over all cached paths stands: behind @key, of the port with that ID. */
struct ib_at_path_cursor {
	struct ib_at_path_key key;
	u32 port;
};

typedef int (*ib_at_path_visit_fn)(const struct ib_at_port *port, const struct ib_at_path *path,
				   void *context);

extern struct ib_at_cache ib_at_path_cache;

static __always_inline struct rb_root *ib_at_peer_tree(struct ib_at_peers *peers,
						       const union ib_gid *gid)
{
	u32 hash = hash_64(be64_to_cpu(gid->global.interface_id), 32);

	return &peers->trees[reciprocal_scale(hash, IB_AT_PEER_TREES)];
}

/* Under RCU alone, this and the next may miss. */
static __always_inline struct ib_at_peer *ib_at_peer_find(struct ib_at_port *port,
							  const struct ib_at_key *key)
{
	struct rb_root *tree = ib_at_peer_tree(port->peers, &key->gid);

	return ib_at_tree_entry(ib_at_tree_find(tree, key, sizeof(*key)), struct ib_at_peer, node);
}

static __always_inline struct ib_at_path *ib_at_peer_path(const struct ib_at_peer *peer,
							  const struct ib_at_path_options *options)
{
	return ib_at_tree_entry(ib_at_tree_find(&peer->paths, options, sizeof(*options)),
				struct ib_at_path, node);
}

/* The SA takes fe80:: for its own subnet's prefix, so both name the same peer. */
static __always_inline void ib_at_peer_gid(union ib_gid *gid, const union ib_gid *dgid,
					   const union ib_gid *sgid)
{
	*gid = *dgid;
	if (gid->global.subnet_prefix == IB_AT_DEFAULT_PREFIX)
		gid->global.subnet_prefix = sgid->global.subnet_prefix;
}

/* With an LMC, a port has several LIDs in a row. */
static inline bool ib_at_lids_of_one_port(u16 a, u16 b, const struct ib_at_port_state *state)
{
	return !((a ^ b) >> state->lmc);
}

static inline unsigned long ib_at_confirm_window(void)
{
	return READ_ONCE(ib_at_params.path_confirm_ms) * HZ / (unsigned int)MSEC_PER_SEC;
}

/* Only meaningful while @unanswered or @ignored is set. */
static inline unsigned long ib_at_peer_since_loss(const struct ib_at_peer *peer)
{
	return (u32)((u32)jiffies - peer->lost_at);
}

static inline bool ib_at_peer_lost_after(const struct ib_at_peer *peer, unsigned long time)
{
	unsigned long age = jiffies - time;

	return ib_at_peer_since_loss(peer) < age;
}

/* These are under the port's lock. */
struct ib_at_peer *ib_at_peer_get(struct ib_at_port *port, const struct ib_at_key *key);
void ib_at_peer_put(struct ib_at_port *port, struct ib_at_peer *peer);
void ib_at_peer_confirm(struct ib_at_peer *peer, u16 dlid, unsigned long time, u16 route);
void ib_at_peer_ignored_probe(struct ib_at_peer *peer);
void ib_at_peer_learn(const struct ib_at_port_state *state, struct ib_at_peer *peer,
		      const struct ib_at_path *answer, const union ib_gid *sgid, bool trusted,
		      bool from_table);
void ib_at_peer_unlink_query(struct ib_at_path_query *query);

unsigned int ib_at_peers_drop(struct ib_at_port *port, const struct ib_at_cache_filter *filter);
int ib_at_paths_walk(u32 net, struct ib_at_path_cursor *cursor, ib_at_path_visit_fn visit,
		     void *context);
struct ib_at_peers *ib_at_peers_create(void (*gone)(struct ib_at_port *port,
						    const union ib_gid *dgid, u16 pkey));
void ib_at_peers_destroy(struct ib_at_peers *peers);

#endif

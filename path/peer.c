// SPDX-License-Identifier: GPL-2.0
/*
 * Peers, and what the SA has said of them.
 *
 * A peer has one LID, by the newest word of the SA or of the peer itself. A cached path with
 * another port's LID is out of date, however young it is.
 */

#include <linux/slab.h>

#include "core/events.h"
#include "path/peer.h"
#include "sa/info.h"

/* The age of a peer that nobody has confirmed: more than the longest path_ttl_s. */
#define LONG_AGO	(2UL * 24 * 3600 * HZ)
/* A peer that ignores probes gets none for 2 s, doubling until it is about one in ten minutes. */
#define IGNORED_MAX	9

IB_AT_ASSERT_TREE_KEY(struct ib_at_peer, node, key);
IB_AT_ASSERT_TREE_KEY(struct ib_at_path_query, node, key.options);

/* Find or create a peer, and become one of its users. NULL without memory. */
struct ib_at_peer *ib_at_peer_get(struct ib_at_port *port, const struct ib_at_key *key)
{
	struct ib_at_peer *peer = ib_at_peer_find(port, key);

	lockdep_assert_held(&port->lock);

	if (!peer) {
		peer = kzalloc(sizeof(*peer), GFP_ATOMIC | __GFP_NOWARN);
		if (!peer)
			return NULL;
		peer->key = *key;
		peer->confirmed_at = jiffies - LONG_AGO;
		ib_at_tree_add(ib_at_peer_tree(port->peers, &key->gid), &peer->node, sizeof(*key));
	}
	peer->users++;
	return peer;
}

static void peer_free_if_unused(struct ib_at_port *port, struct ib_at_peer *peer)
{
	lockdep_assert_held(&port->lock);

	if (peer->users || !RB_EMPTY_ROOT(&peer->paths))
		return;
	rb_erase(&peer->node.rb, ib_at_peer_tree(port->peers, &peer->key.gid));
	kfree_rcu(peer, rcu);
}

void ib_at_peer_put(struct ib_at_port *port, struct ib_at_peer *peer)
{
	peer->users--;
	peer_free_if_unused(port, peer);
}

static void path_evict(struct ib_at_port *port, struct ib_at_entry *entry)
{
	struct ib_at_path *path = container_of(entry, struct ib_at_path, entry);
	struct ib_at_peer *peer = path->peer;

	rb_erase(&path->node.rb, &peer->paths);
	ib_at_cache_remove(&ib_at_path_cache, port, entry);
	kfree_rcu(path, entry.rcu);
	peer_free_if_unused(port, peer);
}

IB_AT_DEFINE_CACHE(ib_at_path_cache, IB_AT_PATH_CACHE, &ib_at_params.path_cache_max, path_evict);

/* At @time the peer had @dlid, as it said to a probe along @route, or with 0 as the SA said. */
void ib_at_peer_confirm(struct ib_at_peer *peer, u16 dlid, unsigned long time, u16 route)
{
	WRITE_ONCE(peer->dlid, dlid);
	/* A hit that sees the new time must not take it for the former LID's. */
	smp_store_release(&peer->confirmed_at, time);
	peer->answered_route = route;
	peer->unanswered = 0;
}

void ib_at_peer_ignored_probe(struct ib_at_peer *peer)
{
	if (peer->ignored < IGNORED_MAX)
		peer->ignored++;
}

/* A table's record may be older than what probes have shown since. */
static void peer_take_sa_word(const struct ib_at_port_state *state, struct ib_at_peer *peer,
			      const struct ib_at_path *answer, bool from_table)
{
	unsigned long age = jiffies - answer->entry.time;
	unsigned long confirmed_age = jiffies - peer->confirmed_at;
	u16 dlid = ib_at_path_dlid(answer);

	if (from_table && age > confirmed_age)
		return;
	if (!ib_at_lids_of_one_port(dlid, peer->dlid, state)) {
		/* Probes to the former LID say nothing about the peer. */
		if (peer->dlid)
			state->port->peers->path_changed_at = jiffies;
		peer->probe = NULL;
		peer->ignored = 0;
		WRITE_ONCE(peer->probing_behind, false);
	} else if (from_table && (peer->probe || ((peer->unanswered || peer->ignored) &&
						  age > ib_at_peer_since_loss(peer)))) {
		return;
	} else if (peer->probe) {
		peer->vouched = true;
	} else if (peer->unanswered) {
		ib_at_peer_ignored_probe(peer);
	}
	ib_at_peer_confirm(peer, dlid, answer->entry.time, 0);
}

static void report_change(struct ib_at_port *port, const struct ib_at_path *old,
			  const struct ib_at_path *answer, const union ib_gid *sgid)
{
	const struct ib_at_key *key = &old->peer->key;
	bool lost = !answer->entry.count;
	struct sa_path_rec former, path;

	ib_at_record_expand(&former, old->records, sgid, &key->gid);
	if (!lost) {
		ib_at_record_expand(&path, answer->records, sgid, &key->gid);
		if (!(ib_at_path_compare(&former, &path) & ~ib_at_varying_fields(port)))
			return;
	}
	port->peers->path_changed_at = jiffies;
	ib_at_event_send(&(struct ib_at_event){
		.type = lost ? IB_AT_EVENT_PATH_LOST : IB_AT_EVENT_PATH_CHANGED,
		.net = key->net,
		.port = port,
		.former = &former,
		.path = lost ? NULL : &path,
	});
}

/*
 * Take the SA's @answer about a peer of which the caller is a user, and cache a copy if there
 * is room. An older answer to the same question goes in any case.
 */
void ib_at_peer_learn(const struct ib_at_port_state *state, struct ib_at_peer *peer,
		      const struct ib_at_path *answer, const union ib_gid *sgid, bool trusted,
		      bool from_table)
{
	struct ib_at_path *old = ib_at_peer_path(peer, &answer->options), *path = NULL;
	struct ib_at_port *port = state->port;

	if (old && old->entry.count)
		report_change(port, old, answer, sgid);
	if (answer->entry.count)
		peer_take_sa_word(state, peer, answer, from_table);
	if (old)
		path_evict(port, &old->entry);
	if (ib_at_cache_admits(&ib_at_path_cache, trusted || old))
		path = ib_at_path_copy(answer);
	if (!path)
		return;
	path->peer = peer;
	ib_at_tree_add(&peer->paths, &path->node, sizeof(path->options));
	ib_at_cache_add(&ib_at_path_cache, port, &path->entry);
}

void ib_at_peer_unlink_query(struct ib_at_path_query *query)
{
	rb_erase(&query->node.rb, &query->peer->queries);
	ib_at_peer_put(query->shared.port, query->peer);
	query->peer = NULL;
}

/* Queries go first, so that a reply in flight cannot bring back what has been dropped. */
static int peer_drop_one(struct ib_at_port *port, struct rb_node *node)
{
	struct ib_at_peer *peer = rb_entry(node, struct ib_at_peer, node.rb);
	struct ib_at_path_query *query;
	struct ib_at_path *path;

	query = ib_at_tree_entry(rb_first(&peer->queries), struct ib_at_path_query, node);
	if (query) {
		ib_at_peer_unlink_query(query);
		query->shared.refresh = false;
		ib_at_shared_query_end_if_unwanted(&query->shared);
		return 0;
	}
	path = ib_at_tree_entry(rb_first(&peer->paths), struct ib_at_path, node);
	if (!path)
		return -ENOENT;
	path_evict(port, &path->entry);
	return 1;
}

/* Returns how many paths went. Sleeps unless the filter names a peer. */
unsigned int ib_at_peers_drop(struct ib_at_port *port, const struct ib_at_cache_filter *filter)
{
	struct ib_at_peers *peers = port->peers;
	unsigned int i, dropped = 0;

	if (filter->peer)
		return ib_at_cache_drop(port, ib_at_peer_tree(peers, filter->peer), filter,
					peer_drop_one);
	for (i = 0; i < IB_AT_PEER_TREES; i++)
		if (!RB_EMPTY_ROOT(&peers->trees[i]))
			dropped += ib_at_cache_drop(port, &peers->trees[i], filter, peer_drop_one);
	return dropped;
}

/* The first peer behind @key, in the order of the trees and then of their keys. */
static struct rb_node *peer_after(struct ib_at_peers *peers, const struct ib_at_key *key)
{
	struct rb_root *tree = ib_at_peer_tree(peers, &key->gid);
	struct rb_node *node = ib_at_tree_seek(tree, key, sizeof(*key), true);

	while (!node && ++tree < peers->trees + IB_AT_PEER_TREES)
		node = rb_first(tree);
	return node;
}

/* The port with the lowest ID that is not below @id. Under RCU. */
static struct ib_at_port *port_from(u32 id)
{
	struct ib_at_port *port, *found = NULL;

	ib_at_for_each_port(port)
		if (!port->omni_path && port->id >= id && (!found || port->id < found->id))
			found = port;
	return found;
}

/* Move @next on by one path, which is returned if it is in @net, or else by one peer or port. */
static const struct ib_at_path *walk_step(struct ib_at_port *port, u32 net,
					  struct ib_at_path_cursor *next)
{
	struct ib_at_path_key *key = &next->key;
	struct ib_at_peer *peer = key->peer.net == net ? ib_at_peer_find(port, &key->peer) : NULL;
	struct rb_node *node = NULL;

	if (peer)
		node = ib_at_tree_seek(&peer->paths, &key->options, sizeof(key->options), true);
	if (node) {
		const struct ib_at_path *path = rb_entry(node, struct ib_at_path, node.rb);

		key->options = path->options;
		return path;
	}

	node = peer_after(port->peers, &key->peer);
	*key = (struct ib_at_path_key){};
	if (node)
		key->peer = rb_entry(node, struct ib_at_peer, node.rb)->key;
	else
		next->port++;
	return NULL;
}

/*
 * Visit a namespace's paths from @cursor on, which starts as zeros; each under RCU. An error
 * stops the walk before that path. Whatever changes meanwhile, a path that stays is visited
 * once, and none twice. Sleeps.
 */
int ib_at_paths_walk(u32 net, struct ib_at_path_cursor *cursor, ib_at_path_visit_fn visit,
		     void *context)
{
	struct ib_at_port *port;
	int ret = 0;

	do {
		struct ib_at_path_cursor next = *cursor;
		const struct ib_at_path *path;

		rcu_read_lock();
		port = port_from(next.port);
		if (port) {
			if (port->id != next.port)
				next = (struct ib_at_path_cursor){ .port = port->id };
			spin_lock_bh(&port->lock);
			path = walk_step(port, net, &next);
			spin_unlock_bh(&port->lock);
			ret = path ? visit(port, path, context) : 0;
		}
		rcu_read_unlock();
		if (!ret)
			*cursor = next;
		cond_resched();
	} while (port && !ret);
	return ret;
}

struct ib_at_peers *ib_at_peers_create(void (*gone)(struct ib_at_port *port,
						    const union ib_gid *dgid, u16 pkey))
{
	struct ib_at_peers *peers = kzalloc(sizeof(*peers), GFP_KERNEL);

	if (!peers)
		return NULL;
	peers->gone = gone;
	peers->path_changed_at = jiffies - LONG_AGO;
	return peers;
}

/* Once the port's requests, probes, queries and paths have gone, and so every peer. */
void ib_at_peers_destroy(struct ib_at_peers *peers)
{
	WARN_ON(memchr_inv(peers->trees, 0, sizeof(peers->trees)));
	kfree(peers);
}

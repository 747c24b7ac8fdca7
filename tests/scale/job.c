// SPDX-License-Identifier: GPL-2.0
/*
 * What hosts ask the SA when a job starts, with the stock kernel or with the local service.
 *
 * A host that is sent ARP needs a path for its reply, so IPoIB asks for one to each client that
 * came to it first. The SA has no QoS, and what each port knows of it is from a former SM.
 */

#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "job.h"
#include "module.h"

#define FIRST_TCP_PORT	5000

enum path { ABSENT, PARKED, ASKED, CACHED };

/**
 * struct player - one host of the sample
 * @host: its number in the subnet
 * @replies: how many ARP requests it answers first
 * @routes: how many routes it then resolves
 * @next: how many of both it has begun
 * @open: its queries that await their answer
 * @awaited: those that hold up its next route if it asks in turn
 * @paths: an &enum path for each host of the subnet
 * @paid: its single queries
 * @price: how many of them pay for a table
 * @audits: how many are still to be sent
 * @table: where its table is
 * @parked: its misses that wait for that
 * @park_until: when they go singly instead
 * @needs_scout: its next miss is sent, and decides how long the others wait
 * @scout: the peer of that query
 */
struct player {
	unsigned int host;
	unsigned int replies;
	unsigned int routes;
	unsigned int next;
	unsigned int open;
	unsigned int awaited;
	unsigned char *paths;
	unsigned int paid;
	unsigned int price;
	unsigned int audits;
	enum path table;
	unsigned int parked;
	double park_until;
	bool needs_scout;
	unsigned int scout;
};

static const struct job *job;
static struct player *players;
static unsigned int player_count, first_playing, subnet_size;
static bool with_ib_at;

static void ask(struct player *player, unsigned int peer,
		void (*done)(const struct query *query, const struct umad_sa_packet *reply))
{
	player->open++;
	sa_send((struct query){ .done = done, .host = player - players, .peer = peer });
}

static void aside_done(const struct query *query, const struct umad_sa_packet *reply)
{
	players[query->host].open--;
}

static void path_done(const struct query *query, const struct umad_sa_packet *reply)
{
	struct player *player = &players[query->host];

	player->open--;
	player->awaited--;
	player->paths[query->peer] = CACHED;
	if (query->peer == player->scout && !player->needs_scout && isinf(player->park_until))
		player->park_until = now() + module_table_wait_us(subnet_size) / 1e6;
}

static void table_done(const struct query *query, const struct umad_sa_packet *reply)
{
	players[query->host].open--;
	players[query->host].table = CACHED;
	players[query->host].parked = 0;
}

static void park_anew(struct player *player)
{
	player->park_until = INFINITY;
	player->needs_scout = true;
}

static void size_done(const struct query *query, const struct umad_sa_packet *reply)
{
	struct player *player = &players[query->host];

	player->open--;
	module_fill_path(sa_prepare(), guid_of(player->host), 0, 0);
	ask(player, 0, table_done);
	if (now() < player->park_until)
		park_anew(player);
}

/* A port remembers its switch's LID. The driver asks about one switch for all. */
static void ask_size(struct player *player)
{
	sa_fill_by_lid(sa_prepare(), UMAD_SA_ATTR_SWITCH_INFO_REC, switch_lid);
	ask(player, 0, size_done);
	player->table = ASKED;
	park_anew(player);
}

static void ask_about_sa(struct player *player)
{
	module_fill_claim(sa_prepare());
	ask(player, 0, aside_done);
	sa_fill_by_lid(sa_prepare(), UMAD_SA_ATTR_LINK_REC, lids[player->host]);
	ask(player, 0, aside_done);
	sa_fill_by_lid(sa_prepare(), UMAD_SA_ATTR_SWITCH_INFO_REC, switch_lid);
	ask(player, 0, aside_done);
}

static void ask_path(struct player *player, unsigned int peer, unsigned int tcp_port)
{
	module_fill_path(sa_prepare(), guid_of(player->host), guid_of(peer), tcp_port);
	player->paths[peer] = ASKED;
	player->awaited++;
	ask(player, peer, path_done);
}

static void ask_singly(struct player *player, unsigned int peer)
{
	if (player->needs_scout)
		player->scout = peer;
	player->needs_scout = false;
	player->paid++;
	ask_path(player, peer, 0);
}

static void ask_service(struct player *player, unsigned int peer, unsigned int tcp_port)
{
	enum path path = player->table == CACHED ? CACHED : player->paths[peer];
	enum step step = module_decide(path == CACHED, path != ABSENT);

	if (!player->paid)
		ask_about_sa(player);
	if (step != STEP_ASK && player->audits) {
		player->audits--;
		module_fill_path(sa_prepare(), guid_of(player->host), guid_of(peer), tcp_port);
		ask(player, 0, aside_done);
	}
	if (step != STEP_ASK)
		return;
	if (player->paid == player->price && player->table == ABSENT)
		ask_size(player);
	if (now() < player->park_until && !player->needs_scout) {
		player->paths[peer] = PARKED;
		player->parked++;
	} else {
		ask_singly(player, peer);
	}
}

/* One if a scout is needed, and all once their time is up. */
static void release_parked(struct player *player, double time)
{
	for (unsigned int peer = 0;
	     player->parked && (player->needs_scout || time >= player->park_until); peer++) {
		if (player->paths[peer] != PARKED)
			continue;
		player->parked--;
		ask_singly(player, peer);
	}
}

static void begin_next(struct player *player)
{
	unsigned int number = player->next++, peer, tcp_port = 0;

	if (number < player->replies) {
		peer = hosts - job->clients + number;
	} else {
		number -= player->replies;
		peer = number % job->peers + (job->clients == job->peers ? hosts - job->peers : 0);
		tcp_port = FIRST_TCP_PORT + number / job->peers;
	}
	if (with_ib_at)
		ask_service(player, peer, tcp_port);
	else
		ask_path(player, peer, tcp_port);
}

static bool has_more(const struct player *player)
{
	return player->next < player->replies + player->routes;
}

static enum progress step(void)
{
	enum progress progress = WAITING;
	double time = now();

	while (first_playing < player_count && !has_more(&players[first_playing]) &&
	       !players[first_playing].open)
		first_playing++;
	for (unsigned int i = 0; i < job->together && first_playing + i < player_count; i++) {
		struct player *player = &players[first_playing + i];

		release_parked(player, time);
		if (!has_more(player) || (job->in_turn && (player->awaited || player->parked)))
			continue;
		begin_next(player);
		progress = BUSY;
	}
	return first_playing == player_count ? DONE : progress;
}

static void add_player(unsigned int host, unsigned int replies, unsigned int routes)
{
	players[player_count++] = (struct player){
		.host = host,
		.replies = job->knows_neighbours ? 0 : replies,
		.routes = routes,
		.paths = calloc(hosts, 1),
		.price = module_table_price(subnet_size, random()),
		.audits = module_first_audits(),
	};
	if (!players[player_count - 1].paths)
		err(1, "calloc");
}

/* Peers that are no clients are targets, and answer the ARP requests of the sample. */
struct result job_play(const struct job *played, bool ib_at, unsigned int size)
{
	bool has_targets = played->clients != played->peers;
	struct result result;

	job = played;
	with_ib_at = ib_at;
	subnet_size = size;
	player_count = 0;
	first_playing = 0;
	players = calloc(job->sample + job->peers, sizeof(*players));
	if (!players)
		err(1, "calloc");
	for (unsigned int i = 0; i < job->sample; i++) {
		unsigned int place = (2 * i + 1) * job->clients / (2 * job->sample);

		add_player(hosts - job->clients + place, has_targets ? 0 : place,
			   job->peers * job->ranks);
	}
	for (unsigned int target = 0; has_targets && target < job->peers; target++)
		add_player(target, job->sample, 0);

	result = sa_play(step, true);
	while (player_count)
		free(players[--player_count].paths);
	free(players);
	return result;
}

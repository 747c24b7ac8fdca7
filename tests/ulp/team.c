// SPDX-License-Identifier: GPL-2.0
/* Jobs that several hosts run side by side, again and again, and whether their paths stay equal. */

#include <linux/sort.h>

#include "ulp.h"

struct kept_path {
	__be16 dlid;
	u8 sl;
};

/**
 * struct player - one host's part
 * @node: in the team
 * @options: its job; holds the namespace
 * @work: starts the job, and sleeps between look-ups that go in turn
 * @job: during a play; NULL if there was no memory
 * @kept: what the reference plays found for each look-up; DLID 0 if none found anything
 */
struct player {
	struct list_head node;
	struct options options;
	struct work_struct work;
	struct job *job;
	struct kept_path kept[];
};

/**
 * struct score - what came of one play
 * @started: when it began
 * @ended: when its last job ended
 * @last_failure: when its last failed look-up ended, or 0
 * @ok: look-ups that succeeded
 * @wrong: of those, the ones whose DLID or SL is not the reference's
 * @unchecked: of those, the ones that have no reference
 * @sl: of the last of them
 * @successes: when each of them ended
 */
struct score {
	u64 started;
	u64 ended;
	u64 last_failure;
	u32 ok;
	u32 wrong;
	u32 unchecked;
	u8 sl;
	u64 *successes;
};

/* All guarded by the mutex of commands. */
static LIST_HEAD(team);
static u32 team_lookups;
static u32 reference_ok;

static void player_work(struct work_struct *work)
{
	struct player *player = container_of(work, struct player, work);

	player->job = job_start(&player->options);
	if (player->job)
		wait_for_completion(&player->job->idle);
}

int cmd_enrol(struct options *options, struct seq_buf *out)
{
	struct player *player = kvzalloc(struct_size(player, kept, options->count), GFP_KERNEL);

	if (!player)
		return -ENOMEM;
	player->options = *options;
	player->options.stamp = true;
	get_net(options->net);
	INIT_WORK(&player->work, player_work);
	list_add_tail(&player->node, &team);
	team_lookups += options->count;
	return 0;
}

int cmd_disband(struct options *options, struct seq_buf *out)
{
	struct player *player, *next;

	list_for_each_entry_safe(player, next, &team, node) {
		put_net(player->options.net);
		kvfree(player);
	}
	INIT_LIST_HEAD(&team);
	team_lookups = 0;
	reference_ok = 0;
	return 0;
}

static void score_job(struct score *score, struct player *player, bool reference)
{
	struct job *job = player->job;
	u32 i;

	score->ended = max(score->ended, job->ended);
	for (i = 0; i < job->options.count; i++) {
		struct lookup *lookup = &job->lookups[i];
		const struct sa_path_rec *path = &lookup->route.path;
		struct kept_path *kept = &player->kept[i];
		u64 ended = lookup->ended ?: job->ended;

		if (job->options.way->finish)
			job->options.way->finish(lookup);
		if (lookup->status) {
			score->last_failure = max(score->last_failure, ended);
			continue;
		}
		score->successes[score->ok++] = ended;
		score->sl = path->sl;
		if (reference)
			*kept = (struct kept_path){ path->ib.dlid, path->sl };
		else if (!kept->dlid)
			score->unchecked++;
		else if (kept->dlid != path->ib.dlid ||
			 (kept->sl != path->sl && !job->options.any_sl))
			score->wrong++;
	}
}

/* When the play ended, not counting the successes beyond as many as the reference had. */
static u64 drew_level_at(struct score *score)
{
	if (score->ok <= reference_ok)
		return score->ended;
	if (!reference_ok)
		return max(score->started, score->last_failure);
	sort(score->successes, score->ok, sizeof(u64), compare_u64, NULL);
	return max(score->successes[reference_ok - 1], score->last_failure);
}

int cmd_play(struct options *options, struct seq_buf *out)
{
	struct score score = {};
	struct player *player;
	int ret = 0;

	if (!team_lookups)
		return -ENOENT;
	score.successes = kvmalloc_array(team_lookups, sizeof(u64), GFP_KERNEL);
	if (!score.successes)
		return -ENOMEM;
	list_for_each_entry(player, &team, node)
		queue_work(system_unbound_wq, &player->work);
	list_for_each_entry(player, &team, node)
		flush_work(&player->work);

	score.started = U64_MAX;
	list_for_each_entry(player, &team, node) {
		if (!player->job) {
			ret = -ENOMEM;
			continue;
		}
		score.started = min(score.started, player->job->started);
		score_job(&score, player, options->reference);
		job_free(player->job);
	}
	if (options->reference == 1)
		reference_ok = score.ok;

	seq_buf_printf(out, "\"us\":%llu,\"level_us\":%llu,\"ok\":%u,\"failed\":%u",
		       div_u64(score.ended - score.started, NSEC_PER_USEC),
		       div_u64(drew_level_at(&score) - score.started, NSEC_PER_USEC), score.ok,
		       team_lookups - score.ok);
	seq_buf_printf(out, ",\"wrong\":%u,\"unchecked\":%u,\"sl\":%u", score.wrong,
		       score.unchecked, score.sl);
	kvfree(score.successes);
	return ret;
}

// SPDX-License-Identifier: GPL-2.0
/* What the local service has saved and cost, since loading and in the last ten minutes. */

#include <linux/mutex.h>

#include "core/stats.h"
#include "core/workqueues.h"
#include "local_service/tally.h"

#define MINUTES 10

static void minute_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(minute, minute_work);

/* Guards marks. */
static DEFINE_MUTEX(marks_mutex);
/* The tally since loading as it stood at each of the latest minutes, oldest first. */
static struct ib_at_tally marks[MINUTES + 1];
static u64 loaded_at;

static void tally_since_loading(struct ib_at_tally *tally)
{
	static const unsigned int stats[IB_AT_TALLY_ITEMS] = {
		[IB_AT_TALLY_QUERIES] = IB_AT_STAT_LS_QUERIES,
		[IB_AT_TALLY_ANSWERED] = IB_AT_STAT_LS_PATHS,
		[IB_AT_TALLY_WOULD_ANSWER] = IB_AT_STAT_LS_WOULD_ANSWER,
		[IB_AT_TALLY_SA_SENDS] = IB_AT_STAT_LS_SA_SENDS,
		[IB_AT_TALLY_TABLES] = IB_AT_STAT_LS_TABLES,
		[IB_AT_TALLY_AUDITS] = IB_AT_STAT_AUDITS,
		[IB_AT_TALLY_AUDITS_DIFFERED] = IB_AT_STAT_AUDITS_DIFFERED,
	};
	unsigned int i;

	tally->span = get_jiffies_64() - loaded_at;
	for (i = 0; i < IB_AT_TALLY_ITEMS; i++)
		tally->counts[i] = ib_at_stat_read(stats[i]);
	tally->counts[IB_AT_TALLY_ANSWERED] += ib_at_stat_read(IB_AT_STAT_LS_ONE_WAY);
}

static void minute_work(struct work_struct *work)
{
	mutex_lock(&marks_mutex);
	memmove(marks, marks + 1, MINUTES * sizeof(*marks));
	tally_since_loading(&marks[MINUTES]);
	mutex_unlock(&marks_mutex);
	queue_delayed_work(ib_at_upkeep_wq, &minute, 60 * HZ);
}

/* Sleeps. */
void ib_at_tally_read(struct ib_at_tally *tally, bool recent)
{
	unsigned int i;

	mutex_lock(&marks_mutex);
	tally_since_loading(tally);
	if (recent) {
		tally->span -= marks->span;
		for (i = 0; i < IB_AT_TALLY_ITEMS; i++)
			tally->counts[i] -= marks->counts[i];
	}
	mutex_unlock(&marks_mutex);
}

int ib_at_tally_init(void)
{
	loaded_at = get_jiffies_64();
	queue_delayed_work(ib_at_upkeep_wq, &minute, 60 * HZ);
	return 0;
}

void ib_at_tally_exit(void)
{
	cancel_delayed_work_sync(&minute);
}

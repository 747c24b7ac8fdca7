// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a table of paths is worth its price, found with a few queries by LID.
 *
 * The price goes with the subnet's size, which no SA attribute tells. SMs give
 * LIDs out from the bottom, so the highest in use will do; where they are sparse,
 * a table only comes late.
 *
 * OpenSM logs an error for each outsider: a port that shares some partition with
 * the asker, but not the table's. One outsider among the samples forbids the table.
 */

#include <linux/minmax.h>

#include "sa/survey.h"

#define LID_MAX			0xbfffU
/* So many records of a table cost OpenSM as much as one single query. */
#define PORTS_PER_QUERY		5U
/* No table is cheaper than this, with the queries that find its price. */
#define PRICE_MIN		8U
#define SAMPLES_MIN		8U
#define SAMPLES_MAX		64U

static unsigned int price_up_to(const struct ib_at_survey *survey, unsigned int lid)
{
	return max((lid >> survey->lmc) / PORTS_PER_QUERY, PRICE_MIN);
}

/* In single queries; the least that it may be. */
unsigned int ib_at_survey_price(const struct ib_at_survey *survey)
{
	if (survey->ports)
		return max(survey->ports / PORTS_PER_QUERY, PRICE_MIN);
	return price_up_to(survey, survey->low);
}

/* The SA has given a path to @lid. */
void ib_at_survey_saw(struct ib_at_survey *survey, u16 lid)
{
	survey->low = max(survey->low, lid);
	if (survey->gap <= lid)
		survey->gap = 0;
	if (survey->high <= lid)
		survey->high = 0;
}

/* A table has come. Ports that have left it may be outsiders now. */
void ib_at_survey_counted(struct ib_at_survey *survey, u16 ports)
{
	if (ports < survey->ports - survey->ports / 16)
		survey->samples = 0;
	survey->ports = ports;
}

static bool size_is_known(const struct ib_at_survey *survey, unsigned int demand)
{
	unsigned int high = price_up_to(survey, survey->high ?: LID_MAX);
	unsigned int low = price_up_to(survey, survey->low);

	if (survey->ports || survey->low >= LID_MAX - 1)
		return true;
	/* Samples must reach the highest LIDs. */
	if (!survey->everyone)
		return survey->high && survey->high - survey->low <= survey->low / 16 + 1;
	return demand >= high || high - low <= max(low / 16, PRICE_MIN / 2);
}

/* The LID that would tell most about the size. */
static u16 size_lid(const struct ib_at_survey *survey, unsigned int demand)
{
	unsigned int paid_for = min(demand, LID_MAX) * PORTS_PER_QUERY << survey->lmc;

	if (survey->high)
		return (survey->low + survey->high) / 2;
	if (survey->gap)
		return min(survey->gap * 3U / 2, LID_MAX - 1);
	return min(max3(2U * survey->low, survey->everyone ? paid_for : 0, 64U), LID_MAX);
}

/* The LID of the next sample, or 0 after the last. */
static u16 sample_lid(const struct ib_at_survey *survey)
{
	unsigned int count = clamp(ib_at_survey_price(survey) / 8, SAMPLES_MIN, SAMPLES_MAX);

	if (survey->everyone || survey->samples >= count)
		return 0;
	/* From the top, which a job on the lowest LIDs has never seen. */
	return max(survey->low * (count - survey->samples) / count, 1U);
}

/* @demand is how many single queries a table would have saved of late, or will. */
enum ib_at_survey_step ib_at_survey_next(const struct ib_at_survey *survey, unsigned int demand,
					 u16 *lid)
{
	*lid = 0;
	if (demand <= ib_at_survey_price(survey))
		return IB_AT_SURVEY_WAIT;
	if (!size_is_known(survey, demand)) {
		*lid = size_lid(survey, demand);
		return IB_AT_SURVEY_SIZE;
	}
	*lid = sample_lid(survey);
	if (*lid)
		return survey->doubtful ? IB_AT_SURVEY_MEMBER : IB_AT_SURVEY_SAMPLE;
	return IB_AT_SURVEY_FETCH;
}

/* Take the reply to a step. Returns false if it has found an outsider. */
bool ib_at_survey_learn(struct ib_at_survey *survey, enum ib_at_survey_step step, u16 lid,
			enum ib_at_survey_reply reply)
{
	if (step != IB_AT_SURVEY_SIZE) {
		survey->doubtful = step == IB_AT_SURVEY_SAMPLE &&
				   reply == IB_AT_SURVEY_OTHER_PARTITION;
		survey->samples += !survey->doubtful;
		return step == IB_AT_SURVEY_SAMPLE || reply == IB_AT_SURVEY_OUR_PARTITION;
	}

	if (reply != IB_AT_SURVEY_NO_PATH)
		ib_at_survey_saw(survey, lid);
	else if (survey->high && lid > survey->low)
		survey->high = lid;
	else if (survey->gap)
		survey->high = survey->gap;
	else if (lid > survey->low)
		/* One unused LID may be that of a host that is down. */
		survey->gap = lid;
	return true;
}

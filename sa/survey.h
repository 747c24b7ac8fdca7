/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_SURVEY_H
#define IB_AT_SA_SURVEY_H

#include <linux/types.h>

/**
 * struct ib_at_survey - what a table of paths would cost the SA; zero knows nothing
 * @lmc: a port has two to this power of LIDs
 * @everyone: every port is a member of the partition, so it needs no samples
 * @low: the highest LID that is known to be in use
 * @gap: an unused LID far above that, which a second is yet to bear out; or 0
 * @high: a LID above all that are in use, or 0
 * @ports: the size of the latest table, or 0
 * @samples: how many LIDs have been found to be no outsider's
 * @doubtful: the next sample shares some partition with us, but perhaps not this one
 */
struct ib_at_survey {
	u8 lmc;
	bool everyone;
	u16 low;
	u16 gap;
	u16 high;
	u16 ports;
	u8 samples;
	bool doubtful;
};

/**
 * enum ib_at_survey_step - what to do next
 * @IB_AT_SURVEY_WAIT: single queries are still the cheaper way
 * @IB_AT_SURVEY_SIZE: ask for a path to a LID in any partition, to see if it is in use
 * @IB_AT_SURVEY_SAMPLE: the same, to see which partition comes back
 * @IB_AT_SURVEY_MEMBER: ask for a path to that sample in the table's partition
 * @IB_AT_SURVEY_FETCH: ask for the table
 */
enum ib_at_survey_step {
	IB_AT_SURVEY_WAIT,
	IB_AT_SURVEY_SIZE,
	IB_AT_SURVEY_SAMPLE,
	IB_AT_SURVEY_MEMBER,
	IB_AT_SURVEY_FETCH,
};

enum ib_at_survey_reply {
	IB_AT_SURVEY_NO_PATH,
	IB_AT_SURVEY_OUR_PARTITION,
	IB_AT_SURVEY_OTHER_PARTITION,
};

unsigned int ib_at_survey_price(const struct ib_at_survey *survey);
void ib_at_survey_saw(struct ib_at_survey *survey, u16 lid);
void ib_at_survey_counted(struct ib_at_survey *survey, u16 ports);
enum ib_at_survey_step ib_at_survey_next(const struct ib_at_survey *survey, unsigned int demand,
					 u16 *lid);
bool ib_at_survey_learn(struct ib_at_survey *survey, enum ib_at_survey_step step, u16 lid,
			enum ib_at_survey_reply reply);

#endif

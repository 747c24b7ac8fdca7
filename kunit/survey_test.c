// SPDX-License-Identifier: GPL-2.0
/* When a table is bought, on made-up subnets. Costs are in single queries. */

#include "sa/survey.h"
#include "support.h"

/**
 * struct subnet - ports on the LIDs from 1 on
 * @ports: how many
 * @lmc: their LMC
 * @down: a LID whose port is down, or 0
 * @members: so many of the first are in the table's partition; 0 for all
 * @strangers: the others share no partition with the asker
 */
struct subnet {
	unsigned int ports;
	u8 lmc;
	u16 down;
	unsigned int members;
	bool strangers;
};

struct outcome {
	unsigned int singles;
	unsigned int surveys;
	bool fetched;
	bool forbidden;
};

static enum ib_at_survey_reply reply_of(const struct subnet *subnet, enum ib_at_survey_step step,
					u16 lid)
{
	unsigned int port = lid >> subnet->lmc;

	if (port > subnet->ports || lid == subnet->down)
		return IB_AT_SURVEY_NO_PATH;
	if (subnet->members && port > subnet->members &&
	    (subnet->strangers || step == IB_AT_SURVEY_MEMBER))
		return IB_AT_SURVEY_NO_PATH;
	/* The default partition comes first, where it is shared. */
	return step == IB_AT_SURVEY_MEMBER || subnet->strangers ? IB_AT_SURVEY_OUR_PARTITION :
								  IB_AT_SURVEY_OTHER_PARTITION;
}

/* Ask for @peers one by one, from the lowest LID up or from the highest down. */
static struct outcome run_job(struct kunit *test, const struct subnet *subnet, unsigned int peers,
			      bool from_top)
{
	struct ib_at_survey survey = { .lmc = subnet->lmc, .everyone = !subnet->members };
	struct outcome outcome = {};
	enum ib_at_survey_step step;
	u16 lid;

	for (; outcome.singles < peers; outcome.singles++) {
		while ((step = ib_at_survey_next(&survey, outcome.singles + 1, &lid))) {
			outcome.fetched = step == IB_AT_SURVEY_FETCH;
			if (outcome.fetched)
				return outcome;
			KUNIT_ASSERT_TRUE(test, lid && lid < 0xc000);
			KUNIT_ASSERT_LT(test, outcome.surveys++, 200);
			outcome.forbidden = !ib_at_survey_learn(&survey, step, lid,
								reply_of(subnet, step, lid));
			if (outcome.forbidden)
				return outcome;
		}
		lid = from_top ? subnet->ports - outcome.singles : outcome.singles + 1;
		ib_at_survey_saw(&survey, lid << subnet->lmc);
	}
	return outcome;
}

static void no_job_costs_much_over_twice_the_best_choice(struct kunit *test)
{
	static const struct subnet subnets[] = {
		{ 10 }, { 42 }, { 64 }, { 65 }, { 300 }, { 2000 }, { 2049 }, { 40000 }, { 0xbfff },
		{ 2000, .lmc = 2 }, { 2000, .down = 64 }, { 2000, .down = 256 },
	};
	const struct subnet *subnet;
	unsigned int peers, from_top;

	for (subnet = subnets; subnet < subnets + ARRAY_SIZE(subnets); subnet++) {
		for (peers = 1; peers <= subnet->ports; peers += peers / 4 + 1) {
			for (from_top = 0; from_top < 2; from_top++) {
				struct outcome got = run_job(test, subnet, peers, from_top);
				unsigned int table = max(subnet->ports / 5, 1U);
				unsigned int best = min(peers, table);
				unsigned int cost = got.singles + got.surveys + got.fetched * table;

				KUNIT_EXPECT_LE_MSG(test, cost, 2 * best + best / 8 + 12,
						    "%u of %u ports", peers, subnet->ports);
			}
		}
	}
}

static void a_handful_of_peers_costs_no_query_more(struct kunit *test)
{
	struct outcome got = run_job(test, &(struct subnet){ 10 }, 8, false);

	KUNIT_EXPECT_EQ(test, got.surveys + got.fetched, 0);
}

static void outsiders_forbid_a_table_and_strangers_do_not(struct kunit *test)
{
	struct subnet subnet = { .ports = 2000 };

	for (subnet.members = 20; subnet.members <= 1850; subnet.members += 61) {
		subnet.strangers = false;
		KUNIT_EXPECT_FALSE_MSG(test, run_job(test, &subnet, subnet.members, false).fetched,
				       "%u members", subnet.members);
		subnet.strangers = true;
		KUNIT_EXPECT_TRUE_MSG(test, run_job(test, &subnet, subnet.members, false).fetched,
				      "%u members", subnet.members);
	}
	subnet = (struct subnet){ .ports = 2000, .members = 2000 };
	KUNIT_EXPECT_TRUE(test, run_job(test, &subnet, 2000, false).fetched);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(no_job_costs_much_over_twice_the_best_choice),
	KUNIT_CASE(a_handful_of_peers_costs_no_query_more),
	KUNIT_CASE(outsiders_forbid_a_table_and_strangers_do_not),
	{}
};

IB_AT_SUITE(survey);

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_RAILS_H
#define IBAT_RAILS_H

#include "ask.h"

/* The ports that a GID or LID may be behind. There are none unless there is a choice. */
struct rails {
	struct rail *list;
	size_t count;
	bool are_distinct;
};

/* An SA gives no path to its own port if it does not know the GID that asks. */
enum sm_answer { SM_FOUND, SM_NO_PATH, SM_UNKNOWN };

struct rails rails_find(const struct options *options, const struct targets *targets,
			bool needs_interface);
enum sm_answer rail_ask_sm(const struct rail *rail, uint16_t sm_lid, struct in6_addr *gid);
void rails_ask_lids(struct rails *rails, struct targets *targets, const struct options *options);
void rails_ask_each(struct rails *rails, uint8_t cmd, struct targets *targets,
		    const struct options *options, answer_fn each, void *context);

#endif

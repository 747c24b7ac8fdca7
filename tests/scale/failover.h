/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCALE_FAILOVER_H
#define SCALE_FAILOVER_H

#include "sa.h"

enum publishing { PUBLISH_NOTHING, PUBLISH_AT_ONCE, PUBLISH_IN_TURN, PUBLISHINGS };

/* Both times are from the SM's event. */
struct failover {
	struct result result;
	double last_join_s;
	double last_record_s;
};

struct failover failover_play(enum publishing publishing, bool to_the_end);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_TURN_H
#define IB_AT_ATS_TURN_H

#include <linux/types.h>

/*
 * How long after an SM event a port waits before it publishes again. Every port hears that event
 * at once, and OpenSM stores each record on the thread that serves IPoIB's joins.
 *
 * Ports take turns in the order of their LIDs, 200 a second. That spreads them evenly over a
 * span that grows with the subnet, with no need to ask for its size. The turns start over after
 * 100 s, so that even the largest subnet has its records back within two minutes.
 */
static inline unsigned int ib_at_ats_turn_ms(u16 lid, u8 lmc)
{
	return (lid >> lmc) % 20000 * 5;
}

#endif

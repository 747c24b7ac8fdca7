/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ATS_PUBLISH_H
#define IB_AT_ATS_PUBLISH_H

#include "host/addresses.h"
#include "host/port.h"

const char *ib_at_why_unpublished(const struct ib_at_local_entry *entry);

void ib_at_publisher_update(struct ib_at_publisher *publisher);
void ib_at_publisher_resync(struct ib_at_publisher *publisher);
void ib_at_publisher_resync_in_turn(struct ib_at_publisher *publisher,
				    const struct ib_at_port_state *state);
void ib_at_publisher_leave(struct ib_at_publisher *publisher);
void ib_at_publisher_flush(struct ib_at_publisher *publisher);
void ib_at_publishers_each(void (*action)(struct ib_at_publisher *publisher));
struct ib_at_publisher *ib_at_publisher_create(struct ib_at_port *port);
void ib_at_publisher_destroy(struct ib_at_publisher *publisher);

#endif

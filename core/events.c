// SPDX-License-Identifier: GPL-2.0
/* The way up for what any layer has to tell an operator. */

#include "core/events.h"

static ib_at_event_fn events_listener;

void ib_at_event_send(const struct ib_at_event *event)
{
	ib_at_event_fn listener;

	rcu_read_lock();
	listener = smp_load_acquire(&events_listener);	/* pairs with the store below */
	if (listener)
		listener(event);
	rcu_read_unlock();
}

/* With NULL, the former listener is not running on return. */
void ib_at_events_connect(ib_at_event_fn listener)
{
	/* So that it finds all that was set up for it. */
	smp_store_release(&events_listener, listener);
	if (!listener)
		synchronize_rcu();
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_EVENTS_H
#define IB_AT_EVENTS_H

int ib_at_param_changed(const unsigned int *param);

int ib_at_events_init(void);
void ib_at_events_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_REBOOT_EVENTS_H
#define IB_AT_REBOOT_EVENTS_H

int ib_at_reboot_events_init(void);
void ib_at_reboot_events_exit(void);

#endif

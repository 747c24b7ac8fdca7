/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own policy and queries, in plain types, since the driver lacks kernel headers. */
#ifndef SCALE_MODULE_H
#define SCALE_MODULE_H

enum step { STEP_HIT, STEP_WAIT, STEP_ASK };

enum step module_decide(int is_cached, int is_asked);
unsigned int module_table_price(unsigned int size, unsigned char discount);
unsigned int module_table_wait_us(unsigned int size);
unsigned int module_first_audits(void);
unsigned int module_turn_ms(unsigned int lid);

/* Each fills in a MAD of 256 bytes that is zero but for its class. A peer of 0 is every peer. */
void module_fill_path(void *mad, unsigned long long from, unsigned long long peer,
		      unsigned int tcp_port);
void module_fill_claim(void *mad);
void module_fill_listing(void *mad, unsigned long long guid);
void module_fill_record(void *mad, unsigned long long guid, int withdraw);

#endif

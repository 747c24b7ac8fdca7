/* SPDX-License-Identifier: GPL-2.0 */
/* Disturbing SA traffic, ARP and probes. */
#ifndef FAB_FAULTS_H
#define FAB_FAULTS_H

#include "fabric.h"

enum fab_fault {
	FAB_SA_DROP,
	FAB_SA_LOSE,
	FAB_SA_DELAY,
	FAB_SA_HOLD,
	FAB_SA_RATE,
	FAB_SA_SHED,
	FAB_SA_BUSY,
	FAB_SA_REFUSE,
	FAB_SA_UNSUPPORTED,
	FAB_SA_DUPLICATE,
	FAB_SA_CORRUPT,
	FAB_SA_FORGE,
	FAB_ARP_DROP,
	FAB_ARP_DELAY,
	/* From here on they are properties of the SM, which no clearing lifts. */
	FAB_PATH_HOPS,
	FAB_PATH_RATE,
	FAB_PATH_SL,
	FAB_TABLE_RATE,
	FAB_HIDE_QOS,
	FAB_FAULTS
};

/**
 * struct fab_sa_filter - which exchanges the SA faults hit; zero matches all
 * @name: of the client's node
 * @port_num: of the client's port
 * @attribute: attribute ID
 * @method: the request's method
 * @mask: bits that the component mask must have
 */
struct fab_sa_filter {
	char name[FAB_NAME_SIZE];
	u8 port_num;
	u16 attribute;
	u8 method;
	u64 mask;
};

void fab_faults_init(void);
void fab_faults_exit(void);
void fab_faults_set(enum fab_fault fault, u32 value);
void fab_faults_limit(const struct fab_sa_filter *only);
void fab_faults_seed(u64 seed);
void fab_faults_clear(void);
void fab_faults_forget(const struct fab_node *node);
void fab_faults_send(struct fab_packet *packet);

#endif

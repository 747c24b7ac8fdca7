/* SPDX-License-Identifier: GPL-2.0 */
/* Watching and disturbing SA and ARP traffic. */
#ifndef FAB_FAULTS_H
#define FAB_FAULTS_H

#include <linux/seq_file.h>
#include <rdma/ib_sa.h>

#include "fabric.h"

enum fab_fault {
	FAB_SA_DROP,
	FAB_SA_LOSE,
	FAB_SA_DELAY,
	FAB_SA_HOLD,
	FAB_SA_RATE,
	FAB_SA_BUSY,
	FAB_SA_REFUSE,
	FAB_SA_DUPLICATE,
	FAB_SA_CORRUPT,
	FAB_SA_FORGE,
	FAB_ARP_DROP,
	FAB_FAULTS
};

/**
 * struct fab_sa_client - a port as the SA's client
 * @entry: in the list of all clients
 * @name: of the port's node
 * @port_num: of the port
 * @counts: one for each kind of request that it has sent
 * @held: its requests that are held back now
 * @peak: the highest @held
 *
 * It outlives the port, so that what is sent during removal can be read.
 */
struct fab_sa_client {
	struct list_head entry;
	char name[FAB_NAME_SIZE];
	u8 port_num;
	struct list_head counts;
	u32 held;
	u32 peak;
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

static inline u64 fab_sa_mask(const struct ib_sa_mad *mad)
{
	return be64_to_cpu((__force __be64)mad->sa_hdr.comp_mask);
}

/* faults.c */
void fab_faults_init(void);
void fab_faults_exit(void);
void fab_faults_set(enum fab_fault fault, u32 value);
void fab_faults_limit(const struct fab_sa_filter *only);
void fab_faults_seed(u64 seed);
void fab_faults_clear(void);
void fab_faults_forget(const struct fab_node *node);
void fab_faults_send(struct fab_packet *packet);

/* sa_counts.c */
bool fab_sa_count(struct fab_port *port, const struct ib_sa_mad *mad);
int fab_sa_counts_show(struct seq_file *file, void *unused);
int fab_sa_peak_show(struct seq_file *file, void *unused);
void fab_sa_counts_reset(void);
void fab_sa_counts_exit(void);

#endif

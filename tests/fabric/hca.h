/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAB_HCA_H
#define FAB_HCA_H

#include "verbs.h"

int fab_hca_register(struct fab_node *node);
void fab_hca_unregister(struct fab_hca *hca);
void fab_hca_free(struct fab_hca *hca);
void fab_hca_event(struct fab_port *port, enum ib_event_type type);

#endif

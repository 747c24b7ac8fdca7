/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_QOS_H
#define IB_AT_SA_QOS_H

#include "sa/question.h"

extern struct ib_at_cache ib_at_qos_cache;

void ib_at_qos_prefetch(const struct ib_at_port_state *state);
struct ib_at_answer *ib_at_qos_ask(struct ib_at_attempt *attempt, struct ib_at_question *question);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_H
#define IB_AT_SA_PATH_H

#include "sa/path_record.h"
#include "sa/probe.h"
#include "sa/question.h"

extern struct ib_at_cache ib_at_path_cache;

bool ib_at_path_opts_valid(const struct ib_at_path_opts *opts);
const struct ib_at_answer *ib_at_path_ask(struct ib_at_attempt *attempt,
					  const struct ib_at_port_state *state,
					  const struct ib_at_endpoint *local, u16 pkey,
					  const union ib_gid *dgid,
					  const struct ib_at_path_opts *opts, u8 *origin,
					  bool *confirmed);
const struct ib_at_answer *ib_at_path_ask_lid(struct ib_at_attempt *attempt,
					      const struct ib_at_port_state *state,
					      const struct ib_at_endpoint *local, u16 lid);
void ib_at_path_refresh(struct ib_at_port *port, const struct ib_at_key *key);
ib_sa_comp_mask ib_at_path_compare(const struct sa_path_rec *a, const struct sa_path_rec *b);

int ib_at_path_cache_init(void);
void ib_at_path_cache_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_RECORD_H
#define IB_AT_SA_PATH_RECORD_H

#include <rdma/ib_mad.h>

#include "sa/key.h"

void ib_at_path_query_fill(struct ib_sa_mad *mad, const struct ib_at_key *key,
			   const union ib_gid *sgid);
bool ib_at_path_answers(const struct sa_path_rec *path, const struct ib_at_key *key,
			const union ib_gid *sgid);

#endif

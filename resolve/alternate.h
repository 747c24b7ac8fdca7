/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_ALTERNATE_H
#define IB_AT_ALTERNATE_H

#include "core/request.h"

int ib_at_find_alternate(struct ib_at_attempt *attempt, const struct ib_at_path_opts *opts,
			 struct ib_at_route_pair *pair);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_MEMBERSHIP_H
#define IB_AT_MEMBERSHIP_H

#include "sa/group.h"

/* Unless the port @has_joined, @group is valid if it @exists. */
struct ib_at_membership {
	struct ib_at_group group;
	bool exists;
	bool has_joined;
};

int ib_at_find_membership(struct ib_at_req *req, const struct ib_at_gid_args *args,
			  struct ib_at_membership *result);

#endif

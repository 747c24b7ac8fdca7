/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_NETLINK_NEIGHBOUR_SHARE_H
#define IB_AT_NETLINK_NEIGHBOUR_SHARE_H

#include "host/ib_arp.h"

/**
 * struct ib_at_neighbour_loan - one look-up's right to an entry of a neighbour table
 * @ip: the entry's address
 * @ifindex: its interface; 0 if there is no loan
 * @before: the entry as the look-up found it
 */
struct ib_at_neighbour_loan {
	struct in6_addr ip;
	int ifindex;
	struct ib_at_arp_entry before;
};

/* Whose look-up it is, which decides how much of the share it may use. */
enum ib_at_borrower { IB_AT_BORROWER_USER, IB_AT_BORROWER_ADMIN, IB_AT_BORROWER_ADMINS_FIRST };

bool ib_at_neighbour_borrow(struct ib_at_neighbour_loan *loan, struct ib_at_req *req,
			    const struct ib_at_addr_args *args, enum ib_at_borrower borrower);
void ib_at_neighbour_give_back(struct ib_at_neighbour_loan *loan, struct net *net);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_NETLINK_JOB_H
#define IB_AT_NETLINK_JOB_H

#include "netlink/neighbour_share.h"
#include "resolve/membership.h"
#include "resolve/owners.h"

/**
 * struct ib_at_job_item - one target
 * @req: its request
 * @ret: -EINPROGRESS, and then how it ended; its result may be read after that
 * @by_ip: it was named by IP address
 * @loan: its part of the neighbour table, until it has ended
 * @dgid: the GID that named it otherwise
 * @route: the result of a look-up by IP address
 * @paths: or that of a path by GID
 * @addrs: or that of a reverse look-up
 * @owners: or the GIDs behind a LID or an address
 * @membership: or what the SM says of the broadcast group
 */
struct ib_at_job_item {
	struct ib_at_req req;
	int ret;
	bool by_ip;
	struct ib_at_neighbour_loan loan;
	union ib_gid dgid;
	union {
		struct ib_at_route route;
		struct ib_at_paths paths;
		struct ib_at_addrs addrs;
		struct ib_at_owners owners;
		struct ib_at_membership membership;
	};
};

/**
 * struct ib_at_job - one netlink request for look-ups
 * @client: owns its requests
 * @name: the program that asks
 * @user: whose allowance it uses; NULL for an administrator
 * @args: what its targets share
 * @gid_args: likewise
 * @opts: likewise
 * @req_flags: likewise
 * @cmd: its command
 * @lists: room for each item's paths or addresses
 * @list_size: that room, in bytes
 * @count: how many items
 * @started: how many of them have been submitted or refused
 * @reported: how many of those have had their reply
 * @target: the attribute of the first that has not started, in the dump's own request
 * @target_room: the bytes of the request from there on
 * @open: items that have started and not ended
 * @starved: it has found no room since @starved_at, with none of its own items open
 * @starved_at: see above
 * @items: the targets
 */
struct ib_at_job {
	struct ib_at_client client;
	char name[TASK_COMM_LEN];
	struct ib_at_user *user;
	struct ib_at_addr_args args;
	struct ib_at_gid_args gid_args;
	struct ib_at_path_opts opts;
	unsigned int req_flags;
	u8 cmd;
	void *lists;
	size_t list_size;
	unsigned int count;
	unsigned int started;
	unsigned int reported;
	const struct nlattr *target;
	int target_room;
	atomic_t open;
	bool starved;
	unsigned long starved_at;
	struct ib_at_job_item items[];
};

int ib_at_put_job_item(struct sk_buff *skb, const struct ib_at_job *job,
		       const struct ib_at_job_item *item);

#endif

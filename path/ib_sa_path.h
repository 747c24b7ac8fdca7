/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SA_PATH_H
#define IB_AT_SA_PATH_H

#include "path/query.h"

/**
 * struct ib_at_found - the paths that an attempt has found; valid until it returns
 * @path: the SA's records
 * @state: their port
 * @sgid: their local GID
 * @dgid: their peer
 * @count: their number; 0 if the SA has no path
 * @origin: an &enum ib_at_origin
 * @confirmed: the peer or the SA has vouched for them within path_confirm_ms
 */
struct ib_at_found {
	const struct ib_at_path *path;
	const struct ib_at_port_state *state;
	const union ib_gid *sgid;
	const union ib_gid *dgid;
	unsigned int count;
	u8 origin;
	bool confirmed;
};

static __always_inline void ib_at_found_record(const struct ib_at_found *found, unsigned int i,
					       struct sa_path_rec *rec)
{
	ib_at_record_expand(rec, &found->path->records[i], found->sgid, found->dgid);
}

bool ib_at_path_opts_valid(const struct ib_at_path_opts *opts);
void ib_at_path_key_init(struct ib_at_path_key *key, const struct net *net,
			 const struct ib_at_endpoint *local, const union ib_gid *dgid,
			 const struct ib_at_path_opts *opts);
int ib_at_path_ask(struct ib_at_attempt *attempt, const struct ib_at_port_state *state,
		   const struct ib_at_endpoint *local, const union ib_gid *dgid,
		   const struct ib_at_path_opts *opts, struct ib_at_found *found);
int ib_at_path_sl_varies(struct ib_at_attempt *attempt, const struct ib_at_found *found,
			 const struct ib_at_endpoint *local, const struct ib_at_path_opts *opts);

#endif

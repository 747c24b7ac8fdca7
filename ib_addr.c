// SPDX-License-Identifier: GPL-2.0
/* The calls that take a request. Each is one function that chains the stages. */

#include "ats/ib_ats.h"
#include "core/ip.h"
#include "path/ib_sa_path.h"
#include "resolve/alternate.h"
#include "resolve/ip_to_gid.h"
#include "resolve/peer_addr.h"
#include "resolve/verify.h"

/* @common is the part of @_args that has the namespace and the deadline. */
#define submit(req, _resolve, _args, common, _opts, _result, ...)	\
	ib_at_submit(req, &(const struct ib_at_req_desc){		\
		.resolve = _resolve,					\
		.net = (common)->net,				\
		.timeout_ms = (common)->timeout_ms,		\
		.args = _args,					\
		.args_size = sizeof(*(_args)),			\
		.opts = _opts,					\
		.result = _result,				\
		__VA_ARGS__					\
	})

static __always_inline int addr_attempt(struct ib_at_attempt *attempt)
{
	const struct ib_at_addr_args *args = attempt->desc->args;
	struct ib_at_addr *result = attempt->desc->result;
	struct ib_at_hop hop;

	return ib_at_route_flow(attempt, args, &hop, result) ?:
	       ib_at_ip_to_gid(attempt, &hop, args->method, result);
}

int ib_at_resolve_addr(struct ib_at_req *req, const struct ib_at_addr_args *args,
		       struct ib_at_addr *result)
{
	return submit(req, addr_attempt, args, args, NULL, result);
}
EXPORT_SYMBOL_GPL(ib_at_resolve_addr);

static int check_opts(struct ib_at_attempt *attempt)
{
	const struct ib_at_path_opts *opts = attempt->desc->opts;

	return opts && !ib_at_path_opts_valid(opts) ? ib_at_fail(attempt, IB_AT_BAD_ARGUMENT) : 0;
}

/* Sets all of @route, with the first of the SA's paths. */
static __always_inline int find_route(struct ib_at_attempt *attempt,
				      const struct ib_at_addr_args *args,
				      const struct ib_at_path_opts *opts, struct ib_at_route *route,
				      struct ib_at_found *found)
{
	struct ib_at_addr *addr = &route->addr;
	struct ib_at_hop hop;
	int ret;

	ret = check_opts(attempt) ?: ib_at_route_flow(attempt, args, &hop, addr) ?:
	      ib_at_ip_to_gid(attempt, &hop, args->method, addr) ?:
	      ib_at_path_ask(attempt, hop.state, &addr->local, &addr->dgid, opts, found);
	if (ret)
		return ret;
	if (!found->count)
		return ib_at_fail(attempt, IB_AT_NO_PATH);
	ib_at_found_record(found, 0, &route->path);
	route->origin = found->origin;
	route->confirmed = found->confirmed;
	return 0;
}

static __always_inline int route_attempt(struct ib_at_attempt *attempt)
{
	const struct ib_at_req_desc *desc = attempt->desc;
	struct ib_at_found found;

	return find_route(attempt, desc->args, desc->opts, desc->result, &found);
}

int ib_at_resolve_path(struct ib_at_req *req, const struct ib_at_addr_args *args,
		       const struct ib_at_path_opts *opts, struct ib_at_route *result)
{
	return submit(req, route_attempt, args, args, opts, result);
}
EXPORT_SYMBOL_GPL(ib_at_resolve_path);

static unsigned int weight(ib_sa_comp_mask mask)
{
	return hweight64((__force u64)mask);
}

static int validate_attempt(struct ib_at_attempt *attempt)
{
	const struct ib_at_validate_args *args = attempt->desc->args;
	struct ib_at_validation *result = attempt->desc->result;
	struct ib_at_path_opts opts = {};
	struct ib_at_found found;
	struct sa_path_rec path;
	ib_sa_comp_mask differs;
	unsigned int i;
	int ret;

	if (attempt->desc->opts)
		opts = *attempt->desc->opts;
	opts.flags |= IB_AT_FRESH;
	/* Under LMC, any of the SA's paths is a valid one. */
	opts.num_paths = IB_AT_MAX_PATHS;
	ret = find_route(attempt, &args->addr, &opts, &result->route, &found);
	if (ret)
		return ret;

	for (i = 0; i < found.count; i++) {
		ib_at_found_record(&found, i, &path);
		differs = ib_at_path_compare(&path, &args->path);
		if (!i || weight(differs) < weight(result->differs)) {
			result->differs = differs;
			result->route.path = path;
		}
	}
	if (result->differs & IB_SA_PATH_REC_SL)
		ret = ib_at_path_sl_varies(attempt, &found, &result->route.addr.local, &opts);
	if (ret == -ENOMEM)
		return ib_at_fail(attempt, IB_AT_NO_MEMORY);
	if (ret == -EINPROGRESS)
		return ib_at_defer(attempt, IB_AT_PATH_DIFFERS);
	if (ret)
		result->differs &= ~IB_SA_PATH_REC_SL;
	return result->differs ? ib_at_fail(attempt, IB_AT_PATH_DIFFERS) : 0;
}

int ib_at_validate_path(struct ib_at_req *req, const struct ib_at_validate_args *args,
			const struct ib_at_path_opts *opts, struct ib_at_validation *result)
{
	return submit(req, validate_attempt, args, &args->addr, opts, result);
}
EXPORT_SYMBOL_GPL(ib_at_validate_path);

static int pair_attempt(struct ib_at_attempt *attempt)
{
	struct ib_at_route_pair *pair = attempt->desc->result;
	struct ib_at_path_opts opts = {};
	struct ib_at_found found;

	if (attempt->desc->opts)
		opts = *attempt->desc->opts;
	opts.num_paths = 1;
	return find_route(attempt, attempt->desc->args, &opts, &pair->primary, &found) ?:
	       ib_at_find_alternate(attempt, &opts, pair);
}

int ib_at_resolve_pair(struct ib_at_req *req, const struct ib_at_addr_args *args,
		       const struct ib_at_path_opts *opts, struct ib_at_route_pair *result)
{
	return submit(req, pair_attempt, args, args, opts, result);
}
EXPORT_SYMBOL_GPL(ib_at_resolve_pair);

static int paths_attempt(struct ib_at_attempt *attempt)
{
	const struct ib_at_gid_args *args = attempt->desc->args;
	struct ib_at_paths *result = attempt->desc->result;
	const struct ib_at_port_state *state;
	struct ib_at_endpoint asked;
	struct ib_at_found found;
	unsigned int i;
	int ret;

	ret = check_opts(attempt) ?: ib_at_route_gid(attempt, args, &result->local, &state);
	if (ret)
		return ret;
	/* A P_Key goes to the SA as it was given, since the reply repeats it. */
	asked = result->local;
	asked.pkey = args->pkey ?: asked.pkey;
	ret = ib_at_path_ask(attempt, state, &asked, &args->dgid, attempt->desc->opts, &found);
	if (ret)
		return ret;
	if (!found.count)
		return ib_at_fail(attempt, IB_AT_NO_PATH);

	result->origin = found.origin;
	result->confirmed = found.confirmed;
	result->ifindex = attempt->dev ? attempt->dev->ifindex : 0;
	result->total = found.count;
	result->count = min(result->total, result->max);
	for (i = 0; i < result->count; i++)
		ib_at_found_record(&found, i, &result->paths[i]);
	return 0;
}

int ib_at_query_path(struct ib_at_req *req, const struct ib_at_gid_args *args,
		     const struct ib_at_path_opts *opts, struct ib_at_paths *result)
{
	return submit(req, paths_attempt, args, args, opts, result,
		      .find_addr = ib_at_find_peer_addr);
}
EXPORT_SYMBOL_GPL(ib_at_query_path);

static int reverse_attempt(struct ib_at_attempt *attempt)
{
	const struct ib_at_gid_args *args = attempt->desc->args;
	struct ib_at_addrs *result = attempt->desc->result;
	const struct ib_at_port_state *state;
	const struct ib_at_answer *addrs;
	struct ib_at_endpoint local;
	unsigned int i;
	int ret;

	ret = ib_at_route_gid(attempt, args, &local, &state);
	if (ret)
		return ret;
	addrs = ib_at_ats_ask_gid(attempt, state, &local, &args->dgid, &result->origin);
	if (IS_ERR(addrs))
		return PTR_ERR(addrs);
	if (!addrs->entry.count)
		return ib_at_fail(attempt, IB_AT_NO_RECORD);

	result->total = addrs->entry.count;
	result->count = min(result->total, result->max);
	for (i = 0; i < result->count; i++)
		ib_at_ip_to_sockaddr(&result->addrs[i], &ib_at_answer_entries(addrs)[i].ip,
				     attempt->dev ? attempt->dev->ifindex : 0);
	return 0;
}

int ib_at_reverse(struct ib_at_req *req, const struct ib_at_gid_args *args,
		  struct ib_at_addrs *result)
{
	return submit(req, reverse_attempt, args, args, NULL, result);
}
EXPORT_SYMBOL_GPL(ib_at_reverse);

int ib_at_verify_peer(struct ib_at_req *req, const struct ib_at_peer_args *args,
		      struct ib_at_addr *result)
{
	return submit(req, ib_at_verify_attempt, args, &args->conn, NULL, result);
}
EXPORT_SYMBOL_GPL(ib_at_verify_peer);

// SPDX-License-Identifier: GPL-2.0
/* Looking up through ib_at. */

#include "ulp.h"

static const struct ib_at_path_opts *opts_of(const struct lookup *lookup)
{
	return lookup->opts.flags ? &lookup->opts : NULL;
}

static int start_addr(struct lookup *lookup)
{
	return ib_at_resolve_addr(&lookup->req, &lookup->args, &lookup->route.addr);
}

static int start_path(struct lookup *lookup)
{
	return ib_at_resolve_path(&lookup->req, &lookup->args, opts_of(lookup), &lookup->route);
}

static int start_wait(struct lookup *lookup)
{
	ib_at_req_init_wait(&lookup->req, &lookup->job->client, 0);
	return ib_at_wait(start_path(lookup), &lookup->req);
}

static int start_gid(struct lookup *lookup)
{
	lookup->paths.paths = &lookup->route.path;
	lookup->paths.max = 1;
	return ib_at_query_path(&lookup->req, &lookup->by_gid, opts_of(lookup), &lookup->paths);
}

static void finish_gid(struct lookup *lookup)
{
	lookup->route.addr.local = lookup->paths.local;
	lookup->route.addr.dgid = lookup->route.path.dgid;
	lookup->route.origin = lookup->paths.origin;
	lookup->route.confirmed = lookup->paths.confirmed;
}

static int start_reverse(struct lookup *lookup)
{
	lookup->addrs.addrs = &lookup->route.addr.src;
	lookup->addrs.max = 1;
	return ib_at_reverse(&lookup->req, &lookup->by_gid, &lookup->addrs);
}

static void finish_reverse(struct lookup *lookup)
{
	lookup->route.origin = lookup->addrs.origin;
}

const struct way our_ways[] = {
	{ "addr", start_addr },
	{ "path", start_path },
	{ "wait", start_wait },
	{ "gid", start_gid, finish_gid },
	{ "reverse", start_reverse, finish_reverse },
	{}
};

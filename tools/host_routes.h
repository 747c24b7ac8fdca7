/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_HOST_ROUTES_H
#define IBAT_HOST_ROUTES_H

#include <stddef.h>

#include "parse.h"

struct prefix {
	struct ip ip;
	unsigned int length;
};

struct prefixes {
	struct prefix *list;
	size_t count;
};

/* What the kernel does with a packet. @out is the interface if it is sent to another host. */
struct route {
	enum { ROUTE_NONE, ROUTE_OUT, ROUTE_HERE } kind;
	unsigned int out;
};

struct route route_get(const struct ip *dst, const struct ip *src, unsigned int ifindex);
char *route_text(const struct ip *dst, const struct ip *src, unsigned int ifindex);
const struct prefixes *routed_prefixes(void);

/* As "ip route get": the way out to another host, or 0. @src and @ifindex may be unset. */
static inline unsigned int route_interface(const struct ip *dst, const struct ip *src,
					   unsigned int ifindex)
{
	return route_get(dst, src, ifindex).out;
}

#endif

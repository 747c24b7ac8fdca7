// SPDX-License-Identifier: GPL-2.0
/* Each reason for failure: its errno, its stable name and its words. */

#include <linux/netdevice.h>

#include "core/error.h"

static const struct {
	int errno;
	const char *name;
	const char *text;
} reasons[IB_AT_REASON_COUNT] = {
	[IB_AT_OK] = { 0, "ok", "success" },
	[IB_AT_BAD_ARGUMENT] = { EINVAL, "bad-argument",
		"an option is out of range or contradicts another" },
	[IB_AT_BAD_TIMEOUT] = { EINVAL, "bad-timeout",
		"the timeout is over " __stringify(IB_AT_MAX_TIMEOUT_MS) " ms" },
	[IB_AT_NO_MEMORY] = { ENOMEM, "no-memory", "out of memory" },
	[IB_AT_TOO_MANY] = { EAGAIN, "too-many",
		"this client has " __stringify(IB_AT_MAX_PENDING) " requests pending" },
	[IB_AT_USER_LIMIT] = { EAGAIN, "user-limit",
		"too many look-ups in a second for a user without CAP_NET_ADMIN" },
	[IB_AT_CANCELLED] = { ECANCELED, "cancelled", "cancelled" },
	[IB_AT_NAMESPACE_GONE] = { ENONET, "namespace-gone", "the network namespace is gone" },
	[IB_AT_BAD_FAMILY] = { EAFNOSUPPORT, "bad-family",
		"the addresses must be both IPv4 or both IPv6" },
	[IB_AT_NOT_UNICAST] = { EINVAL, "not-unicast",
		"the destination is a broadcast, multicast or unspecified address" },
	[IB_AT_NO_SCOPE] = { EINVAL, "no-scope", "a link-local address needs an interface" },
	[IB_AT_NO_INTERFACE] = { ENODEV, "no-interface", "no such IPoIB interface" },
	[IB_AT_INTERFACE_DOWN] = { ENETDOWN, "interface-down", "the interface is down" },
	[IB_AT_SOURCE_NOT_LOCAL] = { EADDRNOTAVAIL, "source-not-local",
		"this host has no such source address" },
	[IB_AT_NO_ROUTE] = { ENETUNREACH, "no-route", "no IP route" },
	[IB_AT_NOT_INFINIBAND] = { EMEDIUMTYPE, "not-infiniband",
		"the link layer is not InfiniBand" },
	[IB_AT_NO_PORT] = { ENODEV, "no-port", "no InfiniBand port has the local GID" },
	[IB_AT_PORT_HIDDEN] = { ENODEV, "port-hidden",
		"the RDMA device belongs to another namespace" },
	[IB_AT_PORT_DOWN] = { ENETDOWN, "port-down", "the InfiniBand port is not active" },
	[IB_AT_NO_PKEY] = { ENOKEY, "no-pkey", "the port is no member of the partition" },
	[IB_AT_GATEWAY] = { EHOSTUNREACH, "gateway", "ARP cannot see past the IP gateway" },
	[IB_AT_NO_ARP_REPLY] = { ETIMEDOUT, "no-arp-reply", "no ARP reply" },
	[IB_AT_NO_CARRIER] = { ETIMEDOUT, "no-carrier",
		"IPoIB has not joined its broadcast group" },
	[IB_AT_NEIGHBOURS_FULL] = { ENOBUFS, "neighbours-full",
		"the neighbour table is full (gc_thresh3)" },
	[IB_AT_BAD_NEIGHBOUR] = { EHOSTUNREACH, "bad-neighbour",
		"the neighbour entry holds no peer's GID" },
	[IB_AT_LIMITED_MEMBER] = { EHOSTUNREACH, "limited-member",
		"this port is a limited member, and the peer is limited too or down" },
	[IB_AT_UNKNOWN_MAC] = { ENOENT, "unknown-mac", "no known neighbour has this MAC" },
	[IB_AT_MAC_COLLISION] = { ENOTUNIQ, "mac-collision", "two GIDs have this MAC" },
	[IB_AT_NO_RECORD] = { ENXIO, "no-record", "the SA has no ATS record" },
	[IB_AT_AMBIGUOUS] = { ENOTUNIQ, "ambiguous", "several GIDs claim the address in ATS" },
	[IB_AT_NO_PATH] = { EHOSTUNREACH, "no-path", "the SA knows no path" },
	[IB_AT_SA_SILENT] = { ETIMEDOUT, "sa-silent", "no reply from the SA" },
	[IB_AT_SA_BUSY] = { ETIMEDOUT, "sa-busy", "the SA stayed busy" },
	[IB_AT_SA_REFUSED] = { EREMOTEIO, "sa-refused", "the SA refused the query" },
	[IB_AT_BAD_REPLY] = { EPROTO, "bad-reply", "malformed reply from the SA" },
	[IB_AT_REPLY_TOO_LARGE] = { EMSGSIZE, "reply-too-large",
		"too many records in the SA's reply" },
	[IB_AT_PEER_MISMATCH] = { EACCES, "peer-mismatch", "the address belongs to another GID" },
	[IB_AT_WRONG_PORT] = { EACCES, "wrong-port",
		"the address asked for is not on the port and partition of the request" },
	[IB_AT_PATH_DIFFERS] = { ESTALE, "path-differs", "the SA now gives another path" },
	[IB_AT_SA_RESTRICTED] = { EPERM, "sa-restricted",
		"several ATS records match, and the SA's trust policy forbids listing them" },
	[IB_AT_NO_GUID] = { ENODEV, "no-guid", "the port has not been assigned a GUID" },
};

int ib_at_reason_errno(enum ib_at_reason reason)
{
	return -reasons[reason].errno;
}

const char *ib_at_reason_name(enum ib_at_reason reason)
{
	return reasons[reason].name;
}

const char *ib_at_stage_name(enum ib_at_stage stage)
{
	static const char * const names[] = {
		[IB_AT_STAGE_REQUEST] = "request",
		[IB_AT_STAGE_ROUTE] = "route",
		[IB_AT_STAGE_NEIGHBOUR] = "neighbour",
		[IB_AT_STAGE_ATS] = "ats",
		[IB_AT_STAGE_SA] = "sa",
	};

	return names[stage];
}

/* Returns the reason's errno. */
int ib_at_error_set(struct ib_at_error *error, enum ib_at_stage stage,
		    enum ib_at_reason reason, const struct net_device *dev)
{
	*error = (struct ib_at_error){ .stage = stage, .reason = reason };
	if (dev)
		strscpy(error->ifname, dev->name, sizeof(error->ifname));
	return ib_at_reason_errno(reason);
}

const char *ib_at_format_error(const struct ib_at_error *error, char *buf, size_t size)
{
	int len = scnprintf(buf, size, "%s", reasons[error->reason].text);

	if (error->reason == IB_AT_SA_REFUSED)
		len += scnprintf(buf + len, size - len, " with status 0x%04x", error->sa_status);
	if (error->reason && error->ifname[0])
		scnprintf(buf + len, size - len, " on %s", error->ifname);
	return buf;
}
EXPORT_SYMBOL_GPL(ib_at_format_error);

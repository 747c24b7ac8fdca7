// SPDX-License-Identifier: GPL-2.0
/* GIDs, GUIDs and MACs, in every spelling that the RDMA tools print. */

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "gid.h"
#include "output.h"
#include "words.h"

#define GUID_SIZE		8
/* ibnetdiscover leaves out a GUID's 0x and its leading zeros. No LID is as long. */
#define BARE_GUID_DIGITS	11

/* Exactly @count groups of @least to @most digits, each of which gives @size bytes. */
struct layout {
	size_t count;
	size_t least;
	size_t most;
	size_t size;
	int base;
};

static bool scan_groups(const char *text, uint8_t *bytes, struct layout layout)
{
	while (layout.count--) {
		size_t digits;
		uint64_t value;
		char next;

		if (layout.size == GUID_SIZE && !strncasecmp(text, "0x", 2))
			text += 2;
		digits = strspn(text, layout.base == 16 ? HEX_DIGITS : DIGITS);
		next = text[digits];
		if (digits < layout.least || digits > layout.most ||
		    (layout.count ? next != ':' && next != '-' : next))
			return false;
		value = strtoull(text, NULL, layout.base);
		if (layout.size == 1 && value > UINT8_MAX)
			return false;
		for (size_t i = layout.size; i--; value >>= 8)
			bytes[i] = value;
		bytes += layout.size;
		text += digits + 1;
	}
	return true;
}

static bool scan_bytes(const char *text, uint8_t *bytes, size_t count)
{
	return scan_groups(text, bytes, (struct layout){ count, 1, 2, 1, 16 });
}

/* As ip, sysfs and ibv_devinfo, ibstat, and ibnetdiscover print it. */
static bool scan_guid(const char *text, uint8_t *guid)
{
	size_t least = strncasecmp(text, "0x", 2) ? BARE_GUID_DIGITS : 1;

	return scan_groups(text, guid, (struct layout){ GUID_SIZE, 2, 2, 1, 16 }) ||
	       scan_groups(text, guid, (struct layout){ 4, 4, 4, 2, 16 }) ||
	       scan_groups(text, guid, (struct layout){ 1, least, 16, GUID_SIZE, 16 });
}

static bool scan_unbroken(const char *text, struct in6_addr *gid)
{
	char *halves;
	bool good;

	if (!strncasecmp(text, "0x", 2))
		text += 2;
	if (strlen(text) != 2 * sizeof(*gid))
		return false;
	halves = format_text("%.16s:%s", text, text + 16);
	good = scan_groups(halves, gid->s6_addr, (struct layout){ 2, 16, 16, GUID_SIZE, 16 });
	free(halves);
	return good;
}

/* A port GUID gets the default prefix. Its eight bytes would pass for IPv6, so it goes first. */
enum gid_form scan_gid(const char *text, struct in6_addr *gid)
{
	uint8_t hwaddr[HWADDR_SIZE];

	*gid = (struct in6_addr){ .s6_addr = { 0xfe, 0x80 } };
	if (scan_guid(text, gid->s6_addr + GID_PREFIX_SIZE))
		return GID_GUID_ONLY;
	if (inet_pton(AF_INET6, text, gid) == 1)
		return GID_AS_IPV6;
	if (scan_bytes(text, hwaddr, sizeof(hwaddr))) {
		memcpy(gid, hwaddr + sizeof(hwaddr) - sizeof(*gid), sizeof(*gid));
		return GID_IN_BYTES;
	}
	/* perftest prints bytes in decimal, and OpenSM prefix and GUID as two numbers. */
	if (scan_bytes(text, gid->s6_addr, sizeof(*gid)) ||
	    scan_groups(text, gid->s6_addr, (struct layout){ sizeof(*gid), 1, 3, 1, 10 }) ||
	    scan_groups(text, gid->s6_addr, (struct layout){ 2, 16, 16, GUID_SIZE, 16 }) ||
	    scan_unbroken(text, gid))
		return GID_IN_BYTES;
	return GID_INVALID;
}

/* Can it be neither an IP address nor a host name? Containers are named by 12 hex digits. */
bool is_plainly_gid(const char *text)
{
	struct in6_addr gid;
	enum gid_form form = scan_gid(text, &gid);

	if (form == GID_GUID_ONLY && made_of(text, HEX_DIGITS))
		return strlen(text) == 2 * GUID_SIZE;
	return form == GID_IN_BYTES || form == GID_GUID_ONLY;
}

/* As ibstat and sminfo print it. Returns @text. */
const char *guid_text(const struct in6_addr *gid, char text[GUID_TEXT_SIZE])
{
	sprintf(text, "0x%08x%08x", ntohl(gid->s6_addr32[2]), ntohl(gid->s6_addr32[3]));
	return text;
}

bool scan_mac(const char *text, uint8_t mac[ETH_ALEN])
{
	return scan_bytes(text, mac, ETH_ALEN);
}

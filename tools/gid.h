/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_GID_H
#define IBAT_GID_H

#include <net/ethernet.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum gid_form { GID_INVALID, GID_AS_IPV6, GID_IN_BYTES, GID_GUID_ONLY };

enum gid_form scan_gid(const char *text, struct in6_addr *gid);
bool is_plainly_gid(const char *text);
#define GUID_TEXT_SIZE sizeof("0x0002c90300000b00")

const char *guid_text(const struct in6_addr *gid, char text[GUID_TEXT_SIZE]);
bool scan_mac(const char *text, uint8_t mac[ETH_ALEN]);

static inline bool same_guid(const struct in6_addr *a, const struct in6_addr *b)
{
	return a->s6_addr32[2] == b->s6_addr32[2] && a->s6_addr32[3] == b->s6_addr32[3];
}

#endif

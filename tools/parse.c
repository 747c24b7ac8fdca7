// SPDX-License-Identifier: GPL-2.0
/* Single values, as people type them. */

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <string.h>

#include "ibat.h"

#define DIGITS		"0123456789"
#define HEX_DIGITS	DIGITS "abcdefABCDEF"

bool is_word(const char *text, const char *word)
{
	return text && !strcasecmp(text, word);
}

static bool made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static bool has_0x(const char *text)
{
	return !strncasecmp(text, "0x", 2);
}

/* Unlike strtoull(), takes no sign or space, and reads a leading 0 as decimal. */
static bool scan_number(const char *text, uint64_t *value)
{
	bool hex = has_0x(text);

	if (!(hex ? made_of(text + 2, HEX_DIGITS) : made_of(text, DIGITS)))
		return false;
	errno = 0;
	*value = strtoull(text, NULL, hex ? 16 : 10);
	return !errno;
}

uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;

	if (!scan_number(text, &value) || value < min || value > max)
		die(EXIT_USAGE, "%s takes a number from %ju to %ju, not \"%s\"", what,
		    (uintmax_t)min, (uintmax_t)max, text);
	return value;
}

unsigned int parse_interface(const char *text)
{
	unsigned int ifindex = if_nametoindex(text);

	if (!ifindex)
		die(EXIT_FAILURE, "no interface \"%s\"", text);
	return ifindex;
}

static unsigned int parse_scope(const char *text)
{
	if (made_of(text, DIGITS) && !if_nametoindex(text))
		return parse_number("a scope", text, 1, INT32_MAX);
	return parse_interface(text);
}

/* Returns false for what can only be a host name. */
bool parse_numeric_ip(const char *text, struct ip *ip)
{
	size_t length = strcspn(text, "%");
	char address[INET6_ADDRSTRLEN] = "";
	struct in_addr legacy;

	/* The resolver would take 10.1, 010.0.0.1 and 0xa000001 for addresses. */
	if (*text && !strpbrk(text, ":%/") && !made_of(text, DIGITS ".") &&
	    !inet_aton(text, &legacy))
		return false;

	*ip = (struct ip){ .family = strchr(text, ':') ? AF_INET6 : AF_INET };
	if (length < sizeof(address))
		memcpy(address, text, length);
	if (inet_pton(ip->family, address, &ip->bytes) != 1)
		die(EXIT_USAGE, "\"%s\" is not an IP address", text);
	if (!text[length])
		return true;
	if (!is_link_local(ip))
		die(EXIT_USAGE, "\"%s\": only an IPv6 link-local address takes a scope", text);
	ip->scope = parse_scope(text + length + 1);
	return true;
}

/* The name's first address in @family, which may be AF_UNSPEC. Returns NULL, or why not. */
const char *parse_host(const char *text, int family, struct ip *ip)
{
	struct addrinfo hints = { .ai_family = family, .ai_socktype = SOCK_STREAM }, *found;
	int ret = getaddrinfo(text, NULL, &hints, &found);

	if (ret)
		return gai_strerror(ret);
	*ip = (struct ip){ .family = found->ai_family };
	if (ip->family == AF_INET) {
		memcpy(&ip->bytes, &((struct sockaddr_in *)found->ai_addr)->sin_addr, ip_size(ip));
	} else {
		ip->bytes = ((struct sockaddr_in6 *)found->ai_addr)->sin6_addr;
		ip->scope = ((struct sockaddr_in6 *)found->ai_addr)->sin6_scope_id;
	}
	freeaddrinfo(found);
	return NULL;
}

static bool scan_bytes(const char *text, uint8_t *bytes, size_t count)
{
	while (count--) {
		size_t digits = strspn(text, HEX_DIGITS);
		char next = text[digits];

		if (digits < 1 || digits > 2 || (count ? next != ':' && next != '-' : next))
			return false;
		*bytes++ = strtoul(text, NULL, 16);
		text += digits + 1;
	}
	return true;
}

/* A port GUID gets the default prefix. */
enum gid_form scan_gid(const char *text, struct in6_addr *gid)
{
	uint8_t hwaddr[HWADDR_SIZE];
	uint64_t guid;

	if (inet_pton(AF_INET6, text, gid) == 1)
		return GID_AS_IPV6;
	if (scan_bytes(text, hwaddr, sizeof(hwaddr))) {
		memcpy(gid, hwaddr + sizeof(hwaddr) - sizeof(*gid), sizeof(*gid));
		return GID_IN_HWADDR;
	}
	if (!has_0x(text) || !scan_number(text, &guid))
		return GID_INVALID;
	*gid = (struct in6_addr){ .s6_addr = { 0xfe, 0x80 } };
	guid = htobe64(guid);
	memcpy(gid->s6_addr + GID_PREFIX_SIZE, &guid, sizeof(guid));
	return GID_GUID_ONLY;
}

void parse_mac(const char *text, uint8_t mac[ETH_ALEN])
{
	if (!scan_bytes(text, mac, ETH_ALEN))
		die(EXIT_USAGE, "\"%s\" is not a MAC address", text);
}

// SPDX-License-Identifier: GPL-2.0
/* The keywords of a command line, and the attributes that they become. */

#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "fatal.h"
#include "gid.h"
#include "host_files.h"
#include "ib_at_netlink.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "words.h"

#define SMALLEST_MTU	256
#define MAX_TIMEOUT_MS	600000
/* As a size: the value stays text. */
#define TEXT		UINT8_MAX

/* @size is that of the attribute, and 0 for a flag. Without @attr, nothing is sent. */
static const struct keyword {
	const char *name;
	uint16_t attr;
	uint8_t size;
	uint64_t min;
	uint64_t max;
} keywords[OPTIONS] = {
	[OPT_FROM] = { "from", IB_AT_A_SRC, sizeof(struct in6_addr), 0, 0 },
	[OPT_DEV] = { "dev", IB_AT_A_IFINDEX, 4, 0, 0 },
	[OPT_VIA] = { "via", IB_AT_A_VIA, 1, 0, 0 },
	[OPT_TIMEOUT] = { "timeout", IB_AT_A_TIMEOUT_MS, 4, 1, MAX_TIMEOUT_MS },
	[OPT_TOS] = { "tos", IB_AT_A_TOS, 1, 0, UINT8_MAX },
	[OPT_TCP_PORT] = { "tcp-port", IB_AT_A_SERVICE_ID, 8, 0, UINT16_MAX },
	[OPT_SERVICE_ID] = { "service-id", IB_AT_A_SERVICE_ID, 8, 0, UINT64_MAX },
	[OPT_QOS] = { "qos", IB_AT_A_QOS_CLASS, 2, 0, 4095 },
	[OPT_TCLASS] = { "tclass", IB_AT_A_TRAFFIC_CLASS, 1, 0, UINT8_MAX },
	[OPT_MTU] = { "mtu", IB_AT_A_MTU, 1, SMALLEST_MTU, 4096 },
	[OPT_COUNT] = { "count", IB_AT_A_NUM_PATHS, 1, 1, 127 },
	[OPT_FRESH] = { "fresh", IB_AT_A_FRESH, 0, 0, 0 },
	[OPT_NO_STALE] = { "no-stale", IB_AT_A_NO_STALE, 0, 0, 0 },
	[OPT_NO_CONFIRM] = { "no-confirm", 0, 0, 0, 0 },
	[OPT_PKEY] = { "pkey", IB_AT_A_PKEY, 2, 0, 0 },
	[OPT_IBDEV] = { "ibdev", 0, TEXT, 0, 0 },
	[OPT_PORT] = { "port", 0, 1, 1, 254 },
	[OPT_SGID] = { "sgid", IB_AT_A_SGID, sizeof(struct in6_addr), 0, 0 },
	[OPT_FILE] = { "file", 0, TEXT, 0, 0 },
	[OPT_ALL] = { "all", 0, 0, 0, 0 },
	[OPT_SINCE] = { "since", 0, 8, 0, 0 },
	[OPT_REASON] = { "reason", 0, TEXT, 0, 0 },
	[OPT_PEER] = { "peer", 0, TEXT, 0, 0 },
	[OPT_GROUP] = { "group", 0, 0, 0, 0 },
	[OPT_EACH] = { "each", 0, 0, 0, 0 },
	[OPT_ANONYMOUS] = { "anonymous", 0, 0, 0, 0 },
	[OPT_SUFFIX] = { "suffix", 0, TEXT, 0, 0 },
};

static uint64_t parse_via(const char *text)
{
	if (is_word(text, "arp"))
		return IB_AT_VIA_ARP;
	if (is_word(text, "ats"))
		return IB_AT_VIA_ATS;
	misused("via takes arp or ats, not \"%s\"", text);
}

/* The smallest MTU that carries @bytes. */
static uint64_t mtu_code(uint64_t bytes)
{
	uint64_t code = 1;

	for (uint64_t mtu = SMALLEST_MTU; mtu < bytes; mtu *= 2)
		code++;
	return code;
}

static void parse_source(const char *text, struct ip *ip)
{
	const char *trouble;
	struct ip *ips;
	size_t count;

	if (parse_numeric_ip(text, ip))
		return;
	trouble = parse_host(text, AF_UNSPEC, &ips, &count);
	if (trouble)
		die(ENOENT, "unknown-host", "%s: %s", text, trouble);
	*ip = *ips;
	free(ips);
}

static void parse_sgid(const char *text, struct in6_addr *gid)
{
	if (scan_gid(text, gid) == GID_INVALID)
		misused("sgid takes a GID or a port GUID, not \"%s\"", text);
}

/* To the rdma tool, "dev" is an RDMA device. */
static bool names_ibdev(const struct options *options, const char *text)
{
	return text && options->allowed & ~options->given & BIT(OPT_IBDEV) &&
	       !if_nametoindex(text) && port_named(host_ports(), text);
}

static void parse_value(struct options *options, enum option option, const char *text)
{
	const struct keyword *keyword = &keywords[option];
	uint64_t *value = &options->value[option];

	if (!text)
		misused("%s needs a value", keyword->name);
	options->text[option] = text;
	if (option == OPT_SUFFIX && !made_of(text, NAME_CHARACTERS))
		misused("suffix takes the end of a host name, such as -ib0, not \"%s\"", text);
	if (keyword->size == TEXT)
		return;
	if (option == OPT_FROM)
		parse_source(text, &options->from);
	else if (option == OPT_SGID)
		parse_sgid(text, &options->sgid);
	else if (option == OPT_PKEY)
		*value = parse_pkey(text);
	else if (option == OPT_SINCE)
		*value = parse_duration_ms(keyword->name, text);
	else if (option == OPT_DEV)
		*value = parse_interface(text);
	else if (option == OPT_VIA)
		*value = parse_via(text);
	else
		*value = parse_number(keyword->name, text, keyword->min, keyword->max);

	if (option == OPT_TCP_PORT)
		*value += TCP_SERVICE_ID;
	else if (option == OPT_MTU)
		*value = mtu_code(*value);
}

void options_set(struct options *options, enum option option, uint64_t value)
{
	options->given |= BIT(option);
	options->value[option] = value;
}

/* The kernel takes the scope of a source as the interface. */
static void bind_source_scope(struct options *options)
{
	if (!options->from.scope)
		return;
	if (options->value[OPT_DEV] && options->value[OPT_DEV] != options->from.scope)
		misused("dev and the scope of the source name different interfaces");
	options_set(options, OPT_DEV, options->from.scope);
}

/* Some are likely host names, and so keywords only for the command that takes them. */
static enum option find_option(const struct options *options, const char *word)
{
	unsigned int known = options->allowed | ~(FAILURE_OPTIONS | BIT(OPT_ANONYMOUS));
	enum option option = 0;

	while (option < OPTIONS && !(known & BIT(option) && is_word(word, keywords[option].name)))
		option++;
	return option;
}

/* The allowed keyword that @word may be a slip for, or NULL. */
const char *options_nearest(const struct options *options, const char *word)
{
	struct guess guess = { .word = word };

	for (enum option option = 0; option < OPTIONS; option++)
		if (options->allowed & BIT(option))
			guess_try(&guess, keywords[option].name);
	return guess.best;
}

void options_refuse_typo(const struct options *options, const char *word)
{
	const char *nearest = options_nearest(options, word);

	if (nearest)
		misused("unknown option \"%s\"; the nearest is \"%s\"", word, nearest);
}

void options_narrow(struct options *options, unsigned int allowed)
{
	options->allowed = allowed;
	if (options->given & ~allowed)
		misused("%s does not apply here",
			keywords[ffs(options->given & ~allowed) - 1].name);
}

/* Moves the other words to the front of @argv. */
void options_parse(struct options *options, char **argv, unsigned int allowed)
{
	*options = (struct options){ .words = argv, .allowed = allowed };
	for (; *argv; argv++) {
		enum option option = find_option(options, *argv);

		if (option == OPTIONS) {
			if (**argv == '-' && (*argv)[1]) {
				options_refuse_typo(options, *argv);
				misused("unknown option \"%s\"", *argv);
			}
			options->words[options->word_count++] = *argv;
			continue;
		}
		if (option == OPT_DEV && names_ibdev(options, argv[1]))
			option = OPT_IBDEV;
		if (options->given & BIT(option))
			misused("%s is given twice", keywords[option].name);
		options->given |= BIT(option);
		options_narrow(options, allowed);
		if (keywords[option].size)
			parse_value(options, option, *++argv);
	}
	if (options->given & BIT(OPT_TCP_PORT) && options->given & BIT(OPT_SERVICE_ID))
		misused("give tcp-port or service-id, not both");
	bind_source_scope(options);
}

/* Drop the first word if it is @word. */
bool options_take_word(struct options *options, const char *word)
{
	if (!options->word_count || !is_word(*options->words, word))
		return false;
	options->words++;
	options->word_count--;
	return true;
}

void options_put(struct nlmsghdr *request, const struct options *options)
{
	for (enum option option = 0; option < OPTIONS; option++) {
		const struct keyword *keyword = &keywords[option];
		uint64_t value = options->value[option];

		if (!(options->given & BIT(option)) || !keyword->attr)
			continue;
		if (option == OPT_FROM)
			mnl_attr_put(request, keyword->attr, ip_size(&options->from),
				     &options->from.bytes);
		else if (option == OPT_SGID)
			mnl_attr_put(request, keyword->attr, keyword->size, &options->sgid);
		else if (keyword->size == sizeof(uint8_t))
			mnl_attr_put_u8(request, keyword->attr, value);
		else if (keyword->size == sizeof(uint16_t))
			mnl_attr_put_u16(request, keyword->attr, value);
		else if (keyword->size == sizeof(uint32_t))
			mnl_attr_put_u32(request, keyword->attr, value);
		else
			mnl_attr_put(request, keyword->attr, keyword->size, &value);
	}
}

/* As an operator would name it. To be freed. */
char *service_text(uint64_t service_id)
{
	if (service_id - TCP_SERVICE_ID <= UINT16_MAX)
		return format_text("TCP port %ju", (uintmax_t)(service_id - TCP_SERVICE_ID));
	return format_text("service ID 0x%jx", (uintmax_t)service_id);
}

void refuse_words(char **argv)
{
	if (*argv)
		misused("unexpected argument \"%s\"", *argv);
}

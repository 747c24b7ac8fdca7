// SPDX-License-Identifier: GPL-2.0
/* The keywords of a command line, and the attributes that they become. */

#include "ibat.h"

#define TCP_SERVICE_ID	0x0000000001060000
#define SMALLEST_MTU	256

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
	[OPT_TIMEOUT] = { "timeout", IB_AT_A_TIMEOUT_MS, 4, 1, UINT32_MAX },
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
};

static uint64_t parse_via(const char *text)
{
	if (is_word(text, "arp"))
		return IB_AT_VIA_ARP;
	if (is_word(text, "ats"))
		return IB_AT_VIA_ATS;
	die(EXIT_USAGE, "via takes arp or ats, not \"%s\"", text);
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
	const char *trouble = parse_numeric_ip(text, ip) ? NULL : parse_host(text, AF_UNSPEC, ip);

	if (trouble)
		die(EXIT_FAILURE, "%s: %s", text, trouble);
}

static void parse_value(struct options *options, enum option option, const char *text)
{
	const struct keyword *keyword = &keywords[option];
	uint64_t *value = &options->value[option];

	if (!text)
		die(EXIT_USAGE, "%s needs a value", keyword->name);
	if (option == OPT_FROM)
		parse_source(text, &options->from);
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
		die(EXIT_USAGE, "dev and the scope of the source name different interfaces");
	options_set(options, OPT_DEV, options->from.scope);
}

/* Moves the other words to the front of @argv. */
void options_parse(struct options *options, char **argv, unsigned int allowed)
{
	*options = (struct options){ .words = argv };
	for (; *argv; argv++) {
		enum option option = 0;

		while (option < OPTIONS && !is_word(*argv, keywords[option].name))
			option++;
		if (option == OPTIONS) {
			if (**argv == '-')
				die(EXIT_USAGE, "unknown option \"%s\"", *argv);
			options->words[options->word_count++] = *argv;
			continue;
		}
		if (!(allowed & BIT(option)))
			die(EXIT_USAGE, "%s does not apply here", keywords[option].name);
		if (options->given & BIT(option))
			die(EXIT_USAGE, "%s is given twice", keywords[option].name);
		options->given |= BIT(option);
		if (keywords[option].size)
			parse_value(options, option, *++argv);
	}
	if (options->given & BIT(OPT_TCP_PORT) && options->given & BIT(OPT_SERVICE_ID))
		die(EXIT_USAGE, "give tcp-port or service-id, not both");
	bind_source_scope(options);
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

void refuse_words(char **argv)
{
	if (*argv)
		die(EXIT_USAGE, "unexpected argument \"%s\"", *argv);
}

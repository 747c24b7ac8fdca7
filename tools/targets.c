// SPDX-License-Identifier: GPL-2.0
/* The peers that a command is to ask about, from whatever names them. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "defs.h"
#include "fatal.h"
#include "gid.h"
#include "host_links.h"
#include "lists/file.h"
#include "lists/record.h"
#include "options.h"
#include "output.h"
#include "parse.h"
#include "record.h"
#include "targets.h"
#include "terminal.h"
#include "words.h"

/* The kind that the first word announces, if it is one of @allowed; else 0. */
unsigned int targets_take_kind(struct options *options, unsigned int allowed)
{
	if (allowed & BY_GID && (options_take_word(options, "gid") ||
				 options_take_word(options, "guid")))
		return BY_GID;
	if (allowed & BY_MAC && options_take_word(options, "mac"))
		return BY_MAC;
	return allowed & BY_LID && options_take_word(options, "lid") ? BY_LID : 0;
}

void targets_append(struct targets *targets, const struct target *target)
{
	if (targets->count == targets->room) {
		targets->room = 2 * targets->room + 1;
		targets->list = must(reallocarray(targets->list, targets->room, sizeof(*target)));
	}
	targets->list[targets->count++] = *target;
}

bool is_lid(const char *word)
{
	uint64_t number;

	return scan_number(word, &number) && number && number <= LID_MAX;
}

/* A link-local IP address has a scope. */
static bool has_gid_prefix(const char *word)
{
	struct in6_addr gid;

	if (scan_gid(word, &gid) != GID_AS_IPV6)
		return false;
	for (const struct link *link = host_links(); link; link = link->next)
		if (!memcmp(&link->gid, &gid, GID_PREFIX_SIZE))
			return true;
	return IN6_IS_ADDR_LINKLOCAL(&gid);
}

/* A Lustre NID is an address and a network, such as @o2ib or @o2ib1. */
static const char *without_network(const char *word)
{
	const char *at = strchr(word, '@');

	if (!at)
		return word;
	if (strncasecmp(at, "@o2ib", 5) || (at[5] && !made_of(at + 5, DIGITS)))
		misused("\"%s\" is no NID on InfiniBand, which would end in @o2ib", word);
	return must(strndup(word, at - word));
}

static void add_ip(struct targets *targets, const struct options *options, struct target *target)
{
	const char *host = without_network(target->text), *trouble, *nearest;
	struct ip *ips;
	size_t count;

	if (parse_numeric_ip(host, &target->ip)) {
		targets_append(targets, target);
		return;
	}
	target->name = host;
	trouble = parse_host(host, options->from.family, &ips, &count);
	if (trouble) {
		char *message = must(strdup(trouble));

		nearest = input_place ? NULL : options_nearest(options, host);
		if (nearest)
			append_text(&message, "; if it is an option, the nearest is \"%s\"",
				    nearest);
		if (input_place)
			append_text(&message, " (%s)", input_place);
		target->failure = record_failure(ENOENT, "unknown-host", message);
		targets_append(targets, target);
		free(message);
	}
	for (size_t i = 0; i < count && (!i || options->given & BIT(OPT_ALL)); i++) {
		target->ip = ips[i];
		targets_append(targets, target);
	}
	free(ips);
}

ATTRIBUTE(noreturn) static void refuse(const struct options *options, const char *word,
				       const char *what)
{
	if (!input_place)
		options_refuse_typo(options, word);
	misused("\"%s\" is not %s", word, what);
}

/* With both BY_IP and BY_GID, the word's spelling decides. */
void targets_add(struct targets *targets, const struct options *options, const char *word,
		 unsigned int by)
{
	struct target target = { .text = word, .by = by & ~(GUESS_BY_PREFIX | EACH_ONCE) };
	enum gid_form form;

	if (targets->count >= LIST_MAX)
		misused("there are over %u targets", LIST_MAX);
	/* A virtual function's GUID may be as small as a LID. */
	if (by & BY_GID && is_lid(word) && scan_gid(word, &target.gid) == GID_INVALID)
		misused("\"%s\" is neither an address nor a GUID; a LID needs the word \"lid\"",
			word);
	if (by & BY_IP && by & BY_GID)
		target.by = is_plainly_gid(word) || (by & GUESS_BY_PREFIX && has_gid_prefix(word)) ?
			    BY_GID : BY_IP;

	switch (target.by) {
	case BY_IP:
		add_ip(targets, options, &target);
		return;
	case BY_GID:
		form = scan_gid(word, &target.gid);
		if (form == GID_INVALID)
			refuse(options, word, "a GID");
		target.needs_prefix = form == GID_GUID_ONLY;
		break;
	case BY_MAC:
		if (!scan_mac(word, target.mac))
			refuse(options, word, "a MAC address");
		break;
	default:
		if (!is_lid(word))
			refuse(options, word, "a unicast LID, from 1 to 0xbfff");
		target.lid = parse_number("lid", word, 1, LID_MAX);
	}
	targets_append(targets, &target);
}

static enum list_kind list_kind(unsigned int by)
{
	if (by & BY_IP)
		return LIST_OF_HOSTS;
	if (by & BY_GID)
		return LIST_OF_GIDS;
	return by & BY_LID ? LIST_OF_LIDS : LIST_OF_MACS;
}

/* As LSF's LSB_MCPU_HOSTS is without quotes. One such pair is more likely to be a slip. */
static bool are_hosts_and_slots(const struct options *options)
{
	bool are = options->word_count >= 4 && !(options->word_count % 2);

	for (unsigned int i = 0; i < options->word_count; i++)
		are &= i % 2 ? made_of(options->words[i], DIGITS) : is_host_name(options->words[i]);
	return are;
}

/* The command's words, in which "-" is standard input, and then its file. */
static void read_list(struct list *list, const struct options *options)
{
	unsigned int step = list->kind == LIST_OF_HOSTS && are_hosts_and_slots(options) ? 2 : 1;

	for (unsigned int i = 0; i < options->word_count; i += step) {
		const char *word = options->words[i];
		uint64_t number;

		/* No host is named by a number, so it is the value of the word before it. */
		if (strchr(word, '=') ||
		    (i + 1 < options->word_count && scan_number(options->words[i + 1], &number)))
			options_refuse_typo(options, word);
		if (strcmp(word, "-"))
			list_add_argument(list, word);
		else
			list_add_file(list, word);
	}
	if (options->text[OPT_FILE])
		list_add_file(list, options->text[OPT_FILE]);
}

/* Two names or spellings may stand for one peer. */
static void keep_each_once(struct targets *targets)
{
	json_object *seen = must(json_object_new_object());
	size_t kept = 0;

	for (size_t i = 0; i < targets->count; i++) {
		const struct target *target = &targets->list[i];
		char ip[INET6_ADDRSTRLEN], gid[INET6_ADDRSTRLEN], *key;

		bytes_text(&target->ip.bytes, ip_size(&target->ip), ip);
		bytes_text(&target->gid, sizeof(target->gid), gid);
		key = format_text("%s %u %s %u", ip, target->ip.scope, gid, target->lid);
		if (target->failure || set_add(seen, key))
			targets->list[kept++] = *target;
		free(key);
	}
	targets->count = kept;
	json_object_put(seen);
}

struct targets targets_parse(const struct options *options, unsigned int by)
{
	struct list list = {
		.kind = list_kind(by),
		.suffix = by & BY_IP ? options->text[OPT_SUFFIX] : NULL,
		.seen = by & EACH_ONCE ? must(json_object_new_object()) : NULL,
	};
	struct targets targets = {};

	read_list(&list, options);
	for (size_t i = 0; i < list.count; i++) {
		place_enter(list.items[i].place);
		targets_add(&targets, options, list.items[i].text, by);
		progress_show("looking up names", i + 1, list.count);
	}
	place_enter((struct place){});
	if (by & EACH_ONCE)
		keep_each_once(&targets);
	json_object_put(list.seen);
	free(list.items);
	return targets;
}

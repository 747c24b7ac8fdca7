// SPDX-License-Identifier: GPL-2.0
/*
 * Ranges in brackets: node[01-04,07] of Slurm, node[1-9/2] of ClusterShell and Lustre, and
 * node[01:04], node[1:9:2] and rack[a:c] of Ansible. A word may have several.
 */

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "lists/ranges.h"
#include "output.h"
#include "words.h"

#define DIGITS_MAX	9
/* These bound the work for each peer. No host name is longer, and an IPv6 address has 8 parts. */
#define RANGES_MAX	8
#define PEER_TEXT_MAX	255

/* @width is the least number of digits, and 0 for letters. */
struct range {
	unsigned long first;
	unsigned long last;
	unsigned long step;
	int width;
};

/* A number or one letter. Moves @at past it, and returns its digits; 0 for a letter; or -1. */
static int scan_bound(const char **at, unsigned long *value)
{
	size_t digits = strspn(*at, DIGITS);

	if (digits > DIGITS_MAX || (!digits && !isalpha((unsigned char)**at)))
		return -1;
	*value = digits ? strtoul(*at, NULL, 10) : (unsigned long)tolower(**at);
	*at += digits ?: 1;
	return digits;
}

/* Reads the range at @at. Returns where it ends, which is at a comma or the closing bracket. */
static const char *range_read(struct range *range, const char *at, const char *pattern)
{
	int digits;
	bool good;

	*range = (struct range){ .step = 1 };
	at += *at == ' ';
	range->width = scan_bound(&at, &range->first);
	range->last = range->first;
	good = range->width >= 0;
	if (good && (*at == '-' || *at == ':')) {
		at++;
		digits = scan_bound(&at, &range->last);
		good = digits >= 0 && !digits == !range->width;
	}
	if (good && (*at == '/' || *at == ':')) {
		at++;
		good = scan_bound(&at, &range->step) > 0;
	}
	if (!good || !range->step || range->first > range->last || (*at != ',' && *at != ']'))
		misused("\"%.80s\" has no range such as [02-05,07], [02:05] or [2-8/2]", pattern);
	return at;
}

static void check_size(const struct list *list, const char *pattern)
{
	size_t room = LIST_MAX - (list->seen ? 0 : list->count), text = strlen(pattern);
	unsigned int ranges = 0;
	uint64_t peers = 1;

	for (const char *at = pattern; (at = strchr(at, '[')); ranges++) {
		const char *open = at;
		uint64_t choices = 0;
		struct range range;

		while (*at != ']') {
			at = range_read(&range, at + 1, pattern);
			choices += (range.last - range.first) / range.step + 1;
		}
		text -= at - open;
		peers *= choices > LIST_MAX ? LIST_MAX + 1 : choices;
		if (peers > room)
			misused("with \"%.80s\" there are over %u targets", pattern, LIST_MAX);
	}
	if (text > PEER_TEXT_MAX || ranges > RANGES_MAX)
		misused("\"%.80s...\" is too long for a peer, or has too many ranges", pattern);
}

/* Adds each peer that begins with @head and goes on as @rest says. */
static void expand(struct list *list, const char *head, const char *rest)
{
	const char *at = strchrnul(rest, '['), *close = strchr(at, ']');
	int plain = at - rest;
	struct range range;
	char *text;

	if (!*at) {
		text = format_text("%s%s", head, rest);
		list_add(list, text);
		free(text);
		return;
	}
	while (at != close) {
		at = range_read(&range, at + 1, rest);
		for (unsigned long value = range.first; value <= range.last; value += range.step) {
			if (range.width)
				text = format_text("%s%.*s%0*lu", head, plain, rest, range.width,
						   value);
			else
				text = format_text("%s%.*s%c", head, plain, rest, (int)value);
			expand(list, text, close + 1);
			free(text);
		}
	}
}

/* @pattern need have no range. One that is too large is refused before it is expanded. */
void list_add_range(struct list *list, const char *pattern)
{
	if (strchr(pattern, '['))
		check_size(list, pattern);
	expand(list, "", pattern);
}

// SPDX-License-Identifier: GPL-2.0
/* Peers as they were written. All are read before any is looked up, so that a refusal is quick. */

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "gid.h"
#include "lists/list.h"
#include "output.h"
#include "parse.h"
#include "words.h"

/* As many as the largest file could hold without ranges. */
#define MENTIONS_MAX (64 * LIST_MAX)

/* Complaints name @place from now on. */
void place_enter(struct place place)
{
	static char *text;

	free(text);
	text = place.file ? format_text("%s, line %zu", place.file, place.line) : NULL;
	input_place = text;
}

bool is_address(const char *word)
{
	char *bare = must(strndup(word, strcspn(word, "%")));
	struct in6_addr address;
	bool is = inet_pton(strchr(bare, ':') ? AF_INET6 : AF_INET, bare, &address) == 1;

	free(bare);
	return is;
}

bool is_host_name(const char *word)
{
	return !strpbrk(word, ":@") && !made_of(word, DIGITS ".") && !is_plainly_gid(word);
}

/* The suffix goes before the domain, unless the name has it already. To be freed. */
static char *with_suffix(const struct list *list, const char *peer)
{
	const char *suffix = list->suffix && is_host_name(peer) ? list->suffix : "";
	size_t length = strcspn(peer, "."), added = strlen(suffix);
	const char *there = peer + length - (*suffix == '.' || length < added ? 0 : added);

	if (!strncasecmp(there, suffix, added) && strchr(".", there[added]))
		suffix = "";
	return format_text("%.*s%s%s", (int)length, peer, suffix, peer + length);
}

/* Is it surely a peer, and no word of a title? A host name is looked up to tell. */
bool is_known_peer(const struct list *list, const char *word)
{
	struct ip *ips = NULL;
	uint8_t mac[ETH_ALEN];
	size_t count = 0;
	char *name;

	if (is_address(word) || is_plainly_gid(word) || strpbrk(word, "[@"))
		return true;
	if (list->kind != LIST_OF_HOSTS)
		return list->kind == LIST_OF_LIDS ? isdigit((unsigned char)*word) :
						    scan_mac(word, mac);
	if (!made_of(word, NAME_CHARACTERS) || !is_host_name(word))
		return false;
	name = with_suffix(list, word);
	parse_host(name, AF_UNSPEC, &ips, &count);
	free(ips);
	free(name);
	return count;
}

/* Returns false if @set had @text already, in any letter case. */
bool set_add(json_object *set, const char *text)
{
	char *key = must(strdup(text));
	bool is_new;

	for (char *at = key; *at; at++)
		*at = tolower((unsigned char)*at);
	is_new = !json_object_object_get_ex(set, key, NULL);
	if (is_new)
		json_object_object_add(set, key, NULL);
	free(key);
	return is_new;
}

void list_add(struct list *list, const char *peer)
{
	char *text = with_suffix(list, peer);

	if (++list->mentions > MENTIONS_MAX)
		misused("peers are named over %u times", MENTIONS_MAX);
	if (list->seen && !set_add(list->seen, text)) {
		free(text);
		return;
	}
	if (list->count == LIST_MAX)
		misused("there are over %u targets", LIST_MAX);
	list->items = grown(list->items, list->count, sizeof(*list->items));
	list->items[list->count++] = (struct listed){ text, list->place };
}

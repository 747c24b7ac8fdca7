// SPDX-License-Identifier: GPL-2.0
/*
 * One line of a list, or one argument. It names peers, and may say more about each:
 *
 * PBS          node02/0*8+node03/0        (node02:ncpus=8)+(node03:ncpus=8)     node02 np=8 fast
 * LSF          node02 8 node03 8          8*node02:8*node03
 * Grid Engine  node02 8 all.q@node02 UNDEFINED
 * MPI          user@node02 slots=8        node02:8:mlx5_0        rank 0=node02 slot=1
 * Slurm        NodeName=node[02-03]       SLURM_JOB_NODELIST=node[02-03]
 * Ansible      node02 ansible_host=192.0.2.2
 * /etc/hosts   192.0.2.2 node02 node02.example.org
 * Lustre       192.0.2.2@o2ib:192.0.2.3@o2ib:/scratch
 * NVMe         --transport=rdma --traddr=192.0.2.2
 */

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "gid.h"
#include "lists/ranges.h"
#include "lists/record.h"
#include "output.h"
#include "words.h"

#define SPACES		" \t\f\v\r\n"
#define SEPARATORS	SPACES ",;\"'"
#define SLOTS_DIGITS	5
#define MATCHED_MAX	256

static bool matches(const char *pattern, const char *text)
{
	/* Patterns with choices take time and stack by the text's length. */
	return strnlen(text, MATCHED_MAX) < MATCHED_MAX &&
	       !fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD);
}

ATTRIBUTE(noreturn) static void refuse(const char *word)
{
	misused("\"%.80s\" is not understood; %s", word,
		"a list has names, addresses or GIDs, as in node02, node[02-05], node02:8, node02 8, node02 slots=8 or 192.0.2.2 node02");
}

/* As strcspn(), but it passes over what is in brackets. */
static size_t span(const char *text, const char *ends)
{
	const char *at = text;

	while (*at && !strchr(ends, *at))
		at = *at == '[' ? strchrnul(at, ']') : at + 1;
	return at - text;
}

/* As strsep(), likewise. */
static char *cut(char **text, const char *ends)
{
	char *head = *text, *end = head ? head + span(head, ends) : NULL;

	*text = end && *end ? end + 1 : NULL;
	if (end)
		*end = '\0';
	return head;
}

/* Open MPI allows "slots = 8". */
static void close_up_settings(char *line)
{
	char *to = line;

	for (const char *at = line; *at; at++) {
		while (*at == '=' && to > line && strchr(SPACES, to[-1]))
			to--;
		*to++ = *at;
		if (*at == '=')
			at += strspn(at + 1, SPACES);
	}
	*to = '\0';
}

/* A setting's value may be quoted. Unless it is a number, it may have commas. */
static size_t word_length(const char *word)
{
	size_t length = span(word, SEPARATORS "=");
	const char *value = word + length + 1;

	if (word[length] != '=')
		return length;
	if (*value == '"' || *value == '\'')
		return strchrnul(value + 1, *value) - word;
	length = span(value, SEPARATORS);
	return value - word + (strspn(value, DIGITS) == length ? length : span(value, SPACES "\""));
}

/* The caller frees the list. */
struct words words_split(char *line)
{
	struct words words = {};

	close_up_settings(line);
	for (line += strspn(line, SEPARATORS); *line; line += strspn(line, SEPARATORS)) {
		words.list = grown(words.list, words.count, sizeof(*words.list));
		words.list[words.count++] = line;
		line += word_length(line);
		if (*line)
			*line++ = '\0';
	}
	return words;
}

static bool is_slots(const char *word)
{
	return made_of(word, DIGITS) && strlen(word) <= SLOTS_DIGITS;
}

static bool is_nid(const char *word)
{
	return matches("*@@(o2ib|tcp|gni|kfi|lo)*([0-9])", word);
}

/* Takes off LSF's count, a user or a queue, and PBS's processors. */
static void add_host(struct list *list, char *host)
{
	size_t digits = strspn(host, DIGITS);
	char *slash;

	if (digits && host[digits] == '*')
		host += digits + 1;
	if (strchr(host, '@') && !is_nid(host))
		host = strchr(host, '@') + 1;
	slash = host + span(host, "/");
	if (matches("/+([0-9*-])", slash) && strspn(host, DIGITS ".") < (size_t)(slash - host))
		*slash = '\0';

	/* What is wrong with an argument is said when it is looked up. */
	if (list->place.file && (!made_of(host, NAME_CHARACTERS "@[],:/ ") || is_slots(host) ||
				 *host == '-' || host[span(host, "/")]))
		refuse(host);
	list_add_range(list, host);
}

/* Colons part a host from its slots, settings and adapter, and LSF's or Lustre's hosts. */
static void add_fields(struct list *list, char *fields)
{
	char *whole = must(strdup(fields)), *field;
	bool has_slots = false;

	add_host(list, cut(&fields, ":"));
	while ((field = cut(&fields, ":"))) {
		if (is_nid(field) || matches("+([0-9])\\**", field))
			add_host(list, field);
		else if (is_slots(field) && !has_slots)
			has_slots = true;
		else if (!matches("@(*=*|/*|mlx*|mthca*|qib*|hfi*|ibp*)", field))
			refuse(whole);
	}
	free(whole);
}

static void add_word(struct list *list, char *word)
{
	char *part;

	if (list->kind == LIST_OF_HOSTS && matches("\\[*::*\\]?(:+([0-9]))", word)) {
		*strrchr(word, ']') = '\0';
		word++;
	}
	if (list->kind != LIST_OF_HOSTS || strstr(word, "::") || is_address(word) ||
	    is_plainly_gid(word)) {
		list_add_range(list, word);
		return;
	}
	while ((part = cut(&word, "+"))) {
		if (matches("(*)", part)) {
			part[strlen(part) - 1] = '\0';
			part++;
		}
		add_fields(list, part);
	}
}

/* Each of @text's words is a peer. */
static void add_words(struct list *list, char *text)
{
	struct words words = words_split(text);

	for (size_t i = 0; i < words.count; i++)
		add_word(list, words.list[i]);
	free(words.list);
}

/* The value of the first setting whose name fits @pattern, or NULL. */
static char *setting(const struct words *words, const char *pattern)
{
	for (size_t i = 0; i < words->count; i++) {
		char *sign = strchr(words->list[i], '=');
		bool fits;

		if (!sign)
			continue;
		*sign = '\0';
		fits = matches(pattern, words->list[i]);
		*sign = '=';
		if (fits)
			return sign + 1;
	}
	return NULL;
}

/* Every system's /etc/hosts has some of these, and none is a peer. */
static bool is_special_address(const char *word)
{
	return matches("@(127.*|0.0.0.0|2@(2[4-9]|3[0-9]|55).*)", word) ||
	       matches("@(::|::1|fe00::?(0)|ff??:*|*%lo*([0-9]))", word);
}

static bool is_alias(const char *word)
{
	return *word && is_host_name(word) && !strpbrk(word, "=[");
}

/* For a line about one host or one range, whose peer is not just its words: that. Else NULL. */
static char *peer_of_record(const struct list *list, const struct words *words)
{
	char *address = setting(words, "@(ansible_host|ansible_ssh_host|ifhn|nodeaddr)");

	/* With a suffix, the list is known to give management addresses. */
	if (address && !list->suffix)
		return address;
	for (size_t i = 0; list->suffix && words->count == 2 && i < 2; i++)
		if (is_alias(words->list[i]) && is_address(words->list[!i]) &&
		    !is_special_address(words->list[!i]))
			return words->list[i];
	for (size_t i = 0; **words->list == '-' && i + 1 < words->count; i++)
		if (is_one_of(words->list[i], "-a --traddr "))
			return words->list[i + 1];
	if (is_word(*words->list, "rank"))
		return setting(words, "+([0-9])");
	return setting(words, "@(?(--)traddr|nodename|*nodelist)");
}

/* In /etc/hosts, the names after an address are that address again. */
static void add_addresses(struct list *list, const struct words *words)
{
	for (size_t i = 0; i < words->count; i++) {
		char *word = words->list[i], *next = i + 1 < words->count ? words->list[i + 1] : "";
		bool is_named = is_alias(next);

		if (is_alias(word) || strchr(word, '=') ||
		    (is_named && is_special_address(word)) ||
		    (is_slots(word) && !is_slots(words->list[i - 1])))
			continue;
		if (is_named && list->suffix)
			list_add_range(list, next);
		else
			add_word(list, word);
	}
}

static void add_hosts(struct list *list, const struct words *words, bool one_host)
{
	bool may_be_slots = false;

	one_host |= words->count > 2 && is_slots(words->list[1]) && strchr(words->list[2], '@') &&
		    !is_nid(words->list[2]);
	for (size_t i = 0; i < (one_host ? 1 : words->count); i++) {
		char *word = words->list[i];
		bool is_setting = word[strcspn(word, ":=")] == '=';

		/* In Torque, the node's properties follow. */
		if (i && matches("np=*", word))
			break;
		if (is_setting && !i)
			refuse(word);
		if (may_be_slots && is_slots(word)) {
			may_be_slots = false;
		} else if (!is_setting) {
			add_word(list, word);
			may_be_slots = list->kind == LIST_OF_HOSTS;
		}
	}
}

/* With @one_host, all after the first word is about that host. */
void list_add_line(struct list *list, char *line, bool one_host)
{
	bool has_commas = strpbrk(line, ",;");
	struct words words = words_split(line);
	char *peer = words.count ? peer_of_record(list, &words) : NULL;

	if (peer && !peer[strspn(peer, SEPARATORS)])
		refuse(*words.list);
	if (peer)
		add_words(list, peer);
	else if (words.count && list->kind == LIST_OF_HOSTS && !has_commas &&
		 is_address(*words.list))
		add_addresses(list, &words);
	else if (words.count)
		add_hosts(list, &words, one_host);
	free(words.list);
}

/* A scheduler's variable may hold a whole list, on one line or on many. */
void list_add_argument(struct list *list, const char *argument)
{
	char *copy = must(strdup(argument)), *rest = copy, *line;
	size_t before = list->mentions;

	if (!strpbrk(copy, SPACES ",;="))
		add_word(list, copy);
	else
		while ((line = strsep(&rest, "\n")))
			list_add_line(list, line, false);
	if (list->mentions == before)
		refuse(argument);
	free(copy);
}

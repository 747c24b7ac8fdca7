// SPDX-License-Identifier: GPL-2.0
/* A spreadsheet's export, or a table such as sinfo prints. Its header says where the peers are. */

#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "lists/record.h"
#include "lists/sheet.h"
#include "output.h"
#include "words.h"

#define BLANKS " \t"

/* What the words of a column's title say. */
enum trait { NAME, ADDRESS, FAMILY, INFINIBAND, OTHER_NETWORK, GID, LID, MAC, FILLER, UNKNOWN };

static const char * const trait_words[UNKNOWN] = {
	[NAME] = "name host hostname node nodename nodelist server machine fqdn peer target ",
	[ADDRESS] = "ip addr address ipaddr ipaddress ",
	[FAMILY] = "ipv4 ipv6 ",
	[INFINIBAND] = "ib ipoib infiniband rdma nid ",
	[OTHER_NETWORK] = "bmc ipmi ilo idrac mgmt management admin eth ethernet gateway ",
	[GID] = "gid guid portguid dgid ",
	[LID] = "lid dlid ",
	[MAC] = "mac ",
	[FILLER] = "port list ",
};

enum rank {
	NO_PEER, BY_ITS_GID, BY_SOME_ADDRESS, BY_ITS_NAME, BY_ITS_ADDRESS, ON_INFINIBAND, AS_ASKED
};

static enum trait trait_of(char *word)
{
	enum trait trait = 0;

	if (!strncasecmp(word, "ib", 2) && made_of(word + 2, DIGITS))
		return INFINIBAND;
	if (!strncasecmp(word, "eth", 3) && made_of(word + 3, DIGITS))
		return OTHER_NETWORK;
	while (trait < UNKNOWN && !is_one_of(word, trait_words[trait]))
		trait++;
	return trait;
}

static unsigned int traits_of(const char *title)
{
	char *copy = must(strdup(title)), *rest = copy, *word;
	unsigned int traits = 0;

	while ((word = strsep(&rest, BLANKS "_-.()/:")))
		traits |= *word ? BIT(trait_of(word)) : 0;
	free(copy);
	return traits;
}

static enum rank rank_of(const struct list *list, unsigned int traits)
{
	static const enum trait wanted[] = {
		[LIST_OF_GIDS] = GID, [LIST_OF_LIDS] = LID, [LIST_OF_MACS] = MAC,
	};
	bool address = traits & (BIT(ADDRESS) | BIT(FAMILY));

	if (list->kind != LIST_OF_HOSTS)
		return traits & BIT(wanted[list->kind]) ? AS_ASKED : NO_PEER;
	if (traits & (BIT(OTHER_NETWORK) | BIT(LID) | BIT(MAC)) ||
	    (traits & BIT(UNKNOWN) && !address))
		return NO_PEER;
	if (traits & BIT(GID))
		return BY_ITS_GID;
	/* "IB port" is a number. */
	if (traits & BIT(INFINIBAND) && (address || !(traits & BIT(FILLER))))
		return ON_INFINIBAND;
	/* "PDU IP" is not the host's. */
	if (address)
		return traits & BIT(UNKNOWN) ? BY_SOME_ADDRESS : BY_ITS_ADDRESS;
	if (traits & BIT(NAME))
		return list->suffix ? AS_ASKED : BY_ITS_NAME;
	return NO_PEER;
}

/* As strsep(), for a cell that may be quoted. It has no quotes or blanks round it. */
static char *next_cell(char **line, char delimiter)
{
	const char *ends = delimiter == ' ' ? BLANKS : (char []){ delimiter, '\0' };
	char *at = *line, *cell, *to;
	bool quoted = false, is_quoted;

	if (!at)
		return NULL;
	at += strspn(at, delimiter == '\t' ? " " : BLANKS);
	if (!*at && delimiter == ' ')
		return NULL;
	is_quoted = *at == '"';
	for (cell = at, to = at; *at && (quoted || !strchr(ends, *at)); at++) {
		if (*at == '"' && is_quoted)
			quoted = !quoted;
		else
			*to++ = *at;
	}
	*line = *at ? at + 1 : NULL;
	while (to > cell && strchr(BLANKS, to[-1]))
		to--;
	*to = '\0';
	return cell;
}

static size_t count_cells(const char *line, char delimiter)
{
	char *copy = must(strdup(line)), *rest = copy;
	size_t count = 0;

	while (next_cell(&rest, delimiter))
		count++;
	free(copy);
	return count;
}

static char delimiter_of(const char *line)
{
	const char *candidate = "\t;,|";

	while (*candidate && count_cells(line, *candidate) < 2)
		candidate++;
	return *candidate ?: ' ';
}

/* Of several columns of names, the first is taken. Those of two rails or families all are. */
static void rank_column(struct sheet *sheet, const struct list *list, const char *title)
{
	unsigned int traits = traits_of(title);
	enum rank rank = rank_of(list, traits);
	bool has_equal = memchr(sheet->ranks, rank, sheet->count);

	if (has_equal && (rank == BY_ITS_NAME || (rank == AS_ASKED && list->suffix)))
		rank = NO_PEER;
	sheet->ranks[sheet->count++] = rank;
	if (rank > sheet->best) {
		sheet->best = rank;
		sheet->is_ambiguous = false;
		sheet->titles[0] = title;
	} else if (rank == sheet->best && (rank == BY_ITS_ADDRESS || rank == BY_SOME_ADDRESS) &&
		   !(traits & BIT(FAMILY))) {
		sheet->is_ambiguous = true;
		sheet->titles[1] = title;
	}
}

/* Returns false if @line is no header. The caller has seen that it names no peer. */
bool sheet_read_header(struct sheet *sheet, const struct list *list, const char *line,
		       const char *next_line)
{
	struct sheet read = { .delimiter = delimiter_of(line) };
	char *copy = must(strdup(line)), *rest = copy, *title;

	/* Blanks part the titles only if the next row has as many words. */
	if (read.delimiter == ' ' && count_cells(line, ' ') != count_cells(next_line, ' '))
		read.delimiter = '\t';
	while (read.count < SHEET_COLUMNS_MAX && (title = next_cell(&rest, read.delimiter)))
		rank_column(&read, list, title);
	if (!read.best) {
		free(copy);
		return false;
	}
	read.cells = copy;
	read.header = must(strdup(line));
	*sheet = read;
	return true;
}

void sheet_add_row(const struct sheet *sheet, struct list *list, char *line)
{
	char *cells[SHEET_COLUMNS_MAX], *cell;
	unsigned char best = NO_PEER;
	bool filled = false;
	size_t count = 0;

	if (is_word(line, sheet->header))
		return;
	for (; (cell = next_cell(&line, sheet->delimiter)); count++) {
		if (!count && is_one_of(cell, "total total: sum "))
			return;
		filled |= *cell;
		if (count >= sheet->count)
			continue;
		cells[count] = is_one_of(cell, "- n/a ") ? "" : cell;
		if (*cells[count] && sheet->ranks[count] > best)
			best = sheet->ranks[count];
	}
	if (!filled)
		return;
	if (sheet->delimiter == ' ' && count != sheet->count)
		misused("it has %zu words, but the header has %zu", count, sheet->count);
	if (!best)
		misused("it has no peer where the header says that one is");
	for (size_t i = 0; i < count && i < sheet->count; i++)
		if (sheet->ranks[i] == best && *cells[i])
			list_add_argument(list, cells[i]);
}

// SPDX-License-Identifier: GPL-2.0
/* A file of peers: its encoding and lines, its title or header, and Ansible's sections. */

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "lists/file.h"
#include "lists/record.h"
#include "lists/sheet.h"
#include "output.h"
#include "words.h"

#define FILE_MAX_MIB	16
#define FILE_MAX	(FILE_MAX_MIB << 20)
#define BLANKS		" \t\f\v"
/* How many lines of titles may stand above a header. */
#define TITLES_MAX	10
#define PLURALS		"hosts nodes peers "
#define UTF8_MARK	"\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\xc2\xa0"

/* As Windows saves "Unicode". Frees @text. */
static char *from_utf16(const char *name, char *text, size_t *size)
{
	size_t room = 2 * *size;
	char *result = must(calloc(room + 1, 1)), *in = text, *out = result;
	iconv_t converter = iconv_open("UTF-8", *text == '\xff' ? "UCS-2LE" : "UCS-2BE");

	if (converter == (iconv_t)-1 || iconv(converter, &in, size, &out, &room) == (size_t)-1)
		misused("%s: cannot read it as UTF-16: %s", name, strerror(errno));
	iconv_close(converter);
	free(text);
	*size = out - result;
	return result;
}

/* Only the pages that it fills are ever touched. */
static char *read_text(const char *name, FILE *file)
{
	char *text = must(malloc(FILE_MAX + 2));
	size_t size = file ? fread(text, 1, FILE_MAX + 1, file) : 0;

	if (!file || ferror(file))
		die(errno, "system", "%s: %s", name, strerror(errno));
	if (size > FILE_MAX)
		misused("%s: it is over %u MiB", name, FILE_MAX_MIB);
	text[size] = '\0';
	if (!strncmp(text, "\xff\xfe", 2) || !strncmp(text, "\xfe\xff", 2))
		text = from_utf16(name, text, &size);
	if (strlen(text) < size)
		misused("%s: it is not text", name);
	return text;
}

static void blank_out(char *line, const char *unseen)
{
	while ((line = strstr(line, unseen)))
		memset(line, ' ', strlen(unseen));
}

/* The rest of a text, and the number of the line that was read last. */
struct cursor {
	const char *text;
	size_t number;
};

/* NULL at the end; else to be freed. In a @sheet, a quoted cell may have several lines. */
static char *next_line(struct cursor *cursor, bool sheet)
{
	const char *start = cursor->text, *at = start;
	bool quoted = false, may_open = true;
	char *line;

	if (!*start)
		return NULL;
	for (; *at; at++) {
		bool ends = *at == '\n' || (*at == '\r' && at[1] != '\n');

		/* A quote in mid-cell means inches. Two in a quoted cell close and reopen it. */
		if (sheet && *at == '"' && (quoted || may_open))
			quoted = !quoted;
		else if (*at != ' ')
			may_open = quoted || strchr(",;\t|", *at);
		if (ends && !quoted)
			break;
		cursor->number += ends;
	}
	if (quoted)
		misused("a quote that opens after this line is never closed");
	line = must(strndup(start, at - start - (at > start && at[-1] == '\r')));
	cursor->text = at + !!*at;
	cursor->number++;
	blank_out(line, UTF8_MARK);
	blank_out(line, NO_BREAK_SPACE);
	return line;
}

/* A column of row numbers may have the title "#". */
static bool is_comment(const char *line)
{
	line += strspn(line, BLANKS "\"");
	return *line == '#' && (!line[1] || !strchr(",;\t\"", line[1]));
}

/* Likewise, past empty rows and comments. */
static char *next_row(struct cursor *cursor, bool sheet)
{
	char *line;

	while ((line = next_line(cursor, sheet)) &&
	       (!line[strspn(line, BLANKS ",;\"|")] || is_comment(line)))
		free(line);
	return line;
}

/* Unlike a range or an IPv6 address in brackets, a section's name is a word. */
static const char *section_of(const char *line)
{
	const char *name = line + strspn(line, BLANKS), *end;

	if (*name++ != '[' || !strspn(name, LETTERS "_") || strstr(name, "::"))
		return NULL;
	end = name + strspn(name, NAME_CHARACTERS ":");
	return *end == ']' && strchr("#;", end[1 + strspn(end + 1, BLANKS)]) ? name : NULL;
}

static bool has_sections(struct cursor cursor)
{
	bool has = false;
	char *line;

	while (!has && (line = next_line(&cursor, false))) {
		has = section_of(line);
		free(line);
	}
	return has;
}

/* The number of words in @line if it may be a title or a header: prose with no peer. Else 0. */
static size_t title_words(const struct list *list, const char *line)
{
	char *copy = must(strdup(line));
	bool prose = !strncasecmp(line + strspn(line, BLANKS), "sep=", 4);
	bool good = prose || (!strchr(line, '=') && *line != '-');
	struct words words;

	blank_out(copy, "|");
	words = words_split(copy);
	for (size_t i = 0; i < words.count; i++)
		prose |= !strpbrk(words.list[i], DIGITS) ||
			 is_one_of(words.list[i], "ib0 ipv4 ipv6 ");
	for (size_t i = 0; good && prose && i < words.count && i < SHEET_COLUMNS_MAX; i++) {
		char *word = words.list[i];

		good = !is_known_peer(list, word) &&
		       !(strchr(word, ':') && is_known_peer(list, strsep(&word, ":")));
	}
	free(words.list);
	free(copy);
	return good && prose ? words.count : 0;
}

/*
 * Moves @cursor past a header and the titles above it, and fills in @sheet. Without a header, only
 * a first line of several words is a title, and that is said, since they could be unknown hosts.
 */
static void skip_titles(struct list *list, struct cursor *cursor, struct sheet *sheet)
{
	struct cursor at = *cursor, after_title = {};
	char *line = next_row(&at, false);

	for (int i = 0; line && i <= TITLES_MAX; i++) {
		struct cursor after = at;
		char *next = next_row(&at, false);
		size_t words = title_words(list, line);

		if (words && sheet_read_header(sheet, list, line, next ?: line))
			*cursor = after;
		else if (!i && next && (words > 1 || (words && is_one_of(line, PLURALS))))
			after_title = after;
		free(line);
		line = next;
		if (!words || sheet->count > 1)
			break;
	}
	free(line);
	if (!sheet->count && after_title.text) {
		*cursor = after_title;
		complain("%s, line %zu: no host is known here, so it is taken for a title",
			 list->place.file, cursor->number);
	}
}

static void enter_line(struct list *list, const struct cursor *cursor)
{
	list->place.line = cursor->number;
	place_enter(list->place);
}

static void read_sheet(struct list *list, struct cursor *cursor, const struct sheet *sheet)
{
	enter_line(list, cursor);
	if (sheet->is_ambiguous)
		misused("the columns \"%s\" and \"%s\" may each have the peers; %s",
			sheet->titles[0], sheet->titles[1], "add \"IB\" to the right one's title");
	for (char *line; (line = next_row(cursor, true)); free(line)) {
		enter_line(list, cursor);
		sheet_add_row(sheet, list, line);
	}
}

/* In an inventory, the sections [GROUP:children] and [GROUP:vars] name no host. */
static void read_lines(struct list *list, struct cursor *cursor, bool inventory)
{
	bool has_hosts = true;

	for (char *line; (line = next_row(cursor, false)); free(line)) {
		const char *section = section_of(line);

		enter_line(list, cursor);
		line[strcspn(line, "#")] = '\0';
		if (section)
			has_hosts = section[strcspn(section, ":]")] == ']';
		else if (has_hosts && !(inventory && line[strspn(line, BLANKS)] == ';'))
			list_add_line(list, line, inventory);
	}
}

/* The path "-" is standard input. */
void list_add_file(struct list *list, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;
	const char *name = file == stdin ? "standard input" : path;
	char *text = read_text(name, file);
	struct cursor cursor = { text, 0 };
	bool inventory = has_sections(cursor);
	size_t before = list->mentions;
	struct sheet sheet = {};

	list->place.file = name;
	if (!inventory)
		skip_titles(list, &cursor, &sheet);
	if (sheet.count > 1)
		read_sheet(list, &cursor, &sheet);
	else
		read_lines(list, &cursor, inventory);
	list->place = (struct place){};
	place_enter(list->place);

	if (list->mentions == before)
		misused("%s: it names no peer", name);
	if (file != stdin)
		fclose(file);
	free(sheet.cells);
	free(sheet.header);
	free(text);
}

// SPDX-License-Identifier: GPL-2.0
/* Lists of peers as people keep them: plain, MPI's and PBS's host files, and /etc/hosts. */

#include <arpa/inet.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "gid.h"
#include "output.h"
#include "target_file.h"
#include "words.h"

#define FILE_MAX_MIB	16
#define FILE_MAX	(FILE_MAX_MIB << 20)
#define SEPARATORS	" \t\f\v,;\"'"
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

static bool is_address(const char *word)
{
	struct in6_addr address;

	return inet_pton(strchr(word, ':') ? AF_INET6 : AF_INET, word, &address) == 1;
}

static bool is_name(const char *word)
{
	return !strpbrk(word, ":@") && !made_of(word, DIGITS ".") && !is_plainly_gid(word);
}

/* MPICH writes HOST:SLOTS. */
static void cut_slots(char *word)
{
	char *colon = strchr(word, ':');

	if (colon && made_of(colon + 1, DIGITS) && !is_plainly_gid(word))
		*colon = '\0';
}

static size_t read_words(char *line, void (*each)(const char *word, void *context), void *context)
{
	/* In /etc/hosts, the names after an address are that address again. */
	bool may_have_names = !strpbrk(line, ",;"), has_names = false;
	size_t count = 0;
	char *word;

	blank_out(line, UTF8_MARK);
	blank_out(line, NO_BREAK_SPACE);
	while ((word = strsep(&line, SEPARATORS))) {
		if (!*word || (count && strchr(word, '=')) || (has_names && is_name(word)))
			continue;
		if (!count++)
			has_names = may_have_names && is_address(word);
		cut_slots(word);
		each(word, context);
	}
	return count;
}

void target_file_read(const char *path, void (*each)(const char *word, void *context),
		      void *context)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;
	const char *name = file == stdin ? "standard input" : path;
	char *text = read_text(name, file);
	size_t count = 0;

	for (size_t number = 1; *text; number++) {
		char *line = text, *place = format_text("%s, line %zu", name, number);
		size_t length = strcspn(line, "\r\n");

		text += length + (line[length] ? 1 + !strncmp(line + length, "\r\n", 2) : 0);
		line[strcspn(line, "#\r\n")] = '\0';
		input_place = place;
		count += read_words(line, each, context);
		input_place = NULL;
		free(place);
	}
	if (!count)
		misused("%s: it names no peer", name);
	if (file != stdin)
		fclose(file);
}

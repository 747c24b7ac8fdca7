// SPDX-License-Identifier: GPL-2.0
/* Text that is fit for the terminal: lines, JSON and complaints. */

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "output.h"
#include "terminal.h"

#define OUT_OF_MEMORY \
	"[{\"error\":\"ENOMEM\",\"stage\":\"request\"," \
	"\"reason\":\"no-memory\",\"message\":\"out of memory\"}]"

bool json_output;

static struct {
	enum { UNOPENED, EMPTY, FILLED, CLOSED } state;
	enum json_layout layout;
} array;

void *must(void *allocated)
{
	if (!allocated) {
		fputs("ibat: out of memory\n", stderr);
		if (json_output && array.state == UNOPENED)
			puts(OUT_OF_MEMORY);
		exit(EXIT_FAILURE);
	}
	return allocated;
}

/* @array, which has only ever been grown here, with room for one more than its @count items. */
void *grown(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : must(reallocarray(array, count ? 2 * count : 1, size));
}

/* The bytes in a well-formed UTF-8 character that is not DEL or a C1 control; else 0. */
static size_t character_size(const char *text)
{
	wchar_t code;
	ssize_t size;

	if (isascii(*text))
		return !iscntrl(*text);
	size = mbrtowc(&code, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){});
	/* glibc also decodes numbers beyond U+10FFFF, which JSON parsers refuse. */
	return size > 1 && code >= 0xa0 && code <= 0x10ffff ? size : 0;
}

/* A copy with '?' for controls and malformed bytes. JSON escapes C0 controls, so may keep them. */
char *printable(const char *text, bool keep_c0)
{
	char *copy = must(strdup(text));

	for (char *at = copy; *at;) {
		size_t size = (unsigned char)*at < ' ' ? keep_c0 : character_size(at);

		if (size)
			at += size;
		else
			*at++ = '?';
	}
	return copy;
}

/* To be freed. */
char *vformat(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

/* Likewise. */
char *format_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	return text;
}

/* @text is allocated, or NULL. */
void append_text(char **text, const char *format, ...)
{
	char *head = *text, *tail;
	va_list args;

	va_start(args, format);
	tail = vformat(format, args);
	va_end(args);
	*text = format_text("%s%s", head ?: "", tail);
	free(head);
	free(tail);
}

/* As a person would say it, in the largest unit that gives at least 2. To be freed. */
char *duration_text(uint64_t ms)
{
	static const struct {
		const char *name;
		uint64_t ms;
	} units[] = {
		{ "d", 24 * 3600 * 1000 }, { "h", 3600 * 1000 }, { "min", 60 * 1000 },
		{ "s", 1000 }, { "ms", 1 },
	};
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && ms < 2 * units[i].ms)
		i++;
	return format_text("%ju %s", (uintmax_t)(ms / units[i].ms), units[i].name);
}

static void vprint_line(FILE *out, const char *prefix, const char *format, va_list args)
{
	char *text = vformat(format, args), *clean = printable(text, false);

	progress_clear();
	fprintf(out, "%s%s\n", prefix, clean);
	free(clean);
	free(text);
}

void print_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vprint_line(stdout, "", format, args);
	va_end(args);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vprint_line(stderr, "ibat: ", format, args);
	va_end(args);
}

void json_begin(enum json_layout layout)
{
	if (array.state != UNOPENED)
		return;
	array.state = EMPTY;
	array.layout = layout;
	if (layout != JSON_LINES)
		fputs(layout == JSON_ONE_LINE ? "[" : "[\n", stdout);
}

/* The comma leads, so that a line is whole as soon as its item is known. */
void json_item(json_object *item)
{
	int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	json_begin(JSON_ONE_LINE);
	printf("%s%s%s", array.state == FILLED && array.layout != JSON_LINES ? "," : "",
	       json_object_to_json_string_ext(item, flags),
	       array.layout == JSON_ONE_LINE ? "" : "\n");
	array.state = FILLED;
}

void json_end(void)
{
	json_begin(JSON_ONE_LINE);
	if (array.layout != JSON_LINES)
		puts("]");
	array.state = CLOSED;
}

bool json_ended(void)
{
	return array.state == CLOSED;
}

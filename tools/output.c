// SPDX-License-Identifier: GPL-2.0
/* Everything that reaches the terminal: JSON, tables and complaints. */

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "ibat.h"

#define COLUMNS_MAX	24
#define GAP		2

bool json_output;

void *must(void *allocated)
{
	if (!allocated) {
		fputs("ibat: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocated;
}

/* The bytes in a well-formed UTF-8 character that is not DEL or a C1 control; else 0. */
static size_t character_size(const unsigned char *text)
{
	static const unsigned int least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t size = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	unsigned int code = *text & (0x7f >> size);

	if (*text < 0xc0 || *text > 0xf4)
		return *text < 0x7f;
	for (size_t i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return size;
}

/* A copy with '?' for controls and malformed bytes. JSON escapes C0 controls, so may keep them. */
char *printable(const char *text, bool keep_c0)
{
	char *copy = must(strdup(text));

	for (unsigned char *at = (unsigned char *)copy; *at;) {
		size_t size = *at < ' ' ? keep_c0 : character_size(at);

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

static void vprint_line(FILE *out, const char *prefix, const char *format, va_list args)
{
	char *text = vformat(format, args), *clean = printable(text, false);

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

const char *json_text(json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN |
						     JSON_C_TO_STRING_NOSLASHESCAPE);
}

/* The heading if @record is NULL. To be freed. */
static char *cell(json_object *record, const char *key)
{
	json_object *value = json_object_object_get(record, key);
	char hex[sizeof("0x01234567")], *text;

	if (!record) {
		text = must(strdup(key));
		for (char *at = text; *at; at++)
			*at = toupper(*at);
		return text;
	}
	if (!value)
		return must(strdup("-"));
	if (json_object_is_type(value, json_type_boolean))
		return must(strdup(json_object_get_boolean(value) ? "yes" : "no"));
	if (strcmp(key, "pkey") && strcmp(key, "qpn"))
		return printable(json_object_get_string(value), false);
	sprintf(hex, "0x%04x", json_object_get_int(value));
	return must(strdup(hex));
}

static size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

struct column {
	const char *key;
	size_t width;
};

/* Returns false if no record has the key. */
static bool measure(struct column *column, json_object *records)
{
	bool used = false;

	column->width = strlen(column->key);
	for (size_t i = 0; i < json_object_array_length(records); i++) {
		json_object *record = json_object_array_get_idx(records, i);
		char *text = cell(record, column->key);

		used |= json_object_object_get_ex(record, column->key, NULL);
		if (text_width(text) > column->width)
			column->width = text_width(text);
		free(text);
	}
	return used;
}

static void print_row(json_object *record, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *text = cell(record, columns[i].key);

		if (i + 1 < count)
			printf("%s%*s", text, (int)(columns[i].width + GAP - text_width(text)), "");
		else
			puts(text);
		free(text);
	}
}

/* @keys are separated by spaces. Empty columns are left out. */
static void print_table(json_object *records, const char *keys)
{
	char *list = must(strdup(keys)), *rest = list;
	struct column columns[COLUMNS_MAX];
	size_t count = 0;

	while (rest && count < COLUMNS_MAX) {
		columns[count].key = strsep(&rest, " ");
		count += measure(&columns[count], records);
	}
	print_row(NULL, columns, count);
	for (size_t i = 0; i < json_object_array_length(records); i++)
		print_row(json_object_array_get_idx(records, i), columns, count);
	free(list);
}

/* Frees @records. */
void print_records(json_object *records, const char *keys)
{
	if (json_output)
		puts(json_text(records));
	else
		print_table(records, keys);
	json_object_put(records);
}

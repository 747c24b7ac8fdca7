// SPDX-License-Identifier: GPL-2.0
/* Text that is fit for the terminal: lines, JSON and complaints. */

#include <stdio.h>
#include <string.h>

#include "ibat.h"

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

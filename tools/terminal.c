// SPDX-License-Identifier: GPL-2.0
/* What only a reader at a terminal gets: lines that fit it, and progress. */

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "clock.h"
#include "terminal.h"

/* For one that does not know its size, as on a serial line. */
#define USUAL_WIDTH 80

static int progress_width;

/* 0 if standard output is no terminal. */
size_t terminal_width(void)
{
	static int width = -1;
	struct winsize size;

	if (width < 0)
		width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col ?: USUAL_WIDTH;
	return width;
}

static size_t width_of(const char *text, size_t length)
{
	size_t width = 0;

	while (length--)
		width += (*text++ & 0xc0) != 0x80;
	return width;
}

size_t text_width(const char *text)
{
	return width_of(text, strlen(text));
}

/* Ends a line that has reached @column. Further lines begin at @indent. */
void print_wrapped(const char *text, size_t column, size_t indent)
{
	while (terminal_width() && *text) {
		size_t spaces = strspn(text, " "), length = strcspn(text + spaces, " ");

		if (column > indent &&
		    column + width_of(text, spaces + length) > terminal_width()) {
			column = printf("\n%*s", (int)indent, "") - 1;
			text += spaces;
			spaces = 0;
		}
		printf("%.*s", (int)(spaces + length), text);
		column += width_of(text, spaces + length);
		text += spaces + length;
	}
	puts(text);
}

/* From a second after the first call, and then once a second. */
void progress_show(const char *what, size_t done, size_t all)
{
	static uint64_t due;
	uint64_t now = now_us();

	if (!due)
		due = now + USEC_PER_SEC;
	if (done == all)
		progress_clear();
	if (now < due || done == all || !isatty(STDERR_FILENO))
		return;
	due = now + USEC_PER_SEC;
	progress_clear();
	progress_width = fprintf(stderr, "%s: %zu of %zu", what, done, all);
}

void progress_clear(void)
{
	if (progress_width > 0)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
}

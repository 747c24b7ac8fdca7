// SPDX-License-Identifier: GPL-2.0
/* Records as a table or as a JSON array, a batch at a time. */

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "netlink.h"
#include "output.h"
#include "record.h"
#include "table.h"
#include "terminal.h"

#define COLUMNS_MAX	24
#define GAP		2
/* A longer table's columns may widen as it goes on. */
#define BATCH		256
/* A message is wrapped beside the other columns if they leave it this much. */
#define MESSAGE_ROOM	40
#define INDENT		4

/* At a terminal, a span of time is put into words. */
static bool is_duration(const char *key)
{
	return terminal_width() && strlen(key) > 3 && !strcmp(key + strlen(key) - 3, "_ms");
}

/* The heading if @record is NULL. To be freed. */
static char *cell(json_object *record, const char *key)
{
	json_object *value = json_object_object_get(record, key);
	char hex[sizeof("0x01234567")], *text;

	if (!record) {
		text = must(strndup(key, strlen(key) - (is_duration(key) ? 3 : 0)));
		for (char *at = text; *at; at++)
			*at = toupper(*at);
		return text;
	}
	if (!value)
		return must(strdup("-"));
	if (json_object_is_type(value, json_type_boolean))
		return must(strdup(json_object_get_boolean(value) ? "yes" : "no"));
	if (is_duration(key))
		return duration_text(json_object_get_int64(value));
	if (strcmp(key, "pkey") && strcmp(key, "qpn"))
		return printable(json_object_get_string(value), false);
	sprintf(hex, "0x%04x", json_object_get_int(value));
	return must(strdup(hex));
}

struct column {
	const char *key;
	size_t width;
};

/* @printed counts records. @names is what the columns' keys point into. */
struct printer {
	json_object *records;
	char *names;
	struct column columns[COLUMNS_MAX];
	size_t column_count;
	size_t printed;
	reply_fn each;
	void *context;
};

/* Returns false if no record has the key. */
static bool measure(struct column *column, json_object *records)
{
	bool used = false;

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

static bool ends_in_message(const struct printer *printer)
{
	return printer->column_count &&
	       !strcmp(printer->columns[printer->column_count - 1].key, "message");
}

/* Of all columns but a message, each with the gap that follows it. */
static size_t head_width(const struct printer *printer)
{
	size_t width = 0;

	for (size_t i = 0; i + ends_in_message(printer) < printer->column_count; i++)
		width += printer->columns[i].width + GAP;
	return width;
}

static bool head_fits(const struct printer *printer)
{
	return !terminal_width() || head_width(printer) <= terminal_width() + GAP;
}

static bool message_fits_beside(const struct printer *printer)
{
	size_t width = printer->columns[printer->column_count - 1].width;

	if (width > MESSAGE_ROOM)
		width = MESSAGE_ROOM;
	return !terminal_width() || head_width(printer) + width <= terminal_width();
}

/* Returns false if all were empty, and then prints nothing unless the line @goes_on. */
static bool print_cells(json_object *record, const struct column *columns, size_t count,
			bool goes_on)
{
	int blanks = 0;
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		char *text = cell(record, columns[i].key);

		if (*text) {
			printf("%*s%s", blanks, "", text);
			blanks = 0;
			any = true;
		}
		blanks += columns[i].width + GAP - text_width(text);
		free(text);
	}
	printf("%*s", goes_on ? blanks : 0, "");
	return any;
}

/* As the ip command prints: each value after its name, on as many lines as it takes. */
static void print_pairs(json_object *record, const struct column *columns, size_t count, size_t at)
{
	for (size_t i = 0; i < count; i++) {
		char *name = cell(NULL, columns[i].key), *value = cell(record, columns[i].key);
		size_t width = text_width(name) + 1 + text_width(value);

		if (*value && json_object_object_get(record, columns[i].key)) {
			if (at && at + GAP + width > terminal_width())
				at = printf("\n%*s", INDENT - GAP, "") - 1;
			at += printf("%*s", at ? GAP : 0, "") + width;
			printf("%s %s", name, value);
		}
		free(name);
		free(value);
	}
	if (at)
		putchar('\n');
}

/* The heading if @record is NULL. */
static void print_row(const struct printer *printer, json_object *record)
{
	size_t count = printer->column_count - ends_in_message(printer);
	bool beside = ends_in_message(printer) && message_fits_beside(printer);
	size_t column = beside ? head_width(printer) : INDENT;
	char *message;

	if (!head_fits(printer))
		print_pairs(record, printer->columns, count, 0);
	else if (print_cells(record, printer->columns, count, beside) && !beside)
		putchar('\n');
	if (!beside && !(ends_in_message(printer) && json_object_object_get(record, "message")))
		return;
	message = cell(record, "message");
	printf("%*s", beside ? 0 : INDENT, "");
	print_wrapped(message, column, column);
	free(message);
}

static bool is_same_in_all(json_object *records, const char *key)
{
	json_object *first = json_object_object_get(json_object_array_get_idx(records, 0), key);
	json_object *record;

	for_each_item(record, records)
		if (!json_object_equal(first, json_object_object_get(record, key)))
			return false;
	return true;
}

/* If that makes a table fit, the columns that have one value in all rows are said once above it. */
static void lift_common_columns(struct printer *printer)
{
	struct column lifted[COLUMNS_MAX];
	struct printer narrow = *printer;
	size_t count = 0;

	narrow.column_count = 0;
	for (size_t i = 0; i < printer->column_count; i++) {
		const struct column *column = &printer->columns[i];

		if (i && strcmp(column->key, "message") &&
		    is_same_in_all(printer->records, column->key))
			lifted[count++] = *column;
		else
			narrow.columns[narrow.column_count++] = *column;
	}
	if (!head_fits(&narrow))
		return;
	print_pairs(json_object_array_get_idx(printer->records, 0), lifted, count, printf("All:"));
	*printer = narrow;
}

/* An empty column is left out, unless records are yet to come that may fill it. */
static void print_heading(struct printer *printer, bool complete)
{
	char *rest = printer->names;

	while (rest && printer->column_count < COLUMNS_MAX) {
		struct column *column = &printer->columns[printer->column_count];

		column->key = strsep(&rest, " ");
		column->width = strlen(column->key) - (is_duration(column->key) ? 3 : 0);
		printer->column_count += measure(column, printer->records) || !complete;
	}
	if (complete && !head_fits(printer) && json_object_array_length(printer->records) > 1)
		lift_common_columns(printer);
	print_row(printer, NULL);
}

/* Print the records that are at hand, and drop them. */
static void print_batch(struct printer *printer, bool last)
{
	size_t count = json_object_array_length(printer->records);

	if (!printer->printed && !json_output)
		print_heading(printer, last);
	for (size_t i = 0; printer->printed && i < printer->column_count; i++)
		measure(&printer->columns[i], printer->records);

	for (size_t i = 0; i < count; i++, printer->printed++) {
		json_object *record = json_object_array_get_idx(printer->records, i);

		if (json_output)
			json_item(record);
		else
			print_row(printer, record);
	}
	json_object_array_del_idx(printer->records, 0, count);
}

static void print_last(struct printer *printer)
{
	print_batch(printer, true);
	if (json_output)
		json_end();
	json_object_put(printer->records);
	free(printer->names);
}

/* @keys are the table's columns, separated by spaces. Frees @records. */
void print_records(json_object *records, const char *keys)
{
	print_last(&(struct printer){ .records = records, .names = must(strdup(keys)) });
}

static void read_reply(const struct nlmsghdr *reply, void *context)
{
	struct printer *printer = context;

	printer->each(reply, printer->context);
	if (json_object_array_length(printer->records) >= BATCH)
		print_batch(printer, false);
}

/* Likewise, as @each adds a dump's replies to @records. */
void print_dump(uint8_t cmd, reply_fn each, void *context, json_object *records, const char *keys)
{
	struct printer printer = {
		.records = records,
		.names = must(strdup(keys)),
		.each = each,
		.context = context,
	};

	request_dump(cmd, read_reply, &printer);
	print_last(&printer);
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_OUTPUT_H
#define IBAT_OUTPUT_H

#include <json.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "defs.h"

extern bool json_output;

enum json_layout { JSON_ONE_LINE, JSON_ITEM_A_LINE, JSON_LINES };

void *must(void *allocated);
void *grown(void *array, size_t count, size_t size);
char *printable(const char *text, bool keep_c0);
ATTRIBUTE(format(printf, 1, 0)) char *vformat(const char *format, va_list args);
ATTRIBUTE(format(printf, 1, 2)) void print_line(const char *format, ...);
ATTRIBUTE(format(printf, 1, 2)) void complain(const char *format, ...);
ATTRIBUTE(format(printf, 1, 2)) char *format_text(const char *format, ...);
ATTRIBUTE(format(printf, 2, 3)) void append_text(char **text, const char *format, ...);
char *duration_text(uint64_t ms);
void json_begin(enum json_layout layout);
void json_item(json_object *item);
void json_end(void);
bool json_ended(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_TERMINAL_H
#define IBAT_TERMINAL_H

#include <stddef.h>

size_t terminal_width(void);
size_t text_width(const char *text);
void print_wrapped(const char *text, size_t column, size_t indent);
void progress_show(const char *what, size_t done, size_t all);
void progress_clear(void);

#endif

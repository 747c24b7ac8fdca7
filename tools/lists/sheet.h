/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_LISTS_SHEET_H
#define IBAT_LISTS_SHEET_H

#include "lists/list.h"

#define SHEET_COLUMNS_MAX 256

/**
 * struct sheet - what a header says of the rows below it
 * @delimiter: between cells; a space stands for any run of blanks
 * @count: how many columns it has
 * @ranks: for each column, how well it names the peers that are wanted; 0 for not at all
 * @best: the highest of those
 * @is_ambiguous: two columns have that rank, and cannot both be meant
 * @titles: theirs, in @cells
 * @cells: the header, cut into its cells
 * @header: the header as it stands
 */
struct sheet {
	char delimiter;
	size_t count;
	unsigned char ranks[SHEET_COLUMNS_MAX];
	unsigned char best;
	bool is_ambiguous;
	const char *titles[2];
	char *cells;
	char *header;
};

bool sheet_read_header(struct sheet *sheet, const struct list *list, const char *line,
		       const char *next_line);
void sheet_add_row(const struct sheet *sheet, struct list *list, char *line);

#endif

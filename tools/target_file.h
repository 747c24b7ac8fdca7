/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_TARGET_FILE_H
#define IBAT_TARGET_FILE_H

/* @each may keep the word. A @path of "-" is standard input. */
void target_file_read(const char *path, void (*each)(const char *word, void *context),
		      void *context);

#endif

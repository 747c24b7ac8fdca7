/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_WORDS_H
#define IBAT_WORDS_H

#include <stdbool.h>
#include <stddef.h>

#define DIGITS		"0123456789"
#define HEX_DIGITS	DIGITS "abcdefABCDEF"
#define LETTERS		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS	LETTERS DIGITS "._-"

/* The best guess so far at what @word should be. @best is NULL if nothing is near. */
struct guess {
	const char *word;
	const char *best;
	size_t distance;
};

bool is_word(const char *text, const char *word);
bool is_one_of(const char *text, const char *words);
bool made_of(const char *text, const char *characters);
void guess_try(struct guess *guess, const char *candidate);

#endif

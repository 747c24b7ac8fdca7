// SPDX-License-Identifier: GPL-2.0
/* Comparing words, and guessing which keyword a mistyped word was meant to be. */

#include <ctype.h>
#include <string.h>

#include "words.h"

#define WORD_MAX 32

bool is_word(const char *text, const char *word)
{
	return text && !strcasecmp(text, word);
}

/* @words has a space after each. */
bool is_one_of(const char *text, const char *words)
{
	size_t length = strlen(text);

	for (; *words; words = strchr(words, ' ') + 1)
		if (!strncasecmp(words, text, length) && words[length] == ' ')
			return true;
	return false;
}

bool made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* How many letters must be added, dropped, changed or swapped. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
					   cost[i - 1][j - 1] +
						   (tolower((unsigned char)a[i - 1]) != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

/* The word may be written as other programs take options: --word, or word=VALUE. */
void guess_try(struct guess *guess, const char *candidate)
{
	const char *word = guess->word + strspn(guess->word, "-");
	size_t length = strcspn(word, "="), wanted = strlen(candidate), found;

	if (length > WORD_MAX || wanted > WORD_MAX)
		return;
	found = distance(word, length, candidate, wanted);
	/* As "device" for "dev". */
	if (length >= 3 && found > 1 && !strncasecmp(word, candidate, least(length, wanted)) &&
	    !strpbrk(word, DIGITS "."))
		found = 2;
	else if (found > (wanted > 4 ? 2 : 1))
		return;
	if (!guess->best || found < guess->distance) {
		guess->best = candidate;
		guess->distance = found;
	}
}

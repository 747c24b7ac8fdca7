/* SPDX-License-Identifier: GPL-2.0 */
/* For a test's module that is driven as the samples are, with words of the form KEY=NUMBER. */
#ifndef ULP_OPTIONS_H
#define ULP_OPTIONS_H

#include "samples/control.h"

static bool is_command(const struct command *cmd, const char *name, int least_words)
{
	return cmd->argc >= least_words && !strcmp(cmd->argv[0], name);
}

static u32 option(const struct command *cmd, const char *key, u32 otherwise)
{
	size_t len = strlen(key);
	u32 value;
	int i;

	for (i = 1; i < cmd->argc; i++)
		if (!strncmp(cmd->argv[i], key, len) && cmd->argv[i][len] == '=' &&
		    !WARN_ON(kstrtou32(cmd->argv[i] + len + 1, 0, &value)))
			return value;
	return otherwise;
}

#endif

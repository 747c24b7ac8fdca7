// SPDX-License-Identifier: GPL-2.0
/*
 * A bash builtin: "netns FILE" moves the shell itself into a network namespace.
 * Starting nsenter instead would be a third of an emulated guest's work.
 */

#include <config.h>

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include <builtins.h>
#include <shell.h>
#include <common.h>

static int netns_builtin(WORD_LIST *args)
{
	int fd, status = EXECUTION_SUCCESS;

	if (!args)
		return EX_USAGE;
	fd = open(args->word->word, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || setns(fd, CLONE_NEWNET)) {
		builtin_error("%s: %s", args->word->word, strerror(errno));
		status = EXECUTION_FAILURE;
	}
	if (fd >= 0)
		close(fd);
	return status;
}

struct builtin netns_struct = {
	.name = "netns",
	.function = netns_builtin,
	.flags = BUILTIN_ENABLED,
	.short_doc = "netns FILE",
};

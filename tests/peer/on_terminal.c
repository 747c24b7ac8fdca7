// SPDX-License-Identifier: GPL-2.0
/* usage: on_terminal COLUMNS COMMAND...: print what the command writes to a terminal that wide. */

#include <err.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct termios raw = {};
	char text[BUFSIZ];
	int terminal, status;
	ssize_t length;
	pid_t child;

	if (argc < 3)
		errx(2, "usage: on_terminal COLUMNS COMMAND...");
	cfmakeraw(&raw);
	child = forkpty(&terminal, NULL, &raw, &(struct winsize){ .ws_col = atoi(argv[1]) });
	if (child < 0)
		err(2, "forkpty");
	if (!child) {
		execvp(argv[2], argv + 2);
		err(2, "%s", argv[2]);
	}
	while ((length = read(terminal, text, sizeof(text))) > 0)
		fwrite(text, 1, length, stdout);
	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}

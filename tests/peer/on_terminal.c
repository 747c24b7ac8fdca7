// SPDX-License-Identifier: GPL-2.0
/* usage: on_terminal COLUMNS COMMAND...: print what the command writes to a terminal that wide. */

#include <err.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void copy_until_hangup(int terminal)
{
	char text[BUFSIZ];
	ssize_t length;

	while ((length = read(terminal, text, sizeof(text))) > 0)
		fwrite(text, 1, length, stdout);
}

int main(int argc, char **argv)
{
	struct termios raw = {};
	int terminal, status;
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
	copy_until_hangup(terminal);
	waitpid(child, &status, 0);
	/* n_tty_read() can report the hangup while the last output still waits for its worker. */
	copy_until_hangup(terminal);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}

// SPDX-License-Identifier: GPL-2.0
/* ibat monitor */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>

#include "ibat.h"

static void print_words(json_object *event)
{
	print_line("%-7s %s dev %s ibdev %s port %s pkey 0x%04x gid %s",
		   record_get(event, "event"), record_get(event, "addr"),
		   record_get(event, "dev") ?: "-", record_get(event, "ibdev") ?: "-",
		   record_get(event, "port"), (unsigned int)record_number(event, "pkey"),
		   record_get(event, "gid"));
}

/* The comma leads, so that each line is whole as soon as its event is known. */
static void print_event(const struct nlmsghdr *message, void *context)
{
	json_object *event = record_of(message);
	bool *first = context;

	record_rename(event, "sgid", "gid");
	if (json_output)
		printf("%s%s\n", *first ? "" : ",", json_text(event));
	else
		print_words(event);
	*first = false;
	json_object_put(event);
}

/* Readable on SIGINT or SIGTERM, so that the JSON array can be closed. */
static int stop_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, 0);
	if (fd < 0)
		die(EXIT_FAILURE, "signalfd: %s", strerror(errno));
	return fd;
}

int do_monitor(char **argv)
{
	bool first = true;
	int stop_fd, ret;

	refuse_words(argv);
	events_subscribe();
	stop_fd = stop_signals();
	setlinebuf(stdout);
	if (json_output)
		puts("[");
	while ((ret = events_read(stop_fd, print_event, &first)) == -ENOBUFS)
		complain("events were lost; \"ibat local\" shows the present state");
	if (json_output)
		puts("]");
	if (ret == -ENOENT)
		die(EXIT_FAILURE, "the ib_at module was unloaded");
	if (ret)
		request_failed(ret);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0
/* ibat monitor */

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>

#include "attr.h"
#include "defs.h"
#include "fatal.h"
#include "ib_at_netlink.h"
#include "monitor.h"
#include "netlink.h"
#include "output.h"
#include "record.h"
#include "words.h"

enum { ADDRESSES, PORTS, SM, SA, PATHS, FAILURES, AUDITS, TOPICS };

/* @events is a pattern for their names. Addresses have a command of their own. */
static const struct {
	const char *name;
	const char *events;
} topics[TOPICS] = {
	[ADDRESSES] = { "addresses", "" },
	[PORTS] = { "ports", "port-*" },
	[SM] = { "sm", "sm-*" },
	[SA] = { "sa", "sa-*" },
	[PATHS] = { "paths", "path-*" },
	[FAILURES] = { "failures", "failure" },
	[AUDITS] = { "audits", "audit-*" },
};

struct monitor {
	unsigned int topics;
	bool lines;
};

static void parse_word(struct monitor *monitor, const char *word)
{
	struct guess guess = { .word = word };
	unsigned int named = is_word(word, "all") ? BIT(TOPICS) - 1 : 0;

	for (size_t i = 0; i < TOPICS; i++) {
		named |= is_word(word, topics[i].name) ? BIT(i) : 0;
		guess_try(&guess, topics[i].name);
	}
	monitor->topics |= named;
	monitor->lines |= is_word(word, "lines");
	if (named || is_word(word, "lines"))
		return;
	guess_try(&guess, "all");
	guess_try(&guess, "lines");
	if (guess.best)
		misused("unknown option \"%s\"; the nearest is \"%s\"", word, guess.best);
	misused("unexpected argument \"%s\"", word);
}

static void append_key(char **line, json_object *event, const char *key)
{
	if (is_word(key, "pkey") && record_get(event, key))
		append_text(line, " pkey 0x%04x", (unsigned int)record_number(event, key));
	else if (record_get(event, key))
		append_text(line, " %s %s", key, record_get(event, key));
}

static void append_changes(char **line, json_object *event, json_object *former)
{
	json_object_object_foreach(former, key, value) {
		const char *old = json_object_get_string(value), *new = record_get(event, key);

		if (new && strcmp(old, new) && !strstr(key, "_code"))
			append_text(line, " %s %s -> %s", key, old, new);
	}
}

static void print_words(json_object *event)
{
	static const char * const keys[] = {
		"asker", "dst", "ip", "tcp_port", "reason", "ibdev", "port", "lid", "sm_lid",
		"sa_silence_ms", "pkey", "dgid", "finding",
	};
	char *line = format_text("%s %-7s", record_get(event, "time"), record_get(event, "event"));

	if (record_get(event, "addr")) {
		append_text(&line, " %s dev %s ibdev %s port %s pkey 0x%04x gid %s",
			    record_get(event, "addr"), record_get(event, "dev") ?: "-",
			    record_get(event, "ibdev") ?: "-", record_get(event, "port"),
			    (unsigned int)record_number(event, "pkey"), record_get(event, "gid"));
	} else {
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			append_key(&line, event, keys[i]);
	}
	if (json_object_object_get(event, "former"))
		append_changes(&line, event, json_object_object_get(event, "former"));
	if (record_get(event, "message"))
		append_text(&line, ": %s", record_get(event, "message"));
	print_line("%s", line);
	free(line);
}

static json_object *event_of(const struct nlmsghdr *message)
{
	const struct nlattr *former = reply_attr(message, IB_AT_A_FORMER_PATH);
	const struct nlattr *path = reply_attr(message, IB_AT_A_PATH);
	json_object *event = record_of(message);

	record_rename(event, "sgid", "gid");
	record_rename(event, "slid", "lid");
	json_object_object_del(event, "age_ms");
	if (path)
		record_fill_nest(event, path);
	if (former) {
		json_object_object_add(event, "former", must(json_object_new_object()));
		record_fill_nest(json_object_object_get(event, "former"), former);
	}
	return event;
}

static bool is_wanted(const struct monitor *monitor, json_object *event)
{
	for (size_t i = 0; i < TOPICS; i++)
		if (!fnmatch(topics[i].events, record_get(event, "event"), 0))
			return monitor->topics & BIT(i);
	return record_get(event, "addr");
}

static void print_event(const struct nlmsghdr *message, void *context)
{
	const struct monitor *monitor = context;
	json_object *event = event_of(message);

	if (is_wanted(monitor, event))
		(json_output ? json_item : print_words)(event);
	json_object_put(event);
}

/* A log shipper reads no stderr. */
static void report_loss(void)
{
	json_object *event = must(json_object_new_object());

	complain("events were lost; \"ibat local\" and \"ibat interfaces\" show the present state");
	record_set(event, "event", "events-lost");
	if (json_output)
		json_item(event);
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
		die(errno, "system", "signalfd: %s", strerror(errno));
	return fd;
}

int do_monitor(char **argv)
{
	struct monitor monitor = {};
	int stop_fd, ret;

	for (; *argv; argv++)
		parse_word(&monitor, *argv);
	monitor.topics = monitor.topics ?: BIT(ADDRESSES);
	setlinebuf(stdout);
	if (monitor.lines) {
		json_output = true;
		json_begin(JSON_LINES);
	}
	events_subscribe(monitor.topics & BIT(ADDRESSES), monitor.topics & ~BIT(ADDRESSES));
	stop_fd = stop_signals();
	if (json_output)
		json_begin(JSON_ITEM_A_LINE);
	while ((ret = events_read(stop_fd, print_event, &monitor)) == -ENOBUFS)
		report_loss();
	if (ret == -ENOENT)
		die(ENOENT, "module-missing", "the ib_at module was unloaded");
	if (ret)
		request_failed(ret);
	if (json_output)
		json_end();
	return EXIT_SUCCESS;
}

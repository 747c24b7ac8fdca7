// SPDX-License-Identifier: GPL-2.0
/* ibat: the commands and their help. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "ibat.h"

#define IP_HELP \
	"  IP           an IPv4 or IPv6 address, fe80::1%ib0, or a host name\n"
#define GID_HELP \
	"  GID          short or full, a 20-byte IPoIB address, or a 0x port GUID\n"
#define DEV_HELP \
	"  dev IF       use this interface\n" \
	"  timeout MS   give up after this long (10000)\n"
#define VIA_HELP \
	"  via arp|ats  the method; by default ARP, and ATS behind an IP gateway\n"
#define ROUTE_HELP \
	"  from IP      the source address\n" \
	"  tos N        ToS or traffic class, for routing\n" VIA_HELP DEV_HELP

static const struct command {
	const char *name;
	int (*run)(char **argv);
	const char *summary;
	const char *usage;
} commands[] = {
	{ "resolve", do_resolve, "IP address to GID",
	  " IP... [OPTION...]\n" IP_HELP ROUTE_HELP },
	{ "path", do_path, "IP address, GID or MAC to path",
	  " IP... | gid GID... | mac MAC... [OPTION...]\n" IP_HELP GID_HELP ROUTE_HELP
	  "  service-id N ask for this service's path\n"
	  "  tcp-port N   the same, for a port number of rdma_cm's TCP space\n"
	  "  qos N        QoS class\n"
	  "  tclass N     traffic class\n"
	  "  mtu BYTES    the least MTU\n"
	  "  count N      up to N paths, by gid or mac\n"
	  "  fresh        ask the SA, whatever the cache holds\n"
	  "  no-stale     fail rather than take an expired path\n"
	  "  no-confirm   take a cached path without asking the peer first\n"
	  "from, tos and via go with an IP address only.\n" },
	{ "reverse", do_reverse, "GID to the IP addresses that it publishes",
	  " GID... [OPTION...]\n" GID_HELP DEV_HELP },
	{ "verify", do_verify, "does an IP address belong to a GID?",
	  " IP GID [OPTION...]\n" IP_HELP GID_HELP
	  "  from IP      the local address that the peer asked for\n" VIA_HELP DEV_HELP },
	{ "mac", do_mac, "GID to 48-bit MAC",
	  " GID... [dev IF]\n" GID_HELP
	  "  dev IF       give a port GUID this interface's subnet prefix\n" },
	{ "local", do_local, "this host's addresses on InfiniBand", "\n" },
	{ "interfaces", do_interfaces, "IPoIB interfaces and their ports", "\n" },
	{ "cache", do_cache, "show or flush cached paths",
	  " show|flush [IP | [gid] GID] [OPTION...]\n" IP_HELP GID_HELP ROUTE_HELP
	  "A GID of another subnet needs the word gid. Flushing needs CAP_NET_ADMIN.\n" },
	{ "stats", do_stats, "counters", " [prometheus]\n" },
	{ "failures", do_failures, "the latest failures, oldest first", "\n" },
	{ "monitor", do_monitor, "watch local addresses come, go and move", "\n" },
	{ "doctor", do_doctor, "find what is wrong with this host, or on the way to a peer",
	  " [IP] [OPTION...]\n" IP_HELP
	  "  from IP      the source address\n"
	  "  dev IF       check this interface only\n"
	  "  timeout MS   wait this long for each answer (3000)\n" },
};

static void print_overview(FILE *out)
{
	fputs("Usage: ibat [-j] COMMAND [ARGUMENT... | help]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-14s %s\n", commands[i].name, commands[i].summary);
	fputs("\n  -j, --json     print JSON\n"
	      "  -h, --help     list the commands, or one command's options\n"
	      "  -V, --version  print the version\n\n"
	      "Exit status: 0 yes, 1 no or failed, 2 wrong usage.\n", out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (is_word(name, commands[i].name))
			return &commands[i];
	die(EXIT_USAGE, "unknown command \"%s\"; try \"ibat help\"", name);
}

/* Removes the flags from @argv, wherever they stand. */
static void take_flags(char **argv, bool *help, bool *version)
{
	char **kept = argv;

	for (char **word = argv; *word; word++) {
		if (is_word(*word, "-j") || is_word(*word, "-json") || is_word(*word, "--json"))
			json_output = true;
		else if (is_word(*word, "-h") || is_word(*word, "--help") ||
			 (is_word(*word, "help") && kept - argv <= 2))
			*help = true;
		else if (is_word(*word, "-V") || is_word(*word, "--version"))
			*version = true;
		else
			*kept++ = *word;
	}
	*kept = NULL;
}

static int run(char **argv)
{
	bool help = false, version = false;
	const struct command *command;

	take_flags(argv, &help, &version);
	if (version) {
		puts("ibat " IB_AT_VERSION);
		return EXIT_SUCCESS;
	}
	if (!*argv) {
		print_overview(help ? stdout : stderr);
		return help ? EXIT_SUCCESS : EXIT_USAGE;
	}
	command = find_command(*argv);
	if (!help)
		return command->run(argv + 1);
	printf("ibat %s: %s\nUsage: ibat [-j] %s%s", command->name, command->summary,
	       command->name, command->usage);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status = run(argv + !!argc);

	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
	return status;
}

// SPDX-License-Identifier: GPL-2.0
/* ibat: the commands and their help. */

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache.h"
#include "defs.h"
#include "doctor/doctor.h"
#include "failures.h"
#include "fatal.h"
#include "lookup.h"
#include "monitor.h"
#include "netlink.h"
#include "output.h"
#include "qualify/qualify.h"
#include "service_tally.h"
#include "show.h"
#include "stats.h"
#include "words.h"

#define IP_HELP \
	"  IP           an IPv4 or IPv6 address, fe80::1%ib0, a host name or a Lustre NID\n"
#define GID_HELP \
	"  GID          a GID, port GUID or IPoIB address, as any RDMA tool prints it\n"
#define LID_HELP \
	"  LID          in decimal, or in hex with 0x\n"
#define FILE_HELP \
	"  file PATH    take peers from this file too; the peer - is standard input.\n" \
	"               Files and arguments may be lists as schedulers, MPI, Ansible,\n" \
	"               /etc/hosts and spreadsheets have them, such as node[02-05,07].\n"
#define SUFFIX_HELP \
	"  suffix TEXT  add this to each host name, as in suffix -ib0\n"
#define LIST_HELP FILE_HELP SUFFIX_HELP \
	"  all          every address of a host name, not only the first\n"
#define PORT_HELP \
	"  dev IF       use this interface\n" \
	"  ibdev NAME   use this RDMA device, as in mlx5_0 or mlx5_0/1\n" \
	"  port N       use the port with this number\n" \
	"  sgid GID     use the port with this GID\n" \
	"  pkey N       use this partition\n"
#define DEV_HELP PORT_HELP \
	"  timeout MS   give up after this long (10000)\n" \
	"  fresh        ask again, whatever the caches and the neighbour table hold\n"
#define RAIL_HELP \
	"Unless a port is named, a GID or LID is looked for on every rail.\n"
#define VIA_HELP \
	"  via arp|ats  the method; by default ARP, and ATS behind an IP gateway\n"
#define ROUTE_HELP \
	"  from IP      the source address\n" \
	"  tos N        ToS or traffic class, for routing\n" VIA_HELP DEV_HELP
#define SERVICE_HELP \
	"  service-id N ask for this service's path\n" \
	"  tcp-port N   the same, for a port number of rdma_cm's TCP space\n" \
	"  qos N        QoS class\n" \
	"  tclass N     traffic class\n" \
	"  mtu BYTES    the least MTU\n"

/*
 * @run takes the words after the command's name, and returns the exit status.
 * Loading publishes the host's addresses, so only a look-up @loads the module.
 */
static const struct command {
	const char *name;
	int (*run)(char **argv);
	bool loads;
	const char *summary;
	const char *usage;
} commands[] = {
	{ "resolve", do_resolve, true, "IP address to GID",
	  " IP... [OPTION...]\n" IP_HELP LIST_HELP ROUTE_HELP },
	{ "path", do_path, true, "IP address, GID, LID or MAC to path",
	  " IP... | gid GID... | lid LID... | mac MAC... [OPTION...]\n"
	  IP_HELP GID_HELP LID_HELP LIST_HELP ROUTE_HELP SERVICE_HELP
	  "  count N      up to N paths, by gid, lid or mac\n"
	  "  no-stale     fail rather than take an expired path\n"
	  "  no-confirm   take a cached path without asking the peer first\n"
	  "all, suffix, from, tos and via go with an IP address only.\n" RAIL_HELP },
	{ "reverse", do_reverse, true, "GID or LID to the IP addresses that it publishes",
	  " GID... | lid LID... [OPTION...]\n" GID_HELP LID_HELP FILE_HELP DEV_HELP
	  RAIL_HELP },
	{ "verify", do_verify, true, "does an IP address belong to a GID?",
	  " IP GID [OPTION...]\n" IP_HELP GID_HELP
	  "  from IP      the local address that the peer asked for\n" VIA_HELP DEV_HELP },
	{ "mac", do_mac, true, "GID to 48-bit MAC",
	  " GID... [OPTION...]\n" GID_HELP FILE_HELP
	  "  dev IF       give a port GUID this interface's subnet prefix\n" },
	{ "local", do_local, false, "this host's addresses on InfiniBand", "\n" },
	{ "interfaces", do_interfaces, false, "IPoIB interfaces, their ports and their SMs", "\n" },
	{ "cache", do_cache, false, "show or flush cached paths",
	  " show|flush [all | IP | [gid] GID] [OPTION...]\n" IP_HELP GID_HELP ROUTE_HELP
	  "A GID of another subnet needs the word gid. Flushing needs CAP_NET_ADMIN.\n" },
	{ "stats", do_stats, false, "counters and metrics", " [prometheus]\n" },
	{ "service", do_service, false, "is the local service helping, or would it?", "\n" },
	{ "failures", do_failures, false, "the latest failures, oldest first",
	  " [OPTION...]\n"
	  "  since TIME   only those of the last 90s, 10m, 2h or 1d\n"
	  "  reason NAME  only for this reason, such as no-path\n"
	  "  peer IP|GID  only for this peer\n"
	  "  group        one row for each asker, peer and reason; the default\n"
	  "  each         one row for each failure\n" },
	{ "monitor", do_monitor, false, "watch addresses, ports, the SM, paths and failures",
	  " [OPTION...]\n"
	  "  addresses    local addresses that come, go and move; the default\n"
	  "  ports        ports that come, go or change\n"
	  "  sm           a new or restarted SM\n"
	  "  sa           the SA's silence and return\n"
	  "  paths        cached paths that changed or are lost\n"
	  "  failures     requests that failed\n"
	  "  audits       what audits of the cache find wrong\n"
	  "  all          all of these\n"
	  "  lines        print JSON Lines\n" },
	{ "doctor", do_doctor, false, "find what is wrong with this host, or on the way to peers",
	  " [IP... | gid GID... | lid LID...] [OPTION...]\n" IP_HELP GID_HELP LID_HELP LIST_HELP
	  "  from IP      the source address\n" PORT_HELP SERVICE_HELP
	  "  timeout MS   wait this long for each answer (3000)\n" RAIL_HELP },
	{ "qualify", do_qualify, false, "test this fabric for what ib_at assumes",
	  " [IP... | gid GID...] [OPTION...]\n" IP_HELP GID_HELP FILE_HELP SUFFIX_HELP
	  "  dev IF       check only this interface\n"
	  "  tcp-port N   try this service too, beside those of storage\n"
	  "  service-id N the same, by its ID\n"
	  "  anonymous    leave out addresses, GUIDs and the names of hosts and devices\n"
	  "With no peer it takes the neighbour table's. It needs root, and changes nothing.\n" },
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
	struct guess guess = { .word = name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (is_word(name, commands[i].name))
			return &commands[i];
		guess_try(&guess, commands[i].name);
	}
	if (guess.best)
		misused("unknown command \"%s\"; the nearest is \"%s\"", name, guess.best);
	misused("unknown command \"%s\"; try \"ibat help\"", name);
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
	if (!*argv && json_output && !help)
		misused("a command is needed; try \"ibat help\"");
	if (!*argv) {
		print_overview(help ? stdout : stderr);
		return help ? EXIT_SUCCESS : EXIT_USAGE;
	}
	command = find_command(*argv);
	may_load_module = command->loads;
	if (!help)
		return command->run(argv + 1);
	printf("ibat %s: %s\nUsage: ibat [-j] %s%s", command->name, command->summary,
	       command->name, command->usage);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status;

	/* JSON must be UTF-8, so printable() decodes that, whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	status = run(argv + !!argc);
	if (fflush(stdout) || ferror(stdout))
		die(errno, "system", "cannot write the output: %s", strerror(errno));
	return status;
}

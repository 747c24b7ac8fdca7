// SPDX-License-Identifier: GPL-2.0
/*
 * A ULP for scenarios and the benchmark. Write "COMMAND KEY=VALUE..." to
 * /sys/kernel/debug/ib_at_ulp and read a JSON object from the same descriptor.
 * It acts in the writer's namespace.
 *
 *   run       submit count= look-ups at once, and wait for them
 *   start     the same, but leave them pending; they pin no namespace
 *   finish    wait for those
 *   cancel    cancel those
 *   enrol     add this host's job, as "run" takes it, to the team
 *   play      run all the team's jobs side by side. With reference=1, keep their paths and
 *             the number of successes; with 2, only the paths; without, compare with those
 *   disband   empty the team
 *   time      count= look-ups one after another, rounds= times; the median
 *   report    ib_at_report_failure() on the latest answer
 *   validate  ib_at_validate_path() on it, perhaps with another dlid=, sl= or service=
 *   send      send one MAD along its path
 *   local     list local addresses, and what a new notifier is told; with port=,
 *             only that port of the latest answer's device
 *   slow      register a notifier that sleeps for timeout= at the next event; count=0: remove it
 *   listen    count=1: join the local service's group as ibacm does; 0: leave
 *   stall     the longest time with bottom halves off since the last; count=0: stop watching
 *
 *   way=      ours: addr, path (the default), wait (that by ib_at_wait()), gid, reverse
 *             in-tree: floor, tree-addr, tree-path, tree-gid, cm
 *             probe: no look-up, but a probe to dlid=, for tests of the fabric
 *   dst= src= dgid= sgid= ifindex= tos= via= (1 ARP, 2 ATS) timeout= (ms) fresh=1
 *   peers=N   look-up i adds i % N to dst or dgid
 *   service=  a service ID; for cm, its low 16 bits are the port number
 *   services=N  look-up i adds i % N to it
 *   among=N   the peers are scattered among the first N, and not the first themselves
 *   tclass= tclasses=N  likewise for the traffic class, which no SA's claim makes us ignore
 *   report=1  with run and way=gid: report each peer's failure just before asking
 *   one_way=1 for tree-gid: ask as SRP does, for a path that need not be reversible
 *   no_confirm=1 IB_AT_NO_CONFIRM
 *   serial=N  with run: N look-ups start together, and the next N when those have ended
 *   connect=1 for cm: connect too. Nobody listens, so the peer's refusal is success.
 *   any_sl=1  with enrol: the SA draws an SL for each query, so SLs are not compared
 *   forget=1  with time: fail the neighbour entry before each look-up
 */

#include <linux/debugfs.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>

#include "ulp.h"

#define NUMBER(name) { #name, offsetof(struct options, name) }

struct ib_at_client ulp_client;
struct ib_sa_client ulp_sa_client;

static const struct {
	const char *name;
	size_t offset;
} numbers[] = {
	NUMBER(ifindex), NUMBER(tos), NUMBER(via), NUMBER(timeout), NUMBER(count), NUMBER(peers),
	NUMBER(service), NUMBER(services), NUMBER(fresh), NUMBER(forget), NUMBER(rounds),
	NUMBER(dlid), NUMBER(sl), NUMBER(port), NUMBER(no_confirm), NUMBER(serial),
	NUMBER(connect), NUMBER(tclass), NUMBER(tclasses), NUMBER(among), NUMBER(report),
	NUMBER(one_way), NUMBER(reference), NUMBER(any_sl),
};

static const struct {
	const char *name;
	int (*run)(struct options *options, struct seq_buf *out);
} commands[] = {
	{ "run", cmd_run }, { "start", cmd_start }, { "finish", cmd_finish },
	{ "cancel", cmd_cancel }, { "time", cmd_time }, { "report", cmd_report },
	{ "validate", cmd_validate }, { "send", cmd_send }, { "local", cmd_local },
	{ "listen", cmd_listen }, { "stall", cmd_stall }, { "enrol", cmd_enrol },
	{ "play", cmd_play }, { "disband", cmd_disband }, { "slow", cmd_slow },
};

static struct dentry *file;
/* One command at a time. */
static DEFINE_MUTEX(command_mutex);

static const struct way *find_way(const struct way *way, const char *name)
{
	while (way->name && strcmp(way->name, name))
		way++;
	return way->name ? way : NULL;
}

static int parse_ip(union ib_at_sockaddr *addr, const char *text)
{
	addr->sa.sa_family = strchr(text, ':') ? AF_INET6 : AF_INET;
	if (addr->sa.sa_family == AF_INET)
		return in4_pton(text, -1, (u8 *)&addr->sin.sin_addr, -1, NULL) ? 0 : -EINVAL;
	return in6_pton(text, -1, addr->sin6.sin6_addr.s6_addr, -1, NULL) ? 0 : -EINVAL;
}

static int parse_option(struct options *options, char *value)
{
	const char *key = strsep(&value, "=");
	unsigned int i;

	if (!value)
		return -EINVAL;
	if (!strcmp(key, "way")) {
		options->way = find_way(our_ways, value) ?: find_way(in_tree_ways, value) ?:
			       find_way(probe_ways, value);
		return options->way ? 0 : -EINVAL;
	}
	if (!strcmp(key, "dst"))
		return parse_ip(&options->dst, value);
	if (!strcmp(key, "src"))
		return parse_ip(&options->src, value);
	if (!strcmp(key, "dgid"))
		return in6_pton(value, -1, options->dgid.raw, -1, NULL) ? 0 : -EINVAL;
	if (!strcmp(key, "sgid"))
		return in6_pton(value, -1, options->sgid.raw, -1, NULL) ? 0 : -EINVAL;
	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!strcmp(key, numbers[i].name))
			return kstrtou64(value, 0, (void *)options + numbers[i].offset);
	return -EINVAL;
}

static int run_line(char *line, struct seq_buf *out)
{
	struct options options = {
		.net = current->nsproxy->net_ns,
		.way = find_way(our_ways, "path"),
		.timeout = IB_AT_DEFAULT_TIMEOUT_MS,
		.count = 1,
		.peers = 1,
		.services = 1,
		.rounds = 1,
	};
	const char *name = strsep(&line, " ");
	unsigned int i;

	while (line)
		if (parse_option(&options, strsep(&line, " ")))
			return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return commands[i].run(&options, out);
	return -EINVAL;
}

static ssize_t ulp_write(struct file *file, const char __user *text, size_t len, loff_t *pos)
{
	char *line = memdup_user_nul(text, len);
	struct seq_buf out;
	int ret;

	if (IS_ERR(line))
		return PTR_ERR(line);
	seq_buf_init(&out, file->private_data, PAGE_SIZE);
	seq_buf_printf(&out, "{");
	mutex_lock(&command_mutex);
	ret = run_line(strim(line), &out);
	mutex_unlock(&command_mutex);
	seq_buf_printf(&out, "}\n");
	kfree(line);
	return ret ?: len;
}

static ssize_t ulp_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	return simple_read_from_buffer(buf, len, pos, file->private_data,
				       strnlen(file->private_data, PAGE_SIZE));
}

static int ulp_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(PAGE_SIZE, GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int ulp_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations ulp_fops = {
	.owner = THIS_MODULE,
	.open = ulp_open,
	.release = ulp_release,
	.read = ulp_read,
	.write = ulp_write,
};

static int __init ulp_init(void)
{
	ib_at_register_client(&ulp_client);
	ib_sa_register_client(&ulp_sa_client);
	file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &ulp_fops);
	return 0;
}

static void __exit ulp_exit(void)
{
	debugfs_remove(file);
	jobs_exit();
	cmd_disband(NULL, NULL);
	stall_exit();
	cmd_slow(&(struct options){}, NULL);
	cmd_listen(&(struct options){}, NULL);
	ib_sa_unregister_client(&ulp_sa_client);
	ib_at_unregister_client(&ulp_client);
}

module_init(ulp_init);
module_exit(ulp_exit);

MODULE_DESCRIPTION("Drives ib_at and the in-tree resolver, for tests");
MODULE_LICENSE("GPL");

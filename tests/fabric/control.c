// SPDX-License-Identifier: GPL-2.0
/* The debugfs files, and the commands written to "ctl". */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/string.h>

#include "alias.h"
#include "control.h"
#include "faults.h"
#include "link.h"
#include "node.h"
#include "sa_counts.h"

#define MAX_COMMAND_SIZE	256
#define MAX_RATE_CODE		63
#define MAX_HOLD_MS		(3600 * MSEC_PER_SEC)

/**
 * struct command - one form of command
 * @verb: its first word
 * @object: its second word, if that is fixed
 * @usage: its arguments, for the error message
 * @min_args: the fewest arguments
 * @max_args: the most arguments
 * @run: takes the arguments, which end with NULL; without it, the last argument
 *	is the value of @fault
 * @fault: the &enum fab_fault to set, or after a port the &enum fab_port_fault
 * @limit: the highest value of @fault
 */
struct command {
	const char *verb;
	const char *object;
	const char *usage;
	int min_args;
	int max_args;
	int (*run)(char **args);
	unsigned int fault;
	u32 limit;
};

static struct dentry *directory;

static int parse_number(const char *word, u64 low, u64 high, u64 *value)
{
	if (kstrtou64(word, 0, value))
		return fab_refuse(-EINVAL, "'%s' is not a number", word);
	if (*value < low || *value > high)
		return fab_refuse(-ERANGE, "%s is not between %llu and %llu", word, low, high);
	return 0;
}

static int parse_guid(const char *word, u64 *guid)
{
	return kstrtou64(word, 16, guid) ? fab_refuse(-EINVAL, "'%s' is not a GUID", word) : 0;
}

static struct fab_node *parse_node(const char *name)
{
	struct fab_node *node = fab_node_find(name);

	if (!node)
		return ERR_PTR(fab_refuse(-ENODEV, "there is no node '%s'", name));
	if (node->sw)
		return ERR_PTR(fab_refuse(-EINVAL, "'%s' is a switch", name));
	return node;
}

/* Takes two words: NAME PORT. */
static struct fab_port *parse_port(char **args)
{
	struct fab_node *node = parse_node(args[0]);
	u64 num;
	int err;

	if (IS_ERR(node))
		return ERR_CAST(node);
	err = parse_number(args[1], 1, node->num_ports, &num);
	return err ? ERR_PTR(err) : &node->ports[num];
}

static int add_hca(char **args)
{
	u64 num_ports, guid = fab_node_default_guid(args[0]);
	int err;

	err = parse_number(args[1], 1, FAB_MAX_HCA_PORTS, &num_ports);
	if (!err && args[2])
		err = parse_guid(args[2], &guid);
	return err ?: fab_node_add_hca(args[0], num_ports, guid);
}

static int add_vf(char **args)
{
	return fab_node_add_vf(args[0]);
}

static int add_router(char **args)
{
	return fab_node_add_router(args[0]);
}

static int add_ports(char **args)
{
	u64 count;

	return parse_number(args[0], 1, FAB_UNICAST_LIDS, &count) ?:
	       fab_node_add_management_ports(count);
}

static int remove_node(char **args)
{
	struct fab_node *node = parse_node(args[0]);

	if (IS_ERR(node))
		return PTR_ERR(node);
	fab_node_remove(node);
	return 0;
}

static int move_port(char **args)
{
	struct fab_port *port = parse_port(args);

	return IS_ERR(port) ? PTR_ERR(port) : fab_port_move_to_second_subnet(port);
}

static int set_link(char **args)
{
	struct fab_port *port = parse_port(args);
	bool up = !strcmp(args[2], "up");

	if (IS_ERR(port))
		return PTR_ERR(port);
	if (!up && strcmp(args[2], "down"))
		return fab_refuse(-EINVAL, "'%s' is neither up nor down", args[2]);

	spin_lock_irq(&fab_lock);
	fab_link_enable(port, up);
	spin_unlock_irq(&fab_lock);
	return 0;
}

static int set_fault_of_all_ports(const struct command *command, const char *word)
{
	struct fab_node *node;
	unsigned int num;
	u64 value;
	int err;

	err = parse_number(word, 0, command->limit, &value);
	if (err)
		return err;
	spin_lock_irq(&fab_lock);
	list_for_each_entry(node, &fab_nodes, entry)
		for (num = 1; !node->sw && num <= node->num_ports; num++)
			node->ports[num].faults[command->fault] = value;
	spin_unlock_irq(&fab_lock);
	return 0;
}

/* Takes three words, NAME PORT VALUE, or VALUE alone for every port. */
static int set_port_fault(const struct command *command, char **args)
{
	struct fab_port *port;
	u64 value;
	int err;

	if (!args[1])
		return set_fault_of_all_ports(command, args[0]);
	if (!args[2])
		return fab_refuse(-EINVAL, "expected %s", command->usage);

	port = parse_port(args);
	err = PTR_ERR_OR_ZERO(port) ?: parse_number(args[2], 0, command->limit, &value);
	if (err)
		return err;
	spin_lock_irq(&fab_lock);
	port->faults[command->fault] = value;
	spin_unlock_irq(&fab_lock);
	return 0;
}

static int set_guid(char **args)
{
	struct fab_port *port = parse_port(args);
	u64 guid;

	if (IS_ERR(port))
		return PTR_ERR(port);
	return parse_guid(args[2], &guid) ?: fab_port_change_guid(port, guid);
}

static int set_alias(char **args)
{
	struct fab_port *port = parse_port(args);
	u64 guid;

	if (IS_ERR(port))
		return PTR_ERR(port);
	return parse_guid(args[2], &guid) ?: fab_port_set_alias(port, guid);
}

static int raise_event(char **args)
{
	static const struct {
		const char *name;
		enum ib_event_type type;
	} events[] = {
		{ "port_active", IB_EVENT_PORT_ACTIVE },
		{ "port_err", IB_EVENT_PORT_ERR },
		{ "lid_change", IB_EVENT_LID_CHANGE },
		{ "pkey_change", IB_EVENT_PKEY_CHANGE },
		{ "gid_change", IB_EVENT_GID_CHANGE },
		{ "sm_change", IB_EVENT_SM_CHANGE },
		{ "reregister", IB_EVENT_CLIENT_REREGISTER },
	};
	struct fab_port *port = parse_port(args);
	unsigned int i;

	if (IS_ERR(port))
		return PTR_ERR(port);
	if (!port->node->hca)
		return fab_refuse(-EINVAL, "'%s' is not an HCA", args[0]);

	for (i = 0; i < ARRAY_SIZE(events); i++) {
		if (strcmp(args[2], events[i].name))
			continue;
		spin_lock_irq(&fab_lock);
		fab_port_event(port, events[i].type);
		spin_unlock_irq(&fab_lock);
		return 0;
	}
	return fab_refuse(-EINVAL, "there is no event '%s'", args[2]);
}

/* Takes two words: a keyword and its value, or NAME PORT. */
static int parse_condition(char **args, struct fab_sa_filter *filter)
{
	struct fab_port *port;
	u64 value = 0;
	int err;

	if (!args[1])
		return fab_refuse(-EINVAL, "'%s' needs a number after it", args[0]);

	if (!strcmp(args[0], "attr")) {
		err = parse_number(args[1], 1, U16_MAX, &value);
		filter->attribute = value;
		return err;
	}
	if (!strcmp(args[0], "method")) {
		err = parse_number(args[1], 1, IB_MGMT_METHOD_RESP - 1, &value);
		filter->method = value;
		return err;
	}
	if (!strcmp(args[0], "mask"))
		return parse_number(args[1], 0, U64_MAX, &filter->mask);

	port = parse_port(args);
	if (IS_ERR(port))
		return PTR_ERR(port);
	strscpy(filter->name, port->node->name, sizeof(filter->name));
	filter->port_num = port->num;
	return 0;
}

static int limit_faults(char **args)
{
	struct fab_sa_filter filter = {};

	for (; *args; args += 2) {
		int err = parse_condition(args, &filter);

		if (err)
			return err;
	}
	fab_faults_limit(&filter);
	return 0;
}

static int clear_faults(char **args)
{
	fab_faults_clear();
	return 0;
}

static int seed_faults(char **args)
{
	u64 seed;
	int err = parse_number(args[0], 0, U64_MAX, &seed);

	if (!err)
		fab_faults_seed(seed);
	return err;
}

static int set_fault(const struct command *command, const char *word)
{
	u64 value;
	int err = parse_number(word, 0, command->limit, &value);

	if (!err)
		fab_faults_set(command->fault, value);
	return err;
}

static const struct command commands[] = {
	{ "add", "hca", "NAME PORTS [GUID]", 2, 3, add_hca },
	{ "add", "vf", "NAME", 1, 1, add_vf },
	{ "add", "router", "NAME", 1, 1, add_router },
	{ "add", "ports", "COUNT", 1, 1, add_ports },
	{ "del", NULL, "NAME", 1, 1, remove_node },
	{ "link", NULL, "NAME PORT up|down", 3, 3, set_link },
	{ "guid", NULL, "NAME PORT GUID", 3, 3, set_guid },
	{ "alias", NULL, "NAME PORT GUID", 3, 3, set_alias },
	{ "hardened", NULL, "NAME PORT RECORDS", 3, 3, NULL, FAB_PORT_HARDENED, FAB_MAX_RECORDS },
	{ "event", NULL, "NAME PORT EVENT", 3, 3, raise_event },
	{ "move", NULL, "NAME PORT", 2, 2, move_port },
	{ "mute", NULL, "NAME PORT 0|1", 3, 3, NULL, FAB_PORT_MUTE, 1 },
	{ "narrow", NULL, "NAME PORT 0|1", 3, 3, NULL, FAB_PORT_NARROW, 1 },
	{ "pkey", "delay", "NAME PORT MS", 3, 3, NULL, FAB_PORT_PKEY_DELAY, MAX_HOLD_MS },
	{ "probes", "ignore", "NAME PORT 0|1", 3, 3, NULL, FAB_PORT_IGNORE_PROBES, 1 },
	{ "probes", "lax", "NAME PORT 0|1", 3, 3, NULL, FAB_PORT_LAX_PROBES, 1 },
	{ "probes", "delay", "[NAME PORT] MS", 1, 3, NULL, FAB_PORT_DELAY_PROBES, MAX_HOLD_MS },
	{ "probes", "lose", "[NAME PORT] PERCENT", 1, 3, NULL, FAB_PORT_LOSE_PROBES, 100 },
	{ "qp1", "rate", "NAME PORT PER_SECOND", 3, 3, NULL, FAB_PORT_QP1_RATE, NSEC_PER_SEC },
	{ "seed", NULL, "NUMBER", 1, 1, seed_faults },
	{ "sa", "only", "[NAME PORT] [attr N] [method N] [mask N]", 0, 8, limit_faults },
	{ "sa", "clear", "no arguments", 0, 0, clear_faults },
	{ "sa", "drop", "PERCENT", 1, 1, NULL, FAB_SA_DROP, 100 },
	{ "sa", "lose", "PERCENT", 1, 1, NULL, FAB_SA_LOSE, 100 },
	{ "sa", "delay", "MS", 1, 1, NULL, FAB_SA_DELAY, MAX_HOLD_MS },
	{ "sa", "hold", "MS", 1, 1, NULL, FAB_SA_HOLD, MAX_HOLD_MS },
	{ "sa", "rate", "PER_SECOND", 1, 1, NULL, FAB_SA_RATE, NSEC_PER_SEC },
	{ "sa", "shed", "MS", 1, 1, NULL, FAB_SA_SHED, MAX_HOLD_MS },
	{ "sa", "busy", "COUNT", 1, 1, NULL, FAB_SA_BUSY, U32_MAX },
	{ "sa", "refuse", "COUNT", 1, 1, NULL, FAB_SA_REFUSE, U32_MAX },
	{ "sa", "unsupported", "COUNT", 1, 1, NULL, FAB_SA_UNSUPPORTED, U32_MAX },
	{ "sa", "duplicate", "PERCENT", 1, 1, NULL, FAB_SA_DUPLICATE, 100 },
	{ "sa", "corrupt", "PERCENT", 1, 1, NULL, FAB_SA_CORRUPT, 100 },
	{ "sa", "forge", "PERCENT", 1, 1, NULL, FAB_SA_FORGE, 100 },
	{ "paths", "hops", "LIMIT", 1, 1, NULL, FAB_PATH_HOPS, U8_MAX },
	{ "paths", "rate", "CODE", 1, 1, NULL, FAB_PATH_RATE, MAX_RATE_CODE },
	{ "paths", "sl", "SL", 1, 1, NULL, FAB_PATH_SL, 15 },
	{ "tables", "rate", "CODE", 1, 1, NULL, FAB_TABLE_RATE, MAX_RATE_CODE },
	{ "qos", "hide", "0|1", 1, 1, NULL, FAB_HIDE_QOS, 1 },
	{ "arp", "drop", "COUNT", 1, 1, NULL, FAB_ARP_DROP, U32_MAX },
	{ "arp", "delay", "MS", 1, 1, NULL, FAB_ARP_DELAY, MAX_HOLD_MS },
};

static int run_command(const char *line, int count, char **words)
{
	const struct command *command;

	for (command = commands; command < commands + ARRAY_SIZE(commands); command++) {
		int fixed = command->object ? 2 : 1;

		if (count < fixed || strcmp(words[0], command->verb) ||
		    (command->object && strcmp(words[1], command->object)))
			continue;
		if (count - fixed < command->min_args || count - fixed > command->max_args)
			return fab_refuse(-EINVAL, "'%s': expected %s", line, command->usage);
		if (command->run)
			return command->run(words + fixed);
		if (command->max_args > 1)
			return set_port_fault(command, words + fixed);
		return set_fault(command, words[fixed]);
	}
	return fab_refuse(-EINVAL, "'%s' is not a command", line);
}

static ssize_t ctl_write(struct file *file, const char __user *buffer, size_t size, loff_t *pos)
{
	char line[MAX_COMMAND_SIZE];
	int count, err;
	char **words;

	if (size >= sizeof(line))
		return fab_refuse(-E2BIG, "a command of %zu bytes is too long", size);
	if (copy_from_user(line, buffer, size))
		return -EFAULT;
	line[size] = '\0';
	words = argv_split(GFP_KERNEL, line, &count);
	if (!words)
		return -ENOMEM;

	mutex_lock(&fab_topology_mutex);
	err = run_command(strim(line), count, words);
	mutex_unlock(&fab_topology_mutex);
	argv_free(words);
	return err ? err : size;
}

static const struct file_operations ctl_fops = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.write = ctl_write,
};

static int sa_counts_open(struct inode *inode, struct file *file)
{
	return single_open(file, fab_sa_counts_show, NULL);
}

static ssize_t sa_counts_write(struct file *file, const char __user *buffer, size_t size,
			       loff_t *pos)
{
	fab_sa_counts_reset();
	return size;
}

static const struct file_operations sa_counts_fops = {
	.owner = THIS_MODULE,
	.open = sa_counts_open,
	.read = seq_read,
	.write = sa_counts_write,
	.llseek = seq_lseek,
	.release = single_release,
};

DEFINE_SHOW_ATTRIBUTE(fab_sa_peak);
DEFINE_SHOW_ATTRIBUTE(fab_probes);
DEFINE_SHOW_ATTRIBUTE(fab_qp1_drops);

static int routers_show(struct seq_file *file, void *unused)
{
	struct fab_node *node;

	mutex_lock(&fab_topology_mutex);
	spin_lock_irq(&fab_lock);
	list_for_each_entry_reverse(node, &fab_nodes, entry)
		if (node->type == RDMA_NODE_IB_ROUTER)
			seq_printf(file, "%s %u %llu %llu\n", node->name, node->ports[1].lid,
				   node->with_grh, node->without_grh);
	spin_unlock_irq(&fab_lock);
	mutex_unlock(&fab_topology_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(routers);

void fab_control_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("ctl", 0200, directory, NULL, &ctl_fops);
	debugfs_create_file("sa_counts", 0600, directory, NULL, &sa_counts_fops);
	debugfs_create_file("sa_peak", 0400, directory, NULL, &fab_sa_peak_fops);
	debugfs_create_file("probes", 0400, directory, NULL, &fab_probes_fops);
	debugfs_create_file("qp1_drops", 0400, directory, NULL, &fab_qp1_drops_fops);
	debugfs_create_file("routers", 0400, directory, NULL, &routers_fops);
}

void fab_control_exit(void)
{
	debugfs_remove(directory);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a sample is driven: through a debugfs file that has the module's name.
 * A write is one command, run in the writer's network namespace. It returns
 * the errno, and a read of the same descriptor then gives the outcome in words.
 */
#ifndef SAMPLE_CONTROL_H
#define SAMPLE_CONTROL_H

#include <linux/debugfs.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>

#include "ib_addr.h"

#define OUTCOME_SIZE 512

struct command {
	struct net *net;
	int argc;
	char **argv;
	char *outcome;
	struct ib_at_req req;	/* for ib_at_wait() */
};

/* The sample defines this. */
static int run_command(struct command *cmd);

static struct ib_at_client at_client;
static struct dentry *control_file;

/* Add to the outcome. Returns @ret. */
static __printf(3, 4) int say(struct command *cmd, int ret, const char *format, ...)
{
	size_t len = strlen(cmd->outcome);
	va_list args;

	va_start(args, format);
	vscnprintf(cmd->outcome + len, OUTCOME_SIZE - len, format, args);
	va_end(args);
	return ret;
}

/* Wait for the call that returned @ret, and explain a failure. */
static int await(struct command *cmd, int ret)
{
	char text[IB_AT_ERROR_TEXT_SIZE];

	ret = ib_at_wait(ret, &cmd->req);
	if (ret)
		say(cmd, ret, "%s", ib_at_format_error(&cmd->req.error, text, sizeof(text)));
	return ret;
}

static int parse_ip(struct command *cmd, const char *ip, const char *port,
		    union ib_at_sockaddr *addr)
{
	struct sockaddr_storage storage = {};

	if (inet_pton_with_scope(cmd->net, AF_UNSPEC, ip, port, &storage))
		return say(cmd, -EINVAL, "bad address: %s", ip);
	memcpy(addr, &storage, sizeof(*addr));
	return 0;
}

static ssize_t control_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	struct command cmd = { .net = current->nsproxy->net_ns };
	int ret;

	cmd.outcome = simple_transaction_get(file, buf, len);
	if (IS_ERR(cmd.outcome))
		return PTR_ERR(cmd.outcome);
	cmd.argv = argv_split(GFP_KERNEL, cmd.outcome, &cmd.argc);
	if (!cmd.argv)
		return -ENOMEM;

	cmd.outcome[0] = '\0';
	ib_at_req_init_wait(&cmd.req, &at_client, 0);
	ret = say(&cmd, run_command(&cmd), "\n");
	simple_transaction_set(file, strlen(cmd.outcome));
	argv_free(cmd.argv);
	return ret ?: len;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
	.read = simple_transaction_read,
	.release = simple_transaction_release,
};

static void control_start(void)
{
	ib_at_register_client(&at_client);
	control_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &control_fops);
}

static void control_stop(void)
{
	debugfs_remove(control_file);
	ib_at_unregister_client(&at_client);
}

#endif

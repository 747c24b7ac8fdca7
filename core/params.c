// SPDX-License-Identifier: GPL-2.0
/* Module parameters and their ranges. */

#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/printk.h>
#include <linux/slab.h>

#include "core/params.h"
#include "core/service_ids.h"

#define DAY 86400

struct ib_at_params ib_at_params __read_mostly = {
	.ats_publish = 1,
	.ats_lease_s = 900,
	.sa_window = 8,
	.path_refresh_s = 5,
	.path_ttl_s = 60,
	.path_grace_s = 600,
	.path_batch = 1,
	.path_cache_max = 65536,
	.path_confirm_ms = 100,
	.path_audit_s = 10,
};

/* If there is a @word, it stands for the value that follows @max. */
struct limits {
	unsigned int *value;
	unsigned int min;
	unsigned int max;
	const char *word;
};

/* Guarded by the module's parameter lock. */
static int (*watcher)(const void *param);

static bool is_word(const char *text, const char *word)
{
	return word && !strncasecmp(text, word, strlen(word)) && !*skip_spaces(text + strlen(word));
}

/* A switch takes a number or a word, as in "on" and "N". */
static int parse(const char *text, const struct limits *range, unsigned int *value)
{
	bool on;

	if (!text) {
		*value = 1;
		return range->max == 1 ? 0 : -EINVAL;
	}
	if (is_word(text, range->word)) {
		*value = range->max + 1;
		return 0;
	}
	if (!kstrtouint(text, 0, value))
		return *value < range->min || *value > range->max ? -ERANGE : 0;
	if (range->max != 1 || kstrtobool(text, &on))
		return -EINVAL;
	*value = on;
	return 0;
}

static int param_set(const char *text, const struct kernel_param *kp)
{
	const struct limits *range = kp->arg;
	unsigned int value, old = *range->value;
	int ret;

	ret = parse(text, range, &value);
	if (ret) {
		pr_info_ratelimited("%s must be a number from %u to %u%s%s\n", kp->name, range->min,
				    range->max, range->word ? ", or " : "", range->word ?: "");
		return ret;
	}

	WRITE_ONCE(*range->value, value);
	if (watcher && value != old)
		ret = watcher(range->value);
	if (ret) {
		WRITE_ONCE(*range->value, old);
		watcher(range->value);
	}
	return ret;
}

static int param_get(char *buf, const struct kernel_param *kp)
{
	const struct limits *range = kp->arg;

	if (*range->value > range->max)
		return sysfs_emit(buf, "%s\n", range->word);
	return sysfs_emit(buf, "%u\n", *range->value);
}

static const struct kernel_param_ops param_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = param_set,
	.get = param_get,
};

/* Returns NULL for "any service", or an ERR_PTR(). kstrtobool() would take "nvme" for "no". */
static struct ib_at_service_ids *service_ids_from(const char *text)
{
	static const char * const switches[][2] = {
		{ "0", "1" }, { "n", "y" }, { "no", "yes" }, { "off", "on" }, { "false", "true" },
	};
	unsigned int i;

	text = skip_spaces(text ?: "1");
	for (i = 0; i < ARRAY_SIZE(switches); i++) {
		if (is_word(text, switches[i][0]))
			return ib_at_service_ids_parse("");
		if (is_word(text, switches[i][1]))
			return NULL;
	}
	if (isdigit(*text))
		return ib_at_service_ids_parse(text);
	pr_info_ratelimited("qos_service_ids must be 0, 1, or a list such as 987,4420,5000-5010\n");
	return ERR_PTR(-EINVAL);
}

/* The module's parameter lock is held, or nothing else runs. */
static struct ib_at_service_ids *service_ids(void)
{
	return rcu_dereference_protected(ib_at_params.qos_service_ids, true);
}

static int service_ids_set(const char *text, const struct kernel_param *kp)
{
	struct ib_at_service_ids *ids = service_ids_from(text), *old = service_ids();

	if (IS_ERR(ids))
		return PTR_ERR(ids);
	rcu_assign_pointer(ib_at_params.qos_service_ids, ids);
	if (old)
		kfree_rcu(old, rcu);
	return watcher ? watcher(&ib_at_params.qos_service_ids) : 0;
}

static int service_ids_get(char *buf, const struct kernel_param *kp)
{
	const struct ib_at_service_ids *ids = service_ids();
	int len;

	if (!ids || !ids->count)
		return sysfs_emit(buf, "%d\n", !ids);
	len = ib_at_service_ids_print(ids, buf, PAGE_SIZE);
	return len + scnprintf(buf + len, PAGE_SIZE - len, "\n");
}

static void service_ids_free(void *unused)
{
	kfree(service_ids());
}

static const struct kernel_param_ops service_ids_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = service_ids_set,
	.get = service_ids_get,
	.free = service_ids_free,
};

/* Have @changed, which may refuse, called after each write; or NULL for none. */
void ib_at_params_watch(int (*changed)(const void *param))
{
	watcher = changed;
}

#define PARAM(name, low, high, text, ...)							\
	static struct limits name##_range = { &ib_at_params.name, low, high, __VA_ARGS__ };	\
	module_param_cb(name, &param_ops, &name##_range, 0644);					\
	MODULE_PARM_DESC(name, text)

PARAM(ats_publish, 0, 1, "Publish this host's addresses in the SA (1)");
PARAM(ats_lease_s, 10, DAY, "Seconds that a published address outlives this host (900)");
PARAM(local_service, 0, 1, "Answer the kernel's own path queries, or only observe (0)", "observe");
PARAM(sa_window, 1, 256, "Most SA queries in flight on one port, besides ULPs' path queries (8)");
PARAM(path_refresh_s, 0, DAY, "Age in seconds at which use refreshes a path, if no probe can (5)");
PARAM(path_ttl_s, 0, DAY, "Age in seconds at which a path expires (60)");
PARAM(path_grace_s, 0, DAY, "Seconds of an outage in which expired paths serve unconfirmed (600)");
PARAM(path_batch, 0, 65536, "Fetch a table of all paths once single queries have cost as much (1)");
PARAM(path_cache_max, 0, 4194304, "Most entries in the path cache (65536)");
PARAM(path_confirm_ms, 0, 600000, "Milliseconds for which a confirmed path is trusted (100)");
PARAM(path_audit_s, 0, DAY, "Least seconds between checks of the cache against the SA (10)");
module_param_cb(qos_service_ids, &service_ids_ops, NULL, 0644);
MODULE_PARM_DESC(qos_service_ids, "Services with QoS rules: 1 for any, 0 for none, or a list (1)");

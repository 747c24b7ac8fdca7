// SPDX-License-Identifier: GPL-2.0
/* A list of TCP ports, service IDs and ranges of either, such as "987,4420,5000-5010". */

#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <rdma/rdma_user_cm.h>

#include "core/service_ids.h"

#define SEPARATORS ",; \t\r\n"

/* A leading 0 does not make it octal. */
static int number_parse(const char *text, u64 *value)
{
	return kstrtou64(text, strncasecmp(text, "0x", 2) ? 10 : 16, value);
}

static bool range_parse(const char *text, struct ib_at_service_range *range)
{
	char copy[sizeof("18446744073709551615-18446744073709551615")], *last = copy, *first;

	if (strscpy(copy, text, sizeof(copy)) < 0)
		return false;
	first = strsep(&last, "-");
	return !number_parse(first, &range->first) && !number_parse(last ?: first, &range->last) &&
	       range->first <= range->last && (range->first > U16_MAX) == (range->last > U16_MAX);
}

static int ranges_parse(struct ib_at_service_ids *ids, char *text)
{
	const char *item;

	while ((item = strsep(&text, SEPARATORS))) {
		if (!*item)
			continue;
		if (ids->count == IB_AT_SERVICE_RANGES_MAX) {
			pr_info_ratelimited("qos_service_ids takes at most %d items; use ranges\n",
					    IB_AT_SERVICE_RANGES_MAX);
			return -E2BIG;
		}
		if (!range_parse(item, &ids->ranges[ids->count++])) {
			pr_info_ratelimited("qos_service_ids: \"%*pE\" is no TCP port, service ID or rising range of either\n",
					    (int)strnlen(item, 48), item);
			return -EINVAL;
		}
	}
	return 0;
}

/* Returns an ERR_PTR(), having logged the cause; or a list that is freed with kfree(). */
struct ib_at_service_ids *ib_at_service_ids_parse(const char *text)
{
	struct ib_at_service_ids *ids;
	char *copy;
	int ret;

	ids = kzalloc(struct_size(ids, ranges, IB_AT_SERVICE_RANGES_MAX), GFP_KERNEL);
	copy = kstrdup(text, GFP_KERNEL);
	ret = ids && copy ? ranges_parse(ids, copy) : -ENOMEM;
	kfree(copy);
	if (!ret)
		return ids;
	kfree(ids);
	return ERR_PTR(ret);
}

/*
 * In a form that parses to the same list. So a port below 2 is printed as a range, since alone
 * it would be taken for a switch.
 */
int ib_at_service_ids_print(const struct ib_at_service_ids *ids, char *buf, size_t size)
{
	const struct ib_at_service_range *range;
	int len = 0;

	for (range = ids->ranges; range < ids->ranges + ids->count; range++) {
		bool ports = range->last <= U16_MAX;

		len += scnprintf(buf + len, size - len, ports ? "%s%llu" : "%s%#llx",
				 len ? "," : "", range->first);
		if (range->last != range->first || range->last < 2)
			len += scnprintf(buf + len, size - len, ports ? "-%llu" : "-%#llx",
					 range->last);
	}
	return len;
}

/* A small number is matched as a service ID too, since a needless match only costs a query. */
bool ib_at_service_ids_have(const struct ib_at_service_ids *ids, u64 service_id)
{
	u64 port = service_id >> 16 == RDMA_PS_TCP ? service_id & U16_MAX : service_id;
	const struct ib_at_service_range *range;

	for (range = ids->ranges; range < ids->ranges + ids->count; range++) {
		u64 value = range->last <= U16_MAX ? port : service_id;

		if (value >= range->first && value <= range->last)
			return true;
	}
	return false;
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_AT_SERVICE_IDS_H
#define IB_AT_SERVICE_IDS_H

#include <linux/types.h>

/* As many as can be printed in one page of sysfs. */
#define IB_AT_SERVICE_RANGES_MAX 64

/* From @first to @last. Up to 65,535 these are TCP ports, and above that service IDs. */
struct ib_at_service_range {
	u64 first;
	u64 last;
};

/**
 * struct ib_at_service_ids - the services that the SM's QoS policy has rules for
 * @rcu: frees it
 * @count: the length of @ranges, which may be 0
 * @ranges: as the operator wrote them
 */
struct ib_at_service_ids {
	struct rcu_head rcu;
	unsigned int count;
	struct ib_at_service_range ranges[];
};

struct ib_at_service_ids *ib_at_service_ids_parse(const char *text);
int ib_at_service_ids_print(const struct ib_at_service_ids *ids, char *buf, size_t size);
bool ib_at_service_ids_have(const struct ib_at_service_ids *ids, u64 service_id);

#endif

// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

int probe(const struct ib_device_ops *ops, struct uverbs_attr_bundle *attrs);
int probe(const struct ib_device_ops *ops, struct uverbs_attr_bundle *attrs)
{
	return ops->create_cq(NULL, NULL, attrs);
}

// SPDX-License-Identifier: GPL-2.0
/* The attributes of a netlink message. */

#include <linux/genetlink.h>

#include "attr.h"

const struct nlattr *find_attr(const struct nlmsghdr *message, size_t offset, uint16_t type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, offset)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

const struct nlattr *reply_attr(const struct nlmsghdr *reply, uint16_t type)
{
	return find_attr(reply, GENL_HDRLEN, type);
}

/* @nest may be NULL. */
const struct nlattr *nested_attr(const struct nlattr *nest, uint16_t type)
{
	const struct nlattr *attr;

	if (!nest)
		return NULL;
	mnl_attr_for_each_nested(attr, nest)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

/* 0 for NULL. */
uint64_t attr_number(const struct nlattr *attr)
{
	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(uint8_t):
		return mnl_attr_get_u8(attr);
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_ATTR_H
#define IBAT_ATTR_H

#include <libmnl/libmnl.h>
#include <stdint.h>

const struct nlattr *find_attr(const struct nlmsghdr *message, size_t offset, uint16_t type);
const struct nlattr *reply_attr(const struct nlmsghdr *reply, uint16_t type);
const struct nlattr *nested_attr(const struct nlattr *nest, uint16_t type);
uint64_t attr_number(const struct nlattr *attr);

#endif

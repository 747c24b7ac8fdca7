/* SPDX-License-Identifier: GPL-2.0 */
/* General macros, and InfiniBand's constants. */
#ifndef IBAT_DEFS_H
#define IBAT_DEFS_H

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(n)			(1U << (n))
#define ATTRIBUTE(name)		__attribute__((name))

#define GID_PREFIX_SIZE		8
#define HWADDR_SIZE		20
#define PKEY_FULL		0x8000
#define PKEY_DEFAULT		0xffff
#define LID_MAX			0xbfff
/* rdma_cm adds the TCP port to this. */
#define TCP_SERVICE_ID		0x0000000001060000

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_CLOCK_H
#define IBAT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define USEC_PER_SEC 1000000ULL

/* For measuring intervals. It does not jump when the date is set. */
static inline uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1000;
}

#endif

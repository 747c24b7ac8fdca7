/* SPDX-License-Identifier: GPL-2.0 */
/* Targets see only the kernel's headers, which cannot be mixed with the C library's. */
#ifndef IB_AT_FUZZ_H
#define IB_AT_FUZZ_H

#include <linux/minmax.h>
#include <linux/string.h>

void *malloc(size_t size);
void free(void *memory);
int dprintf(int fd, const char *format, ...);
void __noreturn abort(void);

/* Each target defines this, which the build renames to libFuzzer's entry point. */
int fuzz_one(const u8 *data, size_t size);

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(bool holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	dprintf(2, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

struct input {
	const u8 *data;
	size_t size;
};

/* Flip the bits of @value that the next bytes name. Without input, what is valid stays so. */
static inline void disturb(struct input *input, void *value, size_t size)
{
	u8 *bytes = value;

	size = min(size, input->size);
	input->size -= size;
	while (size--)
		*bytes++ ^= *input->data++;
}

#endif

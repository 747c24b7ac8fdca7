/* SPDX-License-Identifier: GPL-2.0 */
/* A queue of equal slots, whose size is chosen at run time. */
#ifndef FAB_RING_H
#define FAB_RING_H

#include <linux/slab.h>

/**
 * struct fab_ring - a first-in, first-out queue
 * @slots: the storage
 * @stride: bytes in a slot
 * @size: slots in all
 * @first: the oldest slot in use
 * @used: slots in use
 */
struct fab_ring {
	void *slots;
	size_t stride;
	u32 size;
	u32 first;
	u32 used;
};

static inline int fab_ring_init(struct fab_ring *ring, u32 size, size_t stride)
{
	*ring = (struct fab_ring){ .stride = stride, .size = size };
	ring->slots = kvmalloc_array(size, stride, GFP_KERNEL);
	return ring->slots ? 0 : -ENOMEM;
}

static inline void fab_ring_free(struct fab_ring *ring)
{
	kvfree(ring->slots);
}

/* The slot that is @index places behind the oldest. */
static inline void *fab_ring_at(const struct fab_ring *ring, u32 index)
{
	return ring->slots + (ring->first + index) % ring->size * ring->stride;
}

static inline void *fab_ring_peek(const struct fab_ring *ring)
{
	return ring->used ? fab_ring_at(ring, 0) : NULL;
}

/* Returns a slot to fill, or NULL if the ring is full. */
static inline void *fab_ring_push(struct fab_ring *ring)
{
	return ring->used < ring->size ? fab_ring_at(ring, ring->used++) : NULL;
}

/* Returns the oldest slot, valid until the next push, or NULL if there is none. */
static inline void *fab_ring_pop(struct fab_ring *ring)
{
	void *slot = fab_ring_peek(ring);

	if (slot) {
		ring->first = (ring->first + 1) % ring->size;
		ring->used--;
	}
	return slot;
}

#endif

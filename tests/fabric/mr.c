// SPDX-License-Identifier: GPL-2.0
/* Memory regions, and checked copying between them. */

#include <linux/mm.h>

#include "compat/fabric.h"
#include "mr.h"

/* A key is a region's index followed by a byte that the ULP chooses. */
#define KEY_INDEX_SHIFT	8
#define REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

/**
 * struct fab_mr - a region: all of memory, pages registered by a request, or a user's
 * @ibmr: ib_core's part
 * @pd: its domain; ib_core sets its own copy only once peers can find us
 * @valid: @key gives access
 * @key: both local and remote
 * @access: IB_ACCESS_*
 * @iova: the first address, as registered
 * @length: as registered
 * @page_size: as registered
 * @max_pages: room in @pages; zero for all of memory
 * @num_pages: used in @pages
 * @pages: kernel addresses
 */
struct fab_mr {
	struct ib_mr ibmr;
	struct ib_pd *pd;
	bool valid;
	u32 key;
	int access;
	u64 iova;
	u64 length;
	u32 page_size;
	u32 max_pages;
	u32 num_pages;
	u64 pages[];
};

/**
 * struct cursor - a place in a checked struct fab_sgl
 * @pd: the list's domain
 * @sge: the current piece
 * @offset: bytes of @sge that are done
 */
struct cursor {
	struct ib_pd *pd;
	const struct ib_sge *sge;
	u32 offset;
};

static struct fab_mr *to_fab_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct fab_mr, ibmr);
}

static struct fab_mr *find(struct ib_pd *pd, u32 key)
{
	struct fab_mr *mr;

	lockdep_assert_held(&fab_lock);
	mr = idr_find(&to_fab_hca(pd->device)->mrs, key >> KEY_INDEX_SHIFT);
	return mr && mr->pd == pd ? mr : NULL;
}

bool fab_mr_register(struct ib_pd *pd, u32 key, int access)
{
	struct fab_mr *mr = find(pd, key);
	const struct ib_mr *ibmr;

	if (!mr || mr->valid || !mr->num_pages)
		return false;
	ibmr = &mr->ibmr;
	if ((ibmr->iova & (ibmr->page_size - 1)) + ibmr->length >
	    (u64)mr->num_pages * ibmr->page_size)
		return false;

	mr->key = key;
	mr->access = access;
	mr->iova = ibmr->iova;
	mr->length = ibmr->length;
	mr->page_size = ibmr->page_size;
	mr->valid = true;
	return true;
}

bool fab_mr_invalidate(struct ib_pd *pd, u32 key)
{
	struct fab_mr *mr = find(pd, key);

	if (!mr || !mr->max_pages || fab_pd_is_users(pd) || (mr->valid && mr->key != key))
		return false;
	mr->valid = false;
	return true;
}

u64 fab_sgl_length(const struct fab_sgl *sgl)
{
	u64 length = 0;
	int i;

	for (i = 0; i < sgl->count; i++)
		length += sgl->sge[i].length;
	return length;
}

static bool sge_allows(struct ib_pd *pd, const struct ib_sge *sge, int access)
{
	const struct fab_mr *mr;

	if (!sge->length)
		return true;
	if (sge->lkey == FAB_LOCAL_DMA_LKEY)
		return !(access & REMOTE_ACCESS);

	mr = find(pd, sge->lkey);
	if (!mr || !mr->valid || mr->key != sge->lkey || access & ~mr->access)
		return false;
	return !mr->max_pages || (sge->addr >= mr->iova && sge->length <= mr->length &&
				  sge->addr - mr->iova <= mr->length - sge->length);
}

/* Check keys, bounds and rights. Reading locally needs no right. */
bool fab_sgl_allows(const struct fab_sgl *sgl, int access)
{
	int i;

	for (i = 0; i < sgl->count; i++)
		if (!sge_allows(sgl->pd, &sgl->sge[i], access))
			return false;
	return true;
}

/* The memory at a cursor. Lowers @length to as much as is contiguous there. */
static void *cursor_map(struct cursor *cursor, u64 *length)
{
	const struct fab_mr *mr;
	u64 address;

	while (cursor->offset == cursor->sge->length) {
		cursor->sge++;
		cursor->offset = 0;
	}
	address = cursor->sge->addr + cursor->offset;
	*length = min_t(u64, *length, cursor->sge->length - cursor->offset);

	mr = cursor->sge->lkey == FAB_LOCAL_DMA_LKEY ? NULL : find(cursor->pd, cursor->sge->lkey);
	if (mr && mr->max_pages) {
		u64 offset = address - round_down(mr->iova, mr->page_size);
		u32 within = offset & (mr->page_size - 1);

		address = mr->pages[offset >> ilog2(mr->page_size)] + within;
		*length = min_t(u64, *length, mr->page_size - within);
	}
	return (void *)(uintptr_t)address;
}

/* Copy all of @from. Both lists have been checked, and @to is long enough. */
void fab_sgl_copy(const struct fab_sgl *to, const struct fab_sgl *from)
{
	struct cursor source = { from->pd, from->sge }, target = { to->pd, to->sge };
	u64 left = fab_sgl_length(from);

	while (left) {
		u64 length = left;
		const void *in = cursor_map(&source, &length);
		void *out = cursor_map(&target, &length);

		memcpy(out, in, length);
		source.offset += length;
		target.offset += length;
		left -= length;
	}
}

static struct ib_mr *create(struct ib_pd *pd, u32 max_pages, int access)
{
	struct fab_mr *mr = kvzalloc(struct_size(mr, pages, max_pages), GFP_KERNEL);
	int index;

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->pd = pd;
	mr->max_pages = max_pages;
	mr->access = access;
	index = fab_hca_assign_id(&to_fab_hca(pd->device)->mrs, mr, 1, FAB_MAX_MRS);
	if (index < 0) {
		kvfree(mr);
		return ERR_PTR(index);
	}

	spin_lock_irq(&fab_lock);
	mr->key = (u32)index << KEY_INDEX_SHIFT;
	mr->valid = !max_pages;
	mr->ibmr.lkey = mr->key;
	mr->ibmr.rkey = mr->key;
	spin_unlock_irq(&fab_lock);
	return &mr->ibmr;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return create(pd, 0, access);
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > FAB_MAX_MR_PAGES)
		return ERR_PTR(-EINVAL);
	return create(pd, max_pages, 0);
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct fab_mr *mr = to_fab_mr(ibmr);

	spin_lock_irq(&fab_lock);
	idr_remove(&to_fab_hca(mr->pd->device)->mrs, mr->key >> KEY_INDEX_SHIFT);
	spin_unlock_irq(&fab_lock);
	while (fab_pd_is_users(mr->pd) && mr->num_pages) {
		struct page *page = virt_to_page((void *)(uintptr_t)mr->pages[--mr->num_pages]);

		unpin_user_pages_dirty_lock(&page, 1, ib_access_writable(mr->access));
	}
	kvfree(mr);
	return 0;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 COMPAT_REG_MR_USER_ARGS)
{
	unsigned int flags = FOLL_LONGTERM | (ib_access_writable(access) ? FOLL_WRITE : 0);
	struct ib_mr *ibmr;
	struct fab_mr *mr;
	struct page *page;

	if (access & IB_ACCESS_ON_DEMAND)
		return ERR_PTR(-EOPNOTSUPP);
	if (!length || length > FAB_MAX_USER_MR)
		return ERR_PTR(-EINVAL);
	ibmr = create(pd, PFN_UP(offset_in_page(start) + length), access);
	if (IS_ERR(ibmr))
		return ibmr;

	mr = to_fab_mr(ibmr);
	while (mr->num_pages < mr->max_pages) {
		if (pin_user_pages_fast((start & PAGE_MASK) + mr->num_pages * PAGE_SIZE, 1, flags,
					&page) != 1) {
			dereg_mr(ibmr, udata);
			return ERR_PTR(-EFAULT);
		}
		mr->pages[mr->num_pages++] = (uintptr_t)page_address(page);
	}
	spin_lock_irq(&fab_lock);
	mr->iova = iova;
	mr->length = length;
	mr->page_size = PAGE_SIZE;
	mr->valid = true;
	spin_unlock_irq(&fab_lock);
	return ibmr;
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct fab_mr *mr = to_fab_mr(ibmr);

	if (mr->num_pages == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->num_pages++] = address;
	return 0;
}

static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset)
{
	struct fab_mr *mr = to_fab_mr(ibmr);
	unsigned long flags;
	int mapped;

	spin_lock_irqsave(&fab_lock, flags);
	/* The old registration must not reach the new pages. */
	if (mr->max_pages)
		mr->valid = false;
	mr->num_pages = 0;
	mapped = ib_sg_to_pages(ibmr, sg, count, offset, add_page);
	spin_unlock_irqrestore(&fab_lock, flags);
	return mapped;
}

const struct ib_device_ops fab_mr_ops = {
	.get_dma_mr = get_dma_mr,
	.alloc_mr = alloc_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	.map_mr_sg = map_mr_sg,
};

/* The allocator, against a model that keeps one owner for each grain. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "memheap/blocks.h"

/* Two ranges that touch, so that a block that spanned both would be noticed. */
enum { GRAINS = 1024, BORDER = 384, SLOTS = 48, ORIGIN = 1 << 20 };

struct model {
    struct memheap_blocks blocks;
    struct memheap_block *slots[SLOTS];
    int owner[GRAINS]; /* a slot plus one, or 0 */
    unsigned seed;
};

#define REQUIRE(model, condition)                                             \
    do {                                                                      \
        if (!(condition))                                                     \
            cr_assert_fail("random state %u: %s", (model)->seed, #condition); \
    } while (0)

static size_t below(struct model *model, size_t limit)
{
    return (size_t)rand_r(&model->seed) % limit;
}

static size_t grains_for(size_t bytes)
{
    return (bytes + MEMHEAP_GRAIN - 1) / MEMHEAP_GRAIN;
}

static size_t first_grain(const struct memheap_block *block)
{
    return (block->position - ORIGIN) / MEMHEAP_GRAIN;
}

static bool fits_at(const struct model *model, size_t first, size_t grains)
{
    if (first + grains > (first < BORDER ? BORDER : GRAINS))
        return false;
    for (size_t i = first; i < first + grains; i++)
        if (model->owner[i])
            return false;
    return true;
}

static size_t first_fit(const struct model *model, size_t grains)
{
    size_t first = 0;
    while (first < GRAINS && !fits_at(model, first, grains))
        first++;
    return first;
}

static void paint(struct model *model, const struct memheap_block *block, int owner)
{
    for (size_t i = 0; i < block->bytes / MEMHEAP_GRAIN; i++)
        model->owner[first_grain(block) + i] = owner;
}

static void take(struct model *model, int slot)
{
    size_t bytes = 1 + below(model, below(model, 4) ? 300 : 4000), padding = 64 * below(model, 2);
    size_t alignment = (size_t)MEMHEAP_GRAIN << (below(model, 2) ? 0 : below(model, 7));
    size_t grains = grains_for(bytes + padding);
    struct memheap_block *block = memheap_blocks_take(&model->blocks, bytes, padding, alignment);
    if (!block) {
        REQUIRE(model, first_fit(model, grains + alignment / MEMHEAP_GRAIN - 1) == GRAINS);
        return;
    }
    REQUIRE(model, block->position % alignment == 0);
    REQUIRE(model, block->requested == bytes && block->bytes == grains * MEMHEAP_GRAIN);
    REQUIRE(model, fits_at(model, first_grain(block), grains));
    REQUIRE(model, alignment > MEMHEAP_GRAIN || first_grain(block) == first_fit(model, grains));
    model->slots[slot] = block;
    paint(model, block, slot + 1);
}

static void resize(struct model *model, int slot)
{
    struct memheap_block *block = model->slots[slot];
    size_t bytes = 1 + below(model, 2 * block->requested), before = block->requested;
    size_t first = first_grain(block);
    paint(model, block, 0);
    bool fits = fits_at(model, first, grains_for(bytes));
    REQUIRE(model, memheap_blocks_resize(&model->blocks, block, bytes, 0) == fits);
    REQUIRE(model, first_grain(block) == first && block->requested == (fits ? bytes : before));
    paint(model, block, slot + 1);
}

static void release(struct model *model, int slot)
{
    paint(model, model->slots[slot], 0);
    memheap_blocks_release(&model->blocks, model->slots[slot]);
    model->slots[slot] = NULL;
}

static void look_up(struct model *model)
{
    size_t offset = below(model, (size_t)GRAINS * MEMHEAP_GRAIN);
    const struct memheap_block *found = memheap_blocks_find(&model->blocks, ORIGIN + offset);
    int owner = model->owner[offset / MEMHEAP_GRAIN];
    REQUIRE(model, owner ? found == model->slots[owner - 1] : found && !found->requested);
}

Test(blocks, random_calls_agree_with_the_model)
{
    const size_t first_bytes = (size_t)BORDER * MEMHEAP_GRAIN;
    const size_t second_bytes = (size_t)(GRAINS - BORDER) * MEMHEAP_GRAIN;
    for (unsigned seed = 1; seed <= 20; seed++) {
        struct model model = {.seed = seed};
        memheap_blocks_add(&model.blocks, ORIGIN, first_bytes);
        memheap_blocks_add(&model.blocks, ORIGIN + first_bytes, second_bytes);
        for (int step = 0; step < 2000; step++) {
            int slot = (int)below(&model, SLOTS);
            if (!model.slots[slot])
                take(&model, slot);
            else if (below(&model, 3))
                release(&model, slot);
            else
                resize(&model, slot);
            look_up(&model);
        }
        for (int slot = 0; slot < SLOTS; slot++)
            if (model.slots[slot])
                release(&model, slot);
        cr_assert_eq(memheap_blocks_find(&model.blocks, ORIGIN)->bytes, first_bytes);
        cr_assert_eq(memheap_blocks_find(&model.blocks, ORIGIN + first_bytes)->bytes, second_bytes);
        memheap_blocks_clear(&model.blocks);
    }
}

Test(blocks, overflowing_sizes_are_refused)
{
    struct memheap_blocks blocks = {0};
    memheap_blocks_add(&blocks, ORIGIN, 4096);
    cr_assert_null(memheap_blocks_take(&blocks, SIZE_MAX, 0, MEMHEAP_GRAIN));
    cr_assert_null(memheap_blocks_take(&blocks, SIZE_MAX - 8, 64, MEMHEAP_GRAIN));
    cr_assert_null(memheap_blocks_take(&blocks, 16, 0, SIZE_MAX / 2 + 1));
    struct memheap_block *block = memheap_blocks_take(&blocks, 4096, 0, MEMHEAP_GRAIN);
    cr_assert_not_null(block);
    cr_assert_not(memheap_blocks_resize(&blocks, block, SIZE_MAX, 64));
    cr_assert_null(memheap_blocks_find(&blocks, ORIGIN + 4096));
    memheap_blocks_clear(&blocks);
}

static int depth(const struct memheap_block *tree)
{
    if (!tree)
        return 0;
    int left = depth(tree->left), right = depth(tree->right);
    return 1 + BASE_MAX(left, right);
}

/* Every call walks a few paths from the root, so the depth bounds its cost. */
Test(blocks, a_million_live_blocks_keep_the_tree_shallow)
{
    enum { BLOCKS = 1 << 20, LOG_BLOCKS = 20 };
    struct memheap_blocks blocks = {0};
    memheap_blocks_add(&blocks, ORIGIN, BASE_GIB);
    bool taken = true;
    for (int i = 0; i < BLOCKS; i++)
        taken &= memheap_blocks_take(&blocks, 64, 0, MEMHEAP_GRAIN) != NULL;
    cr_assert(taken);
    cr_assert_leq(depth(blocks.root), 3 * LOG_BLOCKS);
    memheap_blocks_clear(&blocks);
}

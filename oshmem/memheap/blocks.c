#include "memheap/blocks.h"

#include <stdlib.h>

typedef struct memheap_block block_t;

/* A hash stands in for the treap's random priority. */
static uint64_t priority(const block_t *block)
{
    uint64_t mixed = block->position * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ (mixed >> 32);
}

static size_t free_bytes(const block_t *block)
{
    return block->requested ? 0 : block->bytes;
}

static size_t largest_free(const block_t *tree)
{
    return tree ? tree->largest_free : 0;
}

static block_t *summed(block_t *tree)
{
    size_t below = BASE_MAX(largest_free(tree->left), largest_free(tree->right));
    tree->largest_free = BASE_MAX(free_bytes(tree), below);
    return tree;
}

static void split(block_t *tree, uint64_t position, block_t **low, block_t **high)
{
    if (!tree) {
        *low = *high = NULL;
    } else if (tree->position < position) {
        split(tree->right, position, &tree->right, high);
        *low = summed(tree);
    } else {
        split(tree->left, position, low, &tree->left);
        *high = summed(tree);
    }
}

static block_t *joined(block_t *low, block_t *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->right = joined(low->right, high);
        return summed(low);
    }
    high->left = joined(low, high->left);
    return summed(high);
}

static block_t **toward(block_t *tree, uint64_t position)
{
    /* NOLINTNEXTLINE(*-core.NullDereference): a search for a block ends at that block */
    return position < tree->position ? &tree->left : &tree->right;
}

static block_t *with(block_t *tree, block_t *block)
{
    if (!tree || priority(block) > priority(tree)) {
        split(tree, block->position, &block->left, &block->right);
        return summed(block);
    }
    block_t **child = toward(tree, block->position);
    *child = with(*child, block);
    return summed(tree);
}

static block_t *without(block_t *tree, const block_t *block)
{
    if (tree == block)
        return joined(tree->left, tree->right);
    block_t **child = toward(tree, block->position);
    *child = without(*child, block);
    return summed(tree);
}

/* After `block` changed its size or use. */
static void refresh(block_t *tree, const block_t *block)
{
    if (tree != block)
        refresh(*toward(tree, block->position), block);
    summed(tree);
}

static block_t *add_free(struct memheap_blocks *blocks, uint64_t position, size_t bytes)
{
    block_t *block = base_realloc(NULL, 1, sizeof *block);
    *block = (block_t){.position = position, .bytes = bytes};
    blocks->root = with(blocks->root, block);
    return block;
}

/* Cuts `block` after `bytes`, and returns the rest, which is free. The caller refreshes `block`. */
static block_t *cut(struct memheap_blocks *blocks, block_t *block, size_t bytes)
{
    block_t *rest = add_free(blocks, block->position + bytes, block->bytes - bytes);
    block->bytes = bytes;
    rest->before = block;
    rest->after = block->after;
    if (rest->after)
        rest->after->before = rest;
    block->after = rest;
    return rest;
}

static bool is_free(const block_t *block)
{
    return block && !block->requested;
}

/* The caller refreshes `block`. */
static void absorb_next(struct memheap_blocks *blocks, block_t *block)
{
    block_t *next = block->after;
    blocks->root = without(blocks->root, next);
    block->bytes += next->bytes;
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    free(next);
}

static void use(struct memheap_blocks *blocks, block_t *block, size_t requested, size_t bytes)
{
    block->requested = requested;
    if (block->bytes > bytes)
        cut(blocks, block, bytes);
    refresh(blocks->root, block);
}

static block_t *first_fit(block_t *tree, size_t bytes)
{
    while (tree && tree->largest_free >= bytes) {
        if (largest_free(tree->left) >= bytes)
            tree = tree->left;
        else if (free_bytes(tree) >= bytes)
            return tree;
        else
            tree = tree->right;
    }
    return NULL;
}

static size_t gap_before(const block_t *block, size_t alignment)
{
    return -block->position & (alignment - 1);
}

block_t *memheap_blocks_take(struct memheap_blocks *blocks, size_t requested, size_t padding,
                             size_t alignment)
{
    if (requested > largest_free(blocks->root))
        return NULL; /* which also keeps the sums below from overflowing */
    size_t bytes = base_round_up(requested + padding, MEMHEAP_GRAIN);
    block_t *block = first_fit(blocks->root, bytes);
    /* Trying every candidate would be O(n), so the second try asks for the worst case. */
    if (block && gap_before(block, alignment) > block->bytes - bytes)
        block = first_fit(blocks->root, bytes + alignment - MEMHEAP_GRAIN);
    if (!block)
        return NULL;

    if (gap_before(block, alignment)) {
        block_t *gap = block;
        block = cut(blocks, gap, gap_before(gap, alignment));
        refresh(blocks->root, gap);
    }
    use(blocks, block, requested, bytes);
    return block;
}

void memheap_blocks_release(struct memheap_blocks *blocks, block_t *block)
{
    block->requested = 0;
    if (is_free(block->after))
        absorb_next(blocks, block);
    if (is_free(block->before)) {
        block = block->before;
        absorb_next(blocks, block);
    }
    refresh(blocks->root, block);
}

bool memheap_blocks_resize(struct memheap_blocks *blocks, block_t *block, size_t requested,
                           size_t padding)
{
    size_t room = block->bytes + (block->after ? free_bytes(block->after) : 0);
    if (requested > room || padding > room - requested)
        return false;
    if (is_free(block->after))
        absorb_next(blocks, block);
    use(blocks, block, requested, base_round_up(requested + padding, MEMHEAP_GRAIN));
    return true;
}

block_t *memheap_blocks_find(const struct memheap_blocks *blocks, uint64_t position)
{
    block_t *tree = blocks->root;
    while (tree && position - tree->position >= tree->bytes)
        tree = *toward(tree, position);
    return tree;
}

void memheap_blocks_add(struct memheap_blocks *blocks, uint64_t position, size_t bytes)
{
    add_free(blocks, position, bytes);
}

static void free_tree(block_t *tree)
{
    if (!tree)
        return;
    free_tree(tree->left);
    free_tree(tree->right);
    free(tree);
}

void memheap_blocks_clear(struct memheap_blocks *blocks)
{
    free_tree(blocks->root);
    blocks->root = NULL;
}

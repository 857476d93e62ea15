#include "diagnose/races/blocks.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static void *blocks; /* a tsearch tree */

/* Blocks that overlap are equal. */
static int by_address(const void *left, const void *right)
{
    const struct races_block *a = left, *b = right;
    return (a->start >= b->start + b->bytes) - (b->start >= a->start + a->bytes);
}

void races_block_add(struct races_block block)
{
    tsearch(memcpy(base_calloc(1, sizeof block), &block, sizeof block), &blocks, by_address);
}

void races_block_remove(const struct races_block *block)
{
    tdelete(block, &blocks, by_address);
    free((void *)block);
}

void races_blocks_clear(void)
{
    tdestroy(blocks, free);
    blocks = NULL;
}

const struct races_block *races_block_at(const void *address)
{
    struct races_block **found =
        tfind(&(struct races_block){.start = address, .bytes = 1}, &blocks, by_address);
    return found ? *found : NULL;
}

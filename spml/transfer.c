#include "spml/transfer.h"

BASE_INLINE void copy_each(struct spml_blocks blocks, size_t block_bytes)
{
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < (ptrdiff_t)blocks.count; i++)
        memmove((char *)blocks.dest + i * blocks.dest_stride,
                (const char *)blocks.source + i * blocks.source_stride, block_bytes);
}

/* A constant size makes each block one load and one store. */
#define COPY_SIZE(bytes)           \
    case bytes:                    \
        copy_each(*blocks, bytes); \
        break;

void spml_copy(const struct spml_blocks *blocks)
{
    switch (blocks->block_bytes) {
        COPY_SIZE(1)
        COPY_SIZE(2)
        COPY_SIZE(4)
        COPY_SIZE(8)
        COPY_SIZE(16)
    default:
        copy_each(*blocks, blocks->block_bytes);
    }
}

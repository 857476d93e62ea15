/* Buffers: keeping, checking and copying them. */
#include <stdlib.h>

#include "base/message.h"
#include "scoll/component.h"

void *scoll_reserve(struct scoll_pool *pool, size_t bytes)
{
    if (bytes > pool->bytes || !pool->memory) {
        free(pool->memory);
        pool->bytes = BASE_MAX(bytes + bytes / 2, BASE_CACHE_LINE);
        pool->memory = base_calloc(1, pool->bytes);
    }
    return pool->memory;
}

void scoll_check_room(const struct scoll_call *call, size_t total_bytes)
{
    if (total_bytes > call->dest_room)
        base_fatal("the PEs give %zu bytes in all, but dest %p has only %zu to the end of its "
                   "symmetric segment; make dest large enough for every PE's elements",
                   total_bytes, call->dest, call->dest_room);
}

void scoll_fail_on_size(int pe, size_t their_bytes, size_t my_bytes)
{
    base_fatal("PE %d brings %zu bytes to a step of this collective, and this PE expects %zu; all "
               "PEs must call the same routine with the same count (oshrun --check says more)",
               pe, their_bytes, my_bytes);
}

BASE_INLINE void copy_elements(char *dest, size_t dest_stride, const char *source,
                               size_t source_stride, size_t nelems, size_t width)
{
    for (size_t i = 0; i < nelems; i++)
        memcpy(dest + i * dest_stride * width, source + i * source_stride * width, width);
}

void scoll_copy_strided(void *dest, size_t dest_stride, const void *source, size_t source_stride,
                        size_t nelems, size_t width)
{
    /* A constant width turns each memcpy into one move. */
    if (dest_stride == 1 && source_stride == 1)
        scoll_copy(dest, source, nelems * width);
    else if (width == 1)
        copy_elements(dest, dest_stride, source, source_stride, nelems, 1);
    else if (width == 2)
        copy_elements(dest, dest_stride, source, source_stride, nelems, 2);
    else if (width == 4)
        copy_elements(dest, dest_stride, source, source_stride, nelems, 4);
    else if (width == 8)
        copy_elements(dest, dest_stride, source, source_stride, nelems, 8);
    else
        copy_elements(dest, dest_stride, source, source_stride, nelems, width);
}

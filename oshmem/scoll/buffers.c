/* Buffers: keeping and checking them. */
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

#include "memheap/segment.h"

#include <stdlib.h>

struct memheap_index memheap_index;

struct memheap_segment memheap_segments[SPML_MAX_SEGMENTS];
static atomic_int count; /* each store publishes an entry to the loads in memheap_find */

int memheap_segment_count(void)
{
    return count;
}

const struct memheap_segment *memheap_find(const void *address)
{
    const struct memheap_segment *writable = memheap_find_writable(address);
    if (writable)
        return writable;
    for (int i = 0, end = count; i < end; i++)
        if ((uintptr_t)address - (uintptr_t)memheap_segments[i].base < memheap_segments[i].bytes)
            return &memheap_segments[i];
    return NULL;
}

struct memheap_segment *memheap_segment_prepare(enum memheap_kind kind,
                                                const struct sshmem_memory *memory, void *base,
                                                size_t bytes)
{
    if (count == SPML_MAX_SEGMENTS)
        return NULL;
    memheap_segments[count] = (struct memheap_segment){
        .base = base,
        .bytes = bytes,
        .number = count,
        .kind = kind,
        .memory = memory,
        .handles = base_calloc((size_t)rte_job.n_local, sizeof(struct sshmem_handle)),
        .views = base_calloc((size_t)rte_job.n_local, sizeof(struct sshmem_view)),
    };
    return &memheap_segments[count];
}

static void index_granules(const struct memheap_segment *segment)
{
    size_t offset = (uintptr_t)segment->base - memheap_index.heap_base;
    size_t end =
        base_round_up(offset + segment->bytes, MEMHEAP_GRANULE_BYTES) >> MEMHEAP_GRANULE_SHIFT;
    for (size_t granule = offset >> MEMHEAP_GRANULE_SHIFT; granule < end; granule++)
        memheap_index.granules[granule] = segment;
    /* Release pairs with the acquire in memheap_find_writable. */
    atomic_store_explicit(&memheap_index.heap_granules, end, memory_order_release);
}

void memheap_segment_commit(struct memheap_segment *segment)
{
    segment->position = (uint64_t)segment->number << MEMHEAP_POSITION_SHIFT;
    if (segment->kind == MEMHEAP_HEAP && segment->memory->is_host) {
        segment->position += (uintptr_t)segment->base - memheap_index.heap_base;
        index_granules(segment);
    } else if (segment->kind == MEMHEAP_GLOBALS) {
        /* Appended, so that .data and .bss come before the large sections. */
        if (!memheap_index.globals)
            memheap_index.globals = segment;
        for (int i = 0; i < count; i++)
            if (memheap_segments[i].kind == MEMHEAP_GLOBALS && !memheap_segments[i].next)
                memheap_segments[i].next = segment;
    }
    count++;
}

void memheap_segment_abandon(struct memheap_segment *segment)
{
    free(segment->handles);
    free(segment->views);
    *segment = (struct memheap_segment){0};
}

void memheap_segments_clear(void)
{
    memheap_index.heap_granules = 0;
    memheap_index.globals = NULL;
    while (count)
        memheap_segment_abandon(&memheap_segments[--count]);
}

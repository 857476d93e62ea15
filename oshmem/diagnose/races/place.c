#include "diagnose/races/place.h"

#include <string.h>

#include "memheap/segment.h"

struct range {
    struct range *next;
    uintptr_t start;
    size_t bytes;
    struct races_place place; /* of `start` */
};

atomic_bool races_symmetric_near[1 << 16];

/* Readers take no lock, so a range is never freed. The first list has this PE's own segments, and
 * the second its views. */
static _Atomic(struct range *) lists[2];
static struct range *retired;
static int segments_known;

static const struct range *find(const void *address)
{
    for (size_t i = 0; i < BASE_COUNT(lists); i++)
        for (const struct range *range = lists[i]; range; range = range->next)
            if ((uintptr_t)address - range->start < range->bytes)
                return range;
    return NULL;
}

static void add(const struct memheap_segment *segment, const char *start, int home)
{
    if ((segment->kind != MEMHEAP_HEAP && segment->kind != MEMHEAP_GLOBALS) || find(start))
        return;
    _Atomic(struct range *) *list = &lists[home != rte_job.local_index];
    struct range range = {*list, (uintptr_t)start, segment->bytes, {home, segment->position}};
    *list = memcpy(base_calloc(1, sizeof range), &range, sizeof range);
    for (uintptr_t mib = range.start >> 20; mib <= (range.start + range.bytes) >> 20; mib++)
        atomic_store_explicit(&races_symmetric_near[(uint16_t)mib], true, memory_order_relaxed);
}

void races_places_update(void)
{
    for (; segments_known < memheap_segment_count(); segments_known++) {
        const struct memheap_segment *segment = memheap_segment(segments_known);
        add(segment, segment->base, rte_job.local_index);
    }
}

/* Neighbouring segments may have neighbouring views, but no block lies in two. */
void races_places_add_view(const void *address, int pe)
{
    const struct memheap_segment *segment = memheap_find(address);
    if (segment && memheap_view(segment, pe))
        add(segment, memheap_view(segment, pe), rte_local_index(pe));
}

void races_places_clear(void)
{
    for (size_t i = 0; i < BASE_COUNT(lists); i++) {
        struct range *first = atomic_exchange(&lists[i], NULL);
        /* Kept where a leak checker finds it. */
        struct range holder = {retired, (uintptr_t)first, 0, {0}};
        retired = memcpy(base_calloc(1, sizeof holder), &holder, sizeof holder);
    }
    segments_known = 0;
}

struct races_place races_locate(const void *address)
{
    const struct range *range = races_may_be_symmetric(address) ? find(address) : NULL;
    if (!range)
        return (struct races_place){rte_job.local_index, (uintptr_t)address | RACES_PRIVATE};
    return (struct races_place){range->place.home,
                                range->place.position + ((uintptr_t)address - range->start)};
}

const void *races_address_of(uint64_t position)
{
    for (const struct range *range = lists[0]; range; range = range->next)
        if (position - range->place.position < range->bytes)
            return (const void *)(range->start + (position - range->place.position));
    return NULL;
}

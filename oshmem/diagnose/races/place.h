/* From an address to the home and the position under which its history is kept. */
#ifndef DIAGNOSE_RACES_PLACE_H
#define DIAGNOSE_RACES_PLACE_H

#include "diagnose/races/shadow.h"

struct races_place {
    int home;
    uint64_t position;
};

/* Learns of this PE's segments, and of the neighbour's one that shmem_ptr's result lies in. */
void races_places_update(void);
void races_places_add_view(const void *address, int pe);
void races_places_clear(void);

/* For any address: symmetric, a neighbour's, or private. It needs no lock. */
struct races_place races_locate(const void *address);

static inline bool races_is_private(struct races_place place)
{
    return place.position & RACES_PRIVATE;
}

/* A byte for each MiB of addresses, wrapping around, which is 0 where all of it is private.
 * Relaxed: the program's own synchronisation hands an address to a thread after its byte is set. */
extern BASE_HIDDEN atomic_bool races_symmetric_near[1 << 16];

BASE_INLINE bool races_may_be_symmetric(const void *address)
{
    return atomic_load_explicit(&races_symmetric_near[(uint16_t)((uintptr_t)address >> 20)],
                                memory_order_relaxed);
}

/* The address that a symmetric position has on this PE. */
const void *races_address_of(uint64_t position);

#endif

/* In private memory only a routine's buffer can race, and this tells quickly where none is. */
#ifndef DIAGNOSE_RACES_BUFFERS_H
#define DIAGNOSE_RACES_BUFFERS_H

#include <stdatomic.h>

#include "base/util.h"

/* The table has a byte for each 256 bytes of addresses, and wraps around. The byte equals
 * races_buffer_round wherever a buffer may lie, so a new round clears the whole table.
 * Both are read without a lock. That is relaxed, and pairs with nothing: a stale value can only
 * hide a race. */
enum { RACES_BUFFER_SHIFT = 8 };
extern BASE_HIDDEN atomic_uchar races_buffer_near[1 << 16], races_buffer_round;

BASE_INLINE bool races_may_be_buffer(uintptr_t address, size_t bytes)
{
    unsigned round = atomic_load_explicit(&races_buffer_round, memory_order_relaxed);
    uintptr_t at = address >> RACES_BUFFER_SHIFT,
              last = (address + bytes - 1) >> RACES_BUFFER_SHIFT;
    while (atomic_load_explicit(&races_buffer_near[(uint16_t)at], memory_order_relaxed) != round)
        if (at++ == last)
            return false;
    return true;
}

void races_buffer_add(uintptr_t address, size_t bytes);

/* Nothing is open any more. */
void races_buffers_end_round(void);

#endif

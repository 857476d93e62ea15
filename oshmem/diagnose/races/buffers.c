#include "diagnose/races/buffers.h"

#include "diagnose/races/thread.h"

atomic_uchar races_buffer_near[1 << 16], races_buffer_round = 1;

static bool any_buffer; /* in this round */

void races_buffer_add(uintptr_t address, size_t bytes)
{
    uint64_t first = address >> RACES_BUFFER_SHIFT;
    uint64_t last = (address + bytes - 1) >> RACES_BUFFER_SHIFT;
    for (uint64_t at = first; at <= last && at - first < BASE_COUNT(races_buffer_near); at++)
        atomic_store_explicit(&races_buffer_near[(uint16_t)at], races_buffer_round,
                              memory_order_relaxed);
    any_buffer = true;
}

void races_buffers_end_round(void)
{
    if (any_buffer && !races_threaded) { /* another thread may still race with a finished call */
        races_buffer_round = (unsigned char)(races_buffer_round % UINT8_MAX + 1);
        any_buffer = false;
    }
}

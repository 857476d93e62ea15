/* The program's blocks, in segments of kind MEMHEAP_HEAP or MEMHEAP_DEVICE. All of it is local; the
 * runtime makes the same calls on every PE, one at a time. */
#ifndef MEMHEAP_HEAP_H
#define MEMHEAP_HEAP_H

#include "memheap/segment.h"

/* `guarded` leaves a gap after each block, and allows memheap_check_access. */
void memheap_start(bool guarded);
void memheap_stop(void);

/* Makes a committed segment available. */
void memheap_supply(const struct memheap_segment *segment);

/* NULL when no segment has room. Sets *dirty_bytes to how much of the block may be other than 0. */
void *memheap_allocate(enum memheap_kind kind, size_t bytes, size_t alignment, size_t *dirty_bytes);

/* The size of the block at `pointer`. Anything else ends the job, saying what it is instead. */
size_t memheap_block_bytes(const void *pointer);

/* These take the start of a block. */
bool memheap_resize(void *pointer, size_t bytes);
void memheap_free(void *pointer);

/* Ends the job unless the range lies in one live block. `what` names the argument. Any thread. */
void memheap_check_access(const struct memheap_segment *segment, const char *what,
                          const void *address, size_t bytes);

static inline bool memheap_has_blocks(const struct memheap_segment *segment)
{
    return segment->kind == MEMHEAP_HEAP || segment->kind == MEMHEAP_DEVICE;
}

#endif

/* The symmetric heap's collective calls, and its growth. */
#ifndef RUNTIME_HEAP_H
#define RUNTIME_HEAP_H

#include "memheap/segment.h"

/* Local: reserves the address range, and returns its alignment. */
size_t runtime_heap_reserve(void);

/* Collective. Each makes a first segment or ends the job. `alignment` is the job's least. */
struct memheap_segment *runtime_scratch_create(size_t bytes);
struct memheap_segment *runtime_heap_start(size_t alignment);

void runtime_heap_stop(void);

/* The heap's first segment. */
const struct memheap_segment *runtime_heap_segment(void);

/* Collective, and each is a barrier. Sizes are at least 1, and pointers are not NULL. `hints` are
 * sshmem's, beside the default heap's. A failure gives NULL on every PE. */
void *runtime_allocate(size_t bytes, size_t alignment, unsigned hints, bool zeroed);
void *runtime_reallocate(void *pointer, size_t bytes);
void runtime_free(void *pointer);

#endif

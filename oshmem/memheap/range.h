/* Reserved address space, over which sshmem places segments. */
#ifndef MEMHEAP_RANGE_H
#define MEMHEAP_RANGE_H

#include "memheap/segment.h"

#define MEMHEAP_MAX_BYTES (MEMHEAP_MAX_CHUNKS * MEMHEAP_CHUNK_BYTES)

/* Reserves the heap's range: for `fixed_bytes`, or with 0 for all that it may grow to. Sets
 * *alignment to that of its start. Returns NULL or a reason. */
const char *memheap_range_reserve(size_t fixed_bytes, size_t *alignment);
void memheap_range_release(void);

/* Where the heap's next segment goes, or a reason why `bytes` more do not fit. */
const char *memheap_range_next(size_t bytes, void **address);

/* PROT_NONE pages, at `address` or with NULL anywhere. NULL when there is no room. */
void *memheap_reserve(void *address, size_t bytes);

#endif

/* Reserved address space, over which sshmem places segments. */
#ifndef MEMHEAP_RANGE_H
#define MEMHEAP_RANGE_H

#include "memheap/segment.h"

#define MEMHEAP_MAX_BYTES (MEMHEAP_MAX_GRANULES * MEMHEAP_GRANULE_BYTES)

/* Reserves the heap's range: for `fixed_bytes`, or with 0 for all that it may grow to. Sets
 * *alignment to that of its start. Returns NULL or a reason. */
const char *memheap_range_reserve(size_t fixed_bytes, size_t *alignment);

/* Releases what lies past the last segment, which must still be in the table. The segments unmap
 * their own memory, and another thread may have been given those addresses since. */
void memheap_range_release(void);

size_t memheap_range_left(void);

/* Where the heap's next segment goes, or a reason why `bytes` more do not fit. */
const char *memheap_range_next(size_t bytes, void **address);

/* PROT_NONE pages, anywhere. NULL when there is no room. */
void *memheap_reserve(size_t bytes);

/* Before a segment is made over reserved pages. A failure may or may not leave a hole there, and
 * the mark tells the old pages from what another thread has put in the hole. */
void memheap_mark(void *address);

/* Makes sure that the place of a segment that failed, or was destroyed before it entered the table,
 * is reserved. Returns false if another thread has mapped something there; the heap's range then
 * ends at `address`. */
bool memheap_reclaim(void *address, size_t bytes);

#endif

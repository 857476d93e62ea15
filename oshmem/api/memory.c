/* The symmetric heap. */
#include "api/api.h"
#include "job/heap.h"
#include "memheap/blocks.h"

static void *allocate(const char *routine, size_t bytes, size_t alignment, long hints, bool zeroed)
{
    API_ENTER(routine, API_WAITING);
    /* The standard's two hints ask for what every block already has. A word with unknown bits was
     * not written for Isomer, so its program expects memory that the CPU can touch. */
    long others = hints & ~(SHMEM_MALLOC_ATOMICS_REMOTE | SHMEM_MALLOC_SIGNAL_REMOTE);
    unsigned wanted = others == SHMEMX_MALLOC_CUDA ? SSHMEM_CUDA : 0;
    return bytes ? job_allocate(bytes, alignment, wanted, zeroed) : NULL;
}

static void release(const char *routine, void *ptr)
{
    API_ENTER(routine, API_WAITING);
    if (ptr)
        job_free(ptr);
}

static void *reallocate(const char *routine, void *ptr, size_t bytes)
{
    if (!ptr)
        return allocate(routine, bytes, MEMHEAP_GRAIN, 0, false);
    if (!bytes) {
        release(routine, ptr);
        return NULL;
    }
    API_ENTER(routine, API_WAITING);
    return job_reallocate(ptr, bytes);
}

API(void *, shmem_malloc_with_hints, size_t size, long hints)
{
    return allocate(API_NAME, size, MEMHEAP_GRAIN, hints, false);
}

API(void *, shmem_calloc, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    return allocate(API_NAME, bytes, MEMHEAP_GRAIN, 0, true);
}

#define HEAP_ROUTINES(malloc_name, align_name, realloc_name, free_name) \
    API(void *, malloc_name, size_t size)                               \
    {                                                                   \
        return allocate(API_NAME, size, MEMHEAP_GRAIN, 0, false);       \
    }                                                                   \
    API(void *, align_name, size_t alignment, size_t size)              \
    {                                                                   \
        return allocate(API_NAME, size, alignment, 0, false);           \
    }                                                                   \
    API(void *, realloc_name, void *ptr, size_t size)                   \
    {                                                                   \
        return reallocate(API_NAME, ptr, size);                         \
    }                                                                   \
    API(void, free_name, void *ptr)                                     \
    {                                                                   \
        release(API_NAME, ptr);                                         \
    }
HEAP_ROUTINES(shmem_malloc, shmem_align, shmem_realloc, shmem_free)
HEAP_ROUTINES(shmalloc, shmemalign, shrealloc, shfree)

/* The allocator, from anywhere in the process. The finder must know of memory that returns to it,
 * and must keep out while a thread is inside: the finder allocates too, and UCX's hook on mmap
 * takes a lock, which would lead there while the allocator holds its own. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "instrument/instrument.h"

static BASE_THREAD_LOCAL volatile bool inside, looking;

bool instrument_in_malloc(void)
{
    return inside;
}

/* dlsym may call a routine while it looks for that routine. It copes with a failure. */
#define CALL_NEXT(result, name, ...)                    \
    do {                                                \
        if (looking)                                    \
            break;                                      \
        looking = true;                                 \
        __typeof__(&name) next = INSTRUMENT_NEXT(name); \
        looking = false;                                \
        bool was_inside = inside;                       \
        inside = true;                                  \
        result next(__VA_ARGS__);                       \
        inside = was_inside;                            \
    } while (0)

#define PASS(Result, name, failure, parameters, ...) \
    INSTRUMENT_PUBLIC Result name parameters         \
    {                                                \
        Result result = failure;                     \
        CALL_NEXT(result =, name, __VA_ARGS__);      \
        return result;                               \
    }
PASS(void *, calloc, NULL, (size_t count, size_t bytes), count, bytes)
PASS(void *, aligned_alloc, NULL, (size_t alignment, size_t bytes), alignment, bytes)
PASS(void *, memalign, NULL, (size_t alignment, size_t bytes), alignment, bytes)
PASS(void *, valloc, NULL, (size_t bytes), bytes)
PASS(void *, pvalloc, NULL, (size_t bytes), bytes)
PASS(int, posix_memalign, ENOMEM, (void **block, size_t alignment, size_t bytes), block, alignment,
     bytes)
PASS(int, malloc_trim, 0, (size_t spare), spare)

INSTRUMENT_PUBLIC void *malloc(size_t bytes)
{
    void *block = NULL;
    if (!RACES_LINK.sees_malloc)
        RACES_LINK.sees_malloc = true;
    CALL_NEXT(block =, malloc, bytes);
    return block;
}

INSTRUMENT_PUBLIC void free(void *block)
{
    if (block && instrument_in_program)
        INSTRUMENT_ACCESS(forget, block, malloc_usable_size(block), "free");
    CALL_NEXT(, free, block);
}

INSTRUMENT_PUBLIC void *realloc(void *block, size_t bytes)
{
    void *moved = NULL;
    if (block && instrument_in_program)
        INSTRUMENT_ACCESS(forget, block, malloc_usable_size(block), "realloc");
    CALL_NEXT(moved =, realloc, block, bytes);
    return moved;
}

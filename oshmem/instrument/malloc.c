/* Memory that returns to malloc, from anywhere in the process. */
#include <malloc.h>
#include <stdlib.h>

#include "instrument/instrument.h"

INSTRUMENT_PUBLIC void free(void *block)
{
    /* dlsym may call free while it looks for free. That block is lost. */
    static BASE_THREAD_LOCAL volatile bool looking;
    if (!block || looking)
        return;
    looking = true;
    void (*next)(void *) = INSTRUMENT_NEXT(free);
    looking = false;
    if (instrument_in_program)
        INSTRUMENT_ACCESS(forget, block, malloc_usable_size(block), "free");
    next(block);
}

INSTRUMENT_PUBLIC void *realloc(void *block, size_t bytes)
{
    if (block && instrument_in_program)
        INSTRUMENT_ACCESS(forget, block, malloc_usable_size(block), "realloc");
    return INSTRUMENT_NEXT(realloc)(block, bytes);
}

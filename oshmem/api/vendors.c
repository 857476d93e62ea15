/* Other libraries' names for our routines. They have no twins of their own, and call the standard's
 * name, so a profiling tool sees that routine. */
#include <shmemx.h>

/* ISO C forbids returning a void expression, which lets one macro serve every result type. */
#pragma GCC diagnostic ignored "-Wpedantic"
#define FORWARD(Result, name, standard, parameters, arguments) \
    Result(name) parameters                                    \
    {                                                          \
        return (standard)arguments;                            \
    }
ISOMER_SANDIA(FORWARD)
ISOMER_OMPI(FORWARD)

void *shmemx_malloc_with_hint(size_t size, long hint)
{
    (void)hint;
    return shmem_malloc(size);
}

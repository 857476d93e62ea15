/* Our constants and handles mean something else to another OpenSHMEM library, so such a pair must
 * not link. Each call that starts the library therefore also calls a function that only Isomer has.
 * A file with no such call refers to nothing, so a build system's probe for the header still links
 * alone. */
#ifndef ISOMER_LINKING_H
#define ISOMER_LINKING_H

#pragma GCC system_header

#include "define.h"

/* The pointer leads to the real routine. Being volatile, it cannot be inlined in its turn. */
#define ISOMER_REAL(Result, name, parameters)    \
    Result(*volatile routine) parameters = name; \
    isomer_header_needs_isomer_library()

ISOMER_DEFINE(void, shmem_init, (void), )
{
    ISOMER_REAL(void, shmem_init, (void));
    routine();
}

ISOMER_DEFINE(int, shmem_init_thread, (int requested, int *provided), int requested,
              int *provided, )
{
    ISOMER_REAL(int, shmem_init_thread, (int, int *));
    return routine(requested, provided);
}

ISOMER_DEFINE(void, start_pes, (int npes), int npes, )
{
    ISOMER_REAL(void, start_pes, (int));
    routine(npes);
}

#endif

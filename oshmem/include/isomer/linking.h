/* Our constants and handles mean something else to another OpenSHMEM library, so such a pair must
 * not link. Each call that starts the library therefore also calls a function that only Isomer has.
 * A file with no such call refers to nothing, so a build system's probe for the header still links
 * alone. */
#ifndef ISOMER_LINKING_H
#define ISOMER_LINKING_H

#pragma GCC system_header

/* The pointer leads to the real routine. Being volatile, it cannot be inlined in its turn. */
#define ISOMER_REAL(Result, name, parameters)    \
    Result(*volatile routine) parameters = name; \
    isomer_header_needs_isomer_library()

ISOMER_HEAD void shmem_init(ISOMER_VOID) ISOMER_TAIL
{
    ISOMER_REAL(void, shmem_init, (void));
    routine();
}

ISOMER_HEAD int shmem_init_thread(int requested, int *provided ISOMER_LAST) ISOMER_TAIL
{
    ISOMER_REAL(int, shmem_init_thread, (int, int *));
    return routine(requested, provided);
}

ISOMER_HEAD void start_pes(int npes ISOMER_LAST) ISOMER_TAIL
{
    ISOMER_REAL(void, start_pes, (int));
    routine(npes);
}

#endif

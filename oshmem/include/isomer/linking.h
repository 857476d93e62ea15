/* Our constants and handles mean something else to another OpenSHMEM library, so such a pair must
 * not link. Each call that starts the library therefore also calls a function that only Isomer has.
 * A file with no such call refers to nothing, so a build system's probe for the header still links
 * alone. A program can still define these routines, or take their address. */
#ifndef ISOMER_LINKING_H
#define ISOMER_LINKING_H

#if defined(__clang__) && defined(__cplusplus)
/* clang++ lets no program redefine an inline function. This is an overload that wins each call,
 * and that has no address because its condition depends on an argument. */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
#define ISOMER_STARTER(Result, name, parameters, ...)           \
    extern "C++" inline Result name(__VA_ARGS__ int isomer = 1) \
        __attribute__((__enable_if__(isomer, "")))
#else
#define ISOMER_STARTER(Result, name, parameters, ...) \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__)) Result name parameters
#endif

/* The pointer leads to the real routine. Being volatile, it cannot be inlined in its turn. */
#define ISOMER_REAL(Result, name, parameters)    \
    Result(*volatile routine) parameters = name; \
    isomer_header_needs_isomer_library()

ISOMER_STARTER(void, shmem_init, (void), )
{
    ISOMER_REAL(void, shmem_init, (void));
    routine();
}

ISOMER_STARTER(int, shmem_init_thread, (int requested, int *provided), int requested,
               int *provided, )
{
    ISOMER_REAL(int, shmem_init_thread, (int, int *));
    return routine(requested, provided);
}

ISOMER_STARTER(void, start_pes, (int npes), int npes, )
{
    ISOMER_REAL(void, start_pes, (int));
    routine(npes);
}

#if defined(__clang__) && defined(__cplusplus)
#pragma clang diagnostic pop
#endif

#endif

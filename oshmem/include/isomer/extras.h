/* Bitwise routines on the plain signed types, which the standard leaves out and programs use. They
 * forward to the exact-width forms, so the library exports only the standard's names. */
#ifndef ISOMER_EXTRAS_H
#define ISOMER_EXTRAS_H

#define ISOMER_EXTRA static __inline__ __attribute__((__unused__))

#define ISOMER_EXTRA_AMO(name, T, as, As, op)                                                     \
    ISOMER_EXTRA void shmem_ctx_##name##_atomic##op(shmem_ctx_t ctx, T *dest, T value, int pe)    \
    {                                                                                             \
        shmem_ctx_##as##_atomic##op(ctx, ISOMER_CAST(As *, dest), value, pe);                     \
    }                                                                                             \
    ISOMER_EXTRA T shmem_ctx_##name##_atomic_fetch##op(shmem_ctx_t ctx, T *dest, T value, int pe) \
    {                                                                                             \
        return shmem_ctx_##as##_atomic_fetch##op(ctx, ISOMER_CAST(As *, dest), value, pe);        \
    }                                                                                             \
    ISOMER_EXTRA void shmem_ctx_##name##_atomic_fetch##op##_nbi(shmem_ctx_t ctx, T *fetch,        \
                                                                T *dest, T value, int pe)         \
    {                                                                                             \
        shmem_ctx_##as##_atomic_fetch##op##_nbi(ctx, ISOMER_CAST(As *, fetch),                    \
                                                ISOMER_CAST(As *, dest), value, pe);              \
    }                                                                                             \
    ISOMER_EXTRA void shmem_##name##_atomic##op(T *dest, T value, int pe)                         \
    {                                                                                             \
        shmem_##as##_atomic##op(ISOMER_CAST(As *, dest), value, pe);                              \
    }                                                                                             \
    ISOMER_EXTRA T shmem_##name##_atomic_fetch##op(T *dest, T value, int pe)                      \
    {                                                                                             \
        return shmem_##as##_atomic_fetch##op(ISOMER_CAST(As *, dest), value, pe);                 \
    }                                                                                             \
    ISOMER_EXTRA void shmem_##name##_atomic_fetch##op##_nbi(T *fetch, T *dest, T value, int pe)   \
    {                                                                                             \
        shmem_##as##_atomic_fetch##op##_nbi(ISOMER_CAST(As *, fetch), ISOMER_CAST(As *, dest),    \
                                            value, pe);                                           \
    }

#define ISOMER_EXTRA_REDUCTION(name, T, as, As, op)                                         \
    ISOMER_EXTRA int shmem_##name##op##_reduce(shmem_team_t team, T *dest, const T *source, \
                                               size_t nreduce)                              \
    {                                                                                       \
        return shmem_##as##op##_reduce(team, ISOMER_CAST(As *, dest),                       \
                                       ISOMER_CAST(const As *, source), nreduce);           \
    }

/* clang-format off */
#define ISOMER_EXTRA_OPS(X, ...) X(__VA_ARGS__, _and) X(__VA_ARGS__, _or) X(__VA_ARGS__, _xor)
#define ISOMER_EXTRA_TYPES(X)                                                                      \
    ISOMER_EXTRA_OPS(X, int, int, int32, int32_t)                                                  \
    ISOMER_EXTRA_OPS(X, long, long, int64, int64_t)                                                \
    ISOMER_EXTRA_OPS(X, longlong, long long, int64, int64_t)
/* clang-format on */

ISOMER_EXTRA_TYPES(ISOMER_EXTRA_AMO)
ISOMER_EXTRA_TYPES(ISOMER_EXTRA_REDUCTION)
ISOMER_EXTRA_OPS(ISOMER_EXTRA_REDUCTION, short, short, int16, int16_t)

#endif

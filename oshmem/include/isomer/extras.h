/* Types that the standard leaves out and programs use: the plain signed ones in bitwise routines,
 * and the newer ones in the deprecated atomics. These forward to routines that the standard has, so
 * the library exports only its names. */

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

#define ISOMER_EXTRA_OLD_AMO(name, T, unused)                             \
    ISOMER_EXTRA T shmem_##name##_fetch(const T *source, int pe)          \
    {                                                                     \
        return shmem_##name##_atomic_fetch(source, pe);                   \
    }                                                                     \
    ISOMER_EXTRA void shmem_##name##_set(T *dest, T value, int pe)        \
    {                                                                     \
        shmem_##name##_atomic_set(dest, value, pe);                       \
    }                                                                     \
    ISOMER_EXTRA T shmem_##name##_swap(T *dest, T value, int pe)          \
    {                                                                     \
        return shmem_##name##_atomic_swap(dest, value, pe);               \
    }                                                                     \
    ISOMER_EXTRA T shmem_##name##_cswap(T *dest, T cond, T value, int pe) \
    {                                                                     \
        return shmem_##name##_atomic_compare_swap(dest, cond, value, pe); \
    }                                                                     \
    ISOMER_EXTRA void shmem_##name##_inc(T *dest, int pe)                 \
    {                                                                     \
        shmem_##name##_atomic_inc(dest, pe);                              \
    }                                                                     \
    ISOMER_EXTRA T shmem_##name##_finc(T *dest, int pe)                   \
    {                                                                     \
        return shmem_##name##_atomic_fetch_inc(dest, pe);                 \
    }                                                                     \
    ISOMER_EXTRA void shmem_##name##_add(T *dest, T value, int pe)        \
    {                                                                     \
        shmem_##name##_atomic_add(dest, value, pe);                       \
    }                                                                     \
    ISOMER_EXTRA T shmem_##name##_fadd(T *dest, T value, int pe)          \
    {                                                                     \
        return shmem_##name##_atomic_fetch_add(dest, value, pe);          \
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
ISOMER_UNSIGNED(ISOMER_EXTRA_OLD_AMO, ~)
ISOMER_WIDE_NAMES(ISOMER_EXTRA_OLD_AMO, ~)

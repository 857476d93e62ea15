/* The names that Sandia OpenSHMEM and Open MPI give to routines that the standard has. Each list
 * calls X(Result, vendor's name, standard name, parameters, arguments). Configure scripts probe for
 * these, so each is exported, and has its owner's signature. */
#ifndef ISOMER_VENDORS_H
#define ISOMER_VENDORS_H

/* clang-format off */

/* ---- Sandia: routines from before OpenSHMEM 1.6 took them in ---- */

#define ISOMER_SANDIA_BLOCKED(X, name, T)                                                          \
    X(void, shmemx_##name, shmem_##name,                                                           \
      (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks,       \
       int pe), (dest, source, dst, sst, bsize, nblocks, pe))                                      \
    X(void, shmemx_ctx_##name, shmem_ctx_##name,                                                   \
      (shmem_ctx_t ctx, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,      \
       size_t nblocks, int pe), (ctx, dest, source, dst, sst, bsize, nblocks, pe))
#define ISOMER_SANDIA_SCAN(X, name, T)                                                             \
    X(int, shmemx_##name, shmem_##name,                                                            \
      (shmem_team_t team, T *dest, const T *source, size_t nelems), (team, dest, source, nelems))
#define ISOMER_SANDIA_SIGNAL(X, name)                                                              \
    X(void, shmemx_##name, shmem_##name,                                                           \
      (uint64_t *sig_addr, uint64_t signal, int pe), (sig_addr, signal, pe))

#define ISOMER_SANDIA_RMA(name, T, X)                                                              \
    ISOMER_SANDIA_BLOCKED(X, name##_ibput, T) ISOMER_SANDIA_BLOCKED(X, name##_ibget, T)
#define ISOMER_SANDIA_SCANS(name, T, X)                                                            \
    ISOMER_SANDIA_SCAN(X, name##_sum_inscan, T) ISOMER_SANDIA_SCAN(X, name##_sum_exscan, T)

#define ISOMER_SANDIA(X)                                                                           \
    ISOMER_RMA_TYPES(ISOMER_SANDIA_RMA, X) ISOMER_ARITHMETIC_TYPES(ISOMER_SANDIA_SCANS, X)         \
    ISOMER_SANDIA_SIGNAL(X, signal_add) ISOMER_SANDIA_SIGNAL(X, signal_set)

/* ---- Open MPI: exact-width types, from before OpenSHMEM 1.4 had them ---- */

#define ISOMER_OMPI_RMA(name, T, X)                                                                \
    X(void, shmemx_##name##_p, shmem_##name##_p, (T *dest, T value, int pe), (dest, value, pe))    \
    X(T, shmemx_##name##_g, shmem_##name##_g, (const T *source, int pe), (source, pe))

#define ISOMER_OMPI_UPDATE(X, Result, name, T, op, standard_op)                                    \
    X(Result, shmemx_##name##op, shmem_##name##_atomic##standard_op,                               \
      (T *dest, T value, int pe), (dest, value, pe))
#define ISOMER_OMPI_ATOMICS(name, T, X)                                                            \
    ISOMER_OMPI_UPDATE(X, void, name, T, _set, _set)                                               \
    ISOMER_OMPI_UPDATE(X, void, name, T, _add, _add)                                               \
    ISOMER_OMPI_UPDATE(X, T, name, T, _swap, _swap)                                                \
    ISOMER_OMPI_UPDATE(X, T, name, T, _fadd, _fetch_add)                                           \
    X(void, shmemx_##name##_inc, shmem_##name##_atomic_inc, (T *dest, int pe), (dest, pe))         \
    X(T, shmemx_##name##_finc, shmem_##name##_atomic_fetch_inc, (T *dest, int pe), (dest, pe))     \
    X(T, shmemx_##name##_fetch, shmem_##name##_atomic_fetch,                                       \
      (const T *source, int pe), (source, pe))                                                     \
    X(T, shmemx_##name##_cswap, shmem_##name##_atomic_compare_swap,                                \
      (T *dest, T cond, T value, int pe), (dest, cond, value, pe))                                 \
    X(void, shmemx_##name##_wait_until, shmem_##name##_wait_until,                                 \
      (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value))

#define ISOMER_OMPI_BITS(X, name, T, op)                                                           \
    ISOMER_OMPI_UPDATE(X, void, name, T, _atomic##op, op)                                          \
    ISOMER_OMPI_UPDATE(X, T, name, T, _atomic_fetch##op, _fetch##op)
#define ISOMER_OMPI_BITWISE(name, T, X)                                                            \
    ISOMER_OMPI_BITS(X, name, T, _and) ISOMER_OMPI_BITS(X, name, T, _or)                           \
    ISOMER_OMPI_BITS(X, name, T, _xor)

/* Open MPI also has these under shmem_ names. `as` is the plain type of the same width. */
#define ISOMER_OMPI_WAIT(X, prefix, name, T)                                                       \
    X(void, prefix##name##_wait, shmem_##name##_wait_until,                                        \
      (T *ivar, T cmp_value), (ivar, SHMEM_CMP_NE, cmp_value))
#define ISOMER_OMPI_REDUCTION(X, prefix, name, T, as, op)                                          \
    X(void, prefix##name##op, shmem_##as##op,                                                      \
      (T *dest, const T *source, int nreduce, ISOMER_ACTIVE_SET, T *pWrk, long *pSync),            \
      (dest, source, nreduce, PE_start, logPE_stride, PE_size, pWrk, pSync))
#define ISOMER_OMPI_REDUCTIONS(...)                                                                \
    ISOMER_OMPI_REDUCTION(__VA_ARGS__, _and_to_all) ISOMER_OMPI_REDUCTION(__VA_ARGS__, _or_to_all) \
    ISOMER_OMPI_REDUCTION(__VA_ARGS__, _xor_to_all)                                                \
    ISOMER_OMPI_REDUCTION(__VA_ARGS__, _max_to_all) ISOMER_OMPI_REDUCTION(__VA_ARGS__, _min_to_all)\
    ISOMER_OMPI_REDUCTION(__VA_ARGS__, _sum_to_all) ISOMER_OMPI_REDUCTION(__VA_ARGS__, _prod_to_all)
#define ISOMER_OMPI_TWICE_NAMED(X, prefix)                                                         \
    ISOMER_OMPI_WAIT(X, prefix, int32, int32_t) ISOMER_OMPI_WAIT(X, prefix, int64, int64_t)        \
    ISOMER_OMPI_REDUCTIONS(X, prefix, int16, int16_t, short)                                       \
    ISOMER_OMPI_REDUCTIONS(X, prefix, int32, int32_t, int)                                         \
    ISOMER_OMPI_REDUCTIONS(X, prefix, int64, int64_t, long)

#define ISOMER_OMPI(X)                                                                             \
    ISOMER_OMPI_RMA(int16, int16_t, X) ISOMER_INT_WIDE(ISOMER_OMPI_RMA, X)                         \
    ISOMER_INT_WIDE(ISOMER_OMPI_ATOMICS, X) ISOMER_INT_WIDE(ISOMER_OMPI_BITWISE, X)                \
    ISOMER_UINT_WIDE(ISOMER_OMPI_BITWISE, X) ISOMER_OMPI_TWICE_NAMED(X, shmemx_)

/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define ISOMER_VENDOR_PROTOTYPE(Result, name, standard, parameters, arguments) \
    Result name parameters;
ISOMER_SANDIA(ISOMER_VENDOR_PROTOTYPE)
ISOMER_OMPI(ISOMER_VENDOR_PROTOTYPE)

/* Open MPI's hints are advice, and every block of the default heap suits them. */
enum {
    SHMEM_HINT_NONE = 0,
    SHMEM_HINT_LOW_LAT_MEM = 1 << 0,
    SHMEM_HINT_HIGH_BW_MEM = 1 << 1,
    SHMEM_HINT_NEAR_NIC_MEM = 1 << 2,
    SHMEM_HINT_DEVICE_GPU_MEM = 1 << 3,
    SHMEM_HINT_DEVICE_NIC_MEM = 1 << 4,
    SHMEM_HINT_PSYNC = 1 << 16,
    SHMEM_HINT_PWORK = 1 << 17,
    SHMEM_HINT_ATOMICS = 1 << 18
};
void *shmemx_malloc_with_hint(size_t size, long hint);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#define ISOMER_VENDOR_INLINE(Result, name, standard, parameters, arguments) \
    ISOMER_EXTRA Result name parameters                                     \
    {                                                                       \
        standard arguments;                                                 \
    }
ISOMER_OMPI_TWICE_NAMED(ISOMER_VENDOR_INLINE, shmem_)

#if defined(ISOMER_GENERICS_H) || defined(ISOMER_OVERLOADS_H)
#define shmemx_ibput(...) shmem_ibput(__VA_ARGS__)
#define shmemx_ibget(...) shmem_ibget(__VA_ARGS__)
#define shmemx_sum_inscan(...) shmem_sum_inscan(__VA_ARGS__)
#define shmemx_sum_exscan(...) shmem_sum_exscan(__VA_ARGS__)
#define shmemx_signal_add(...) shmem_signal_add(__VA_ARGS__)
#define shmemx_signal_set(...) shmem_signal_set(__VA_ARGS__)
#endif

#endif

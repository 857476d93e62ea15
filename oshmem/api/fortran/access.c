/* Fortran: puts, gets, atomics, waits and ordering. */
#include "api/fortran/fortran.h"

/* ---- Puts and gets ---- */

#define COPY(name, routine)                                                                       \
    FORTRAN(void, shmem_##name, void *dest, const void *source, const int *nelems, const int *pe) \
    {                                                                                             \
        pshmem_##routine(dest, source, FORTRAN_COUNT(nelems), *pe);                               \
    }
#define CONTIGUOUS(type, size, c_size)             \
    COPY(type##put##size, put##c_size)             \
    COPY(type##get##size, get##c_size)             \
    COPY(type##put##size##_nbi, put##c_size##_nbi) \
    COPY(type##get##size##_nbi, get##c_size##_nbi)

#define STRIDED(name, routine)                                                                  \
    FORTRAN(void, shmem_##name, void *dest, const void *source, const int *dst, const int *sst, \
            const int *nelems, const int *pe)                                                   \
    {                                                                                           \
        pshmem_##routine(dest, source, *dst, *sst, FORTRAN_COUNT(nelems), *pe);                 \
    }

/* A name has a type before the operation, or a size after it. The sizes 4 and 8 count bytes. */
#define RMA(type, size, bits)             \
    CONTIGUOUS(type, size, bits)          \
    STRIDED(type##iput##size, iput##bits) \
    STRIDED(type##iget##size, iget##bits)
RMA(integer_, , 32)
RMA(logical_, , 32)
RMA(real_, , 32)
RMA(double_, , 64)
RMA(complex_, , 64)
RMA(, 4, 32)
RMA(, 8, 64)
RMA(, 32, 32)
RMA(, 64, 64)
RMA(, 128, 128)
CONTIGUOUS(character_, , mem)
CONTIGUOUS(, mem, mem)

/* ---- Atomics ---- */

#define SWAP(name, c_name, T)                                       \
    FORTRAN(T, name##_swap, T *dest, const T *value, const int *pe) \
    {                                                               \
        return pshmem_##c_name##_atomic_swap(dest, *value, *pe);    \
    }

#define EXTENDED_ATOMICS(name, c_name, T)                             \
    SWAP(name, c_name, T)                                             \
    FORTRAN(T, name##_fetch, const T *source, const int *pe)          \
    {                                                                 \
        return pshmem_##c_name##_atomic_fetch(source, *pe);           \
    }                                                                 \
    FORTRAN(void, name##_set, T *dest, const T *value, const int *pe) \
    {                                                                 \
        pshmem_##c_name##_atomic_set(dest, *value, *pe);              \
    }

#define INTEGER_ATOMICS(name, c_name, T)                                            \
    EXTENDED_ATOMICS(name, c_name, T)                                               \
    FORTRAN(T, name##_cswap, T *dest, const T *cond, const T *value, const int *pe) \
    {                                                                               \
        return pshmem_##c_name##_atomic_compare_swap(dest, *cond, *value, *pe);     \
    }                                                                               \
    FORTRAN(void, name##_add, T *dest, const T *value, const int *pe)               \
    {                                                                               \
        pshmem_##c_name##_atomic_add(dest, *value, *pe);                            \
    }                                                                               \
    FORTRAN(T, name##_fadd, T *dest, const T *value, const int *pe)                 \
    {                                                                               \
        return pshmem_##c_name##_atomic_fetch_add(dest, *value, *pe);               \
    }                                                                               \
    FORTRAN(void, name##_inc, T *dest, const int *pe)                               \
    {                                                                               \
        pshmem_##c_name##_atomic_inc(dest, *pe);                                    \
    }                                                                               \
    FORTRAN(T, name##_finc, T *dest, const int *pe)                                 \
    {                                                                               \
        return pshmem_##c_name##_atomic_fetch_inc(dest, *pe);                       \
    }
INTEGER_ATOMICS(shmem_int4, int32, int32_t)
INTEGER_ATOMICS(shmem_int8, int64, int64_t)
EXTENDED_ATOMICS(shmem_real4, float, float)
EXTENDED_ATOMICS(shmem_real8, double, double)
SWAP(shmem, int, int)

/* ---- Waits and ordering ---- */

#define WAITS(name, c_name, T)                                                    \
    FORTRAN(void, name##_wait, T *ivar, const T *cmp_value)                       \
    {                                                                             \
        pshmem_##c_name##_wait_until(ivar, SHMEM_CMP_NE, *cmp_value);             \
    }                                                                             \
    FORTRAN(void, name##_wait_until, T *ivar, const int *cmp, const T *cmp_value) \
    {                                                                             \
        pshmem_##c_name##_wait_until(ivar, *cmp, *cmp_value);                     \
    }
WAITS(shmem_int4, int32, int32_t)
WAITS(shmem_int8, int64, int64_t)
WAITS(shmem, int, int)

FORTRAN(void, shmem_fence, void)
{
    pshmem_fence();
}

FORTRAN(void, shmem_quiet, void)
{
    pshmem_quiet();
}

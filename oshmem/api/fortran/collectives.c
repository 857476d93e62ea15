/* Fortran: collectives. */
#include <stdlib.h>
#include <string.h>

#include "api/fortran/fortran.h"
#include "base/util.h"
#include "team/active_set.h"

/* pSync is an array of INTEGER, so it may begin halfway through a long. shmem.fh leaves room to
 * skip that half. */
static long *as_longs(int *pSync)
{
    return (long *)(void *)(pSync + (uintptr_t)pSync % sizeof(long) / sizeof(int));
}

#define ACTIVE_SET const int *PE_start, const int *logPE_stride, const int *PE_size
#define SET *PE_start, *logPE_stride, *PE_size

FORTRAN(void, shmem_barrier_all, void)
{
    pshmem_barrier_all();
}

FORTRAN(void, shmem_barrier, ACTIVE_SET, int *pSync)
{
    pshmem_barrier(SET, as_longs(pSync));
}

/* ---- Moving data ---- */

#define PLAIN(name, routine)                                                                       \
    FORTRAN(void, name, void *dest, const void *source, const int *nelems, ACTIVE_SET, int *pSync) \
    {                                                                                              \
        routine(dest, source, FORTRAN_COUNT(nelems), SET, as_longs(pSync));                        \
    }

/* The sizes 4 and 8 count bytes. */
#define SPREADING(size, bits)                                                               \
    PLAIN(shmem_collect##size, pshmem_collect##bits)                                        \
    PLAIN(shmem_fcollect##size, pshmem_fcollect##bits)                                      \
    FORTRAN(void, shmem_broadcast##size, void *dest, const void *source, const int *nelems, \
            const int *PE_root, ACTIVE_SET, int *pSync)                                     \
    {                                                                                       \
        pshmem_broadcast##bits(dest, source, FORTRAN_COUNT(nelems), *PE_root, SET,          \
                               as_longs(pSync));                                            \
    }
SPREADING(4, 32)
SPREADING(8, 64)
SPREADING(32, 32)
SPREADING(64, 64)

#define EXCHANGES(bits)                                                                  \
    PLAIN(shmem_alltoall##bits, pshmem_alltoall##bits)                                   \
    FORTRAN(void, shmem_alltoalls##bits, void *dest, const void *source, const int *dst, \
            const int *sst, const int *nelems, ACTIVE_SET, int *pSync)                   \
    {                                                                                    \
        pshmem_alltoalls##bits(dest, source, *dst, *sst, FORTRAN_COUNT(nelems), SET,     \
                               as_longs(pSync));                                         \
    }
ISOMER_OLD_SIZES(EXCHANGES)

/* ---- Reductions ---- */

#define REDUCTION(name, c_name, op)                                                              \
    FORTRAN(void, shmem_##name##op##_to_all, void *dest, const void *source, const int *nreduce, \
            ACTIVE_SET, void *pWrk, int *pSync)                                                  \
    {                                                                                            \
        pshmem_##c_name##op##_to_all(dest, source, *nreduce, SET, pWrk, as_longs(pSync));        \
    }
#define COMPLEX_REDUCTIONS(name, c_name) \
    REDUCTION(name, c_name, _sum) REDUCTION(name, c_name, _prod)
#define REAL_REDUCTIONS(name, c_name) \
    COMPLEX_REDUCTIONS(name, c_name) REDUCTION(name, c_name, _max) REDUCTION(name, c_name, _min)
#define INTEGER_REDUCTIONS(name, c_name) \
    REAL_REDUCTIONS(name, c_name)        \
    REDUCTION(name, c_name, _and) REDUCTION(name, c_name, _or) REDUCTION(name, c_name, _xor)
INTEGER_REDUCTIONS(int4, int)
INTEGER_REDUCTIONS(int8, long)
REAL_REDUCTIONS(real4, float)
REAL_REDUCTIONS(real8, double)
COMPLEX_REDUCTIONS(comp4, complexf)
COMPLEX_REDUCTIONS(comp8, complexd)

/* REAL*16 is IEEE's quadruple precision, which on x86-64 is no type of C's interface. */
#if __LDBL_MANT_DIG__ == 113
REAL_REDUCTIONS(real16, longdouble)
#else
__extension__ typedef __float128 quad;

/* Each member reads every source, in one order, so that all get the same bits. `dest` is written
 * only after all have read, as it may be the source. */
#define QUAD_REDUCTION(op, combined)                                                             \
    FORTRAN(void, shmem_real16##op##_to_all, void *dest, const void *source, const int *nreduce, \
            ACTIVE_SET, void *pWrk, int *pSync)                                                  \
    {                                                                                            \
        (void)pWrk;                                                                              \
        size_t nelems = FORTRAN_COUNT(nreduce);                                                  \
        pshmem_sync(SET, as_longs(pSync));                                                       \
        if (!team_active_set_has_me(&(struct team_active_set){SET, NULL}))                       \
            return;                                                                              \
        quad *all = base_calloc(2 * nelems + 1, sizeof(quad)), *next = all + nelems;             \
        pshmem_get128(all, source, nelems, *PE_start);                                           \
        for (int member = 1; member < *PE_size; member++) {                                      \
            pshmem_get128(next, source, nelems, *PE_start + (member << *logPE_stride));          \
            for (size_t i = 0; i < nelems; i++)                                                  \
                all[i] = combined;                                                               \
        }                                                                                        \
        pshmem_sync(SET, as_longs(pSync));                                                       \
        memcpy(dest, all, nelems * sizeof(quad));                                                \
        free(all);                                                                               \
    }
QUAD_REDUCTION(_sum, all[i] + next[i])
QUAD_REDUCTION(_prod, all[i] * next[i])
QUAD_REDUCTION(_max, BASE_MAX(all[i], next[i]))
QUAD_REDUCTION(_min, BASE_MIN(all[i], next[i]))
#endif

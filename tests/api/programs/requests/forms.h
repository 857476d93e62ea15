/* What C and C++ share of the calls of every form. */
#include <shmemx.h>

#include "tests/support/check.h"

/* Of the PEs' numbers plus one. */
#define FOLD(T, name, expression)                          \
    static T fold_##name(void)                             \
    {                                                      \
        T result = 1;                                      \
        for (long next = 2; next <= shmem_n_pes(); next++) \
            result = expression;                           \
        return result;                                     \
    }
FOLD(long, _and_reduce_nb, result &next)
FOLD(long, _or_reduce_nb, result | next)
FOLD(long, _xor_reduce_nb, result ^ next)
FOLD(long, _max_reduce_nb, next)
FOLD(long, _min_reduce_nb, result)
FOLD(long, _sum_reduce_nb, result + next)
FOLD(long, _prod_reduce_nb, result *next)

/* Each PE brings its number plus one in every element. */
#define TRY(routine, T, index, expected, ...)                                       \
    {                                                                               \
        static T dest[8], source[8];                                                \
        shmemx_req_h request;                                                       \
        for (int i = 0; i < 8; i++)                                                 \
            source[i] = (T)(shmem_my_pe() + 1);                                     \
        CHECK(routine(SHMEM_TEAM_WORLD, dest, source, __VA_ARGS__, &request) == 0); \
        CHECK(shmemx_req_wait(&request) == 0);                                      \
        CHECK_THAT(dest[index] == (T)(expected), "%s on %s", #routine, #T);         \
    }
#define TRY_DATA(prefix, suffix, T)                \
    TRY(prefix##_broadcast##suffix, T, 1, 3, 2, 2) \
    TRY(prefix##_fcollect##suffix, T, 3, 2, 2)     \
    TRY(prefix##_alltoall##suffix, T, 5, 3, 2)

#define TRY_REDUCTION(prefix, T, op) TRY(prefix##op, T, 1, fold_##op(), 2)

/* The generic names expand the library's lists of types, which cannot be nested, so these are our
 * own: one type from each of the smaller lists. */
/* clang-format off */
#define LOGICAL(X, op)    X(shmemx, int, op) X(shmemx, long long, op) X(shmemx, unsigned long, op) \
                          X(shmemx, unsigned char, op) X(shmemx, short, op)
#define ORDERED(X, op)    LOGICAL(X, op) X(shmemx, char, op) X(shmemx, float, op)                  \
                          X(shmemx, long double, op)
#define ARITHMETIC(X, op) ORDERED(X, op) X(shmemx, isomer_complexd, op)
#define DATA(prefix, T, suffix) TRY_DATA(prefix, suffix, T)
/* clang-format on */

static void try_generic_forms(void)
{
    ORDERED(DATA, _nb)
    LOGICAL(TRY_REDUCTION, _and_reduce_nb)
    LOGICAL(TRY_REDUCTION, _or_reduce_nb)
    LOGICAL(TRY_REDUCTION, _xor_reduce_nb)
    ORDERED(TRY_REDUCTION, _max_reduce_nb)
    ORDERED(TRY_REDUCTION, _min_reduce_nb)
    ARITHMETIC(TRY_REDUCTION, _sum_reduce_nb)
    ARITHMETIC(TRY_REDUCTION, _prod_reduce_nb)
}

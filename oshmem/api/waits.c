/* Waits and tests. */
#include "api/api.h"
#include "base/wait.h"
#include "core/access.h"
#include "core/condition.h"

_Static_assert(CORE_EQ == SHMEM_CMP_EQ && CORE_NE == SHMEM_CMP_NE && CORE_GT == SHMEM_CMP_GT &&
                   CORE_GE == SHMEM_CMP_GE && CORE_LT == SHMEM_CMP_LT && CORE_LE == SHMEM_CMP_LE,
               "comparisons pass through unchanged");

static bool all(const char *routine, const struct core_condition *condition, bool block)
{
    API_ENTER(routine, API_WAITING);
    return core_await_all(condition, block);
}

static size_t any(const char *routine, const struct core_condition *condition, bool block)
{
    API_ENTER(routine, API_WAITING);
    return core_await_any(condition, block);
}

static size_t some(const char *routine, const struct core_condition *condition, size_t *indices,
                   bool block)
{
    API_ENTER(routine, API_WAITING);
    return core_await_some(condition, indices, block);
}

#define CONDITION(T, ivars, nelems, status, cmp, values, vector)                            \
    (&(struct core_condition){ivars, nelems, status, cmp, values, vector, API_IS_SIGNED(T), \
                              sizeof(T)})
#define SINGLE(T, cmp) CONDITION(T, ivar, 1, NULL, cmp, &cmp_value, false)

#define ONE(name, T, unused)                                            \
    API(void, shmem_##name##_wait_until, T *ivar, int cmp, T cmp_value) \
    {                                                                   \
        all(API_NAME, SINGLE(T, cmp), true);                            \
    }                                                                   \
    API(int, shmem_##name##_test, T *ivar, int cmp, T cmp_value)        \
    {                                                                   \
        return all(API_NAME, SINGLE(T, cmp), false);                    \
    }
ISOMER_WAIT_TYPES(ONE, ~)

#define SEARCHES(prefix, suffix, T, parameter, condition, block)                           \
    API(size_t, prefix##_any##suffix, T *ivars, size_t nelems, const int *status, int cmp, \
        parameter)                                                                         \
    {                                                                                      \
        return any(API_NAME, condition, block);                                            \
    }                                                                                      \
    API(size_t, prefix##_some##suffix, T *ivars, size_t nelems, size_t *indices,           \
        const int *status, int cmp, parameter)                                             \
    {                                                                                      \
        return some(API_NAME, condition, indices, block);                                  \
    }

#define SET(prefix, suffix, T, parameter, condition)                                         \
    API(void, prefix##_wait_until_all##suffix, T *ivars, size_t nelems, const int *status,   \
        int cmp, parameter)                                                                  \
    {                                                                                        \
        all(API_NAME, condition, true);                                                      \
    }                                                                                        \
    API(int, prefix##_test_all##suffix, T *ivars, size_t nelems, const int *status, int cmp, \
        parameter)                                                                           \
    {                                                                                        \
        return all(API_NAME, condition, false);                                              \
    }                                                                                        \
    SEARCHES(prefix##_wait_until, suffix, T, parameter, condition, true)                     \
    SEARCHES(prefix##_test, suffix, T, parameter, condition, false)

#define MANY(name, T, prefix)                                        \
    SET(prefix##name, , T, T cmp_value,                              \
        CONDITION(T, ivars, nelems, status, cmp, &cmp_value, false)) \
    SET(prefix##name, _vector, T, const T *cmp_values,               \
        CONDITION(T, ivars, nelems, status, cmp, cmp_values, true))
ISOMER_AMO_TYPES(MANY, shmem_)
ISOMER_SHORTS(MANY, shmemx_)

API(uint64_t, shmem_signal_wait_until, uint64_t *sig_addr, int cmp, uint64_t cmp_value)
{
    API_ENTER(API_NAME, API_WAITING);
    return core_await_value(CONDITION(uint64_t, sig_addr, 1, NULL, cmp, &cmp_value, false));
}

API(uint64_t, shmem_signal_fetch, const uint64_t *sig_addr)
{
    API_ENTER(API_NAME, API_WAITING);
    core_symmetric("sig_addr", sig_addr, sizeof *sig_addr, sizeof *sig_addr, CORE_ATOMIC_READ);
    base_progress();                                    /* programs poll with this */
    return __atomic_load_n(sig_addr, __ATOMIC_ACQUIRE); /* pairs with the update's release */
}

/* The deprecated names. */

#define OLD(name, T, unused)                             \
    API(void, shmem_##name##_wait, T *ivar, T cmp_value) \
    {                                                    \
        all(API_NAME, SINGLE(T, SHMEM_CMP_NE), true);    \
    }
ISOMER_OLD_INTEGERS(OLD, ~)

API(void, shmem_wait, long *ivar, long cmp_value)
{
    all(API_NAME, SINGLE(long, SHMEM_CMP_NE), true);
}

API(void, shmem_wait_until, long *ivar, int cmp, long cmp_value)
{
    all(API_NAME, SINGLE(long, cmp), true);
}

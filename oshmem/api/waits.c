/* Waits and tests. */
#include "api/api.h"
#include "base/wait.h"
#include "core/access.h"
#include "core/condition.h"

_Static_assert(CORE_EQ == SHMEM_CMP_EQ && CORE_NE == SHMEM_CMP_NE && CORE_GT == SHMEM_CMP_GT &&
                   CORE_GE == SHMEM_CMP_GE && CORE_LT == SHMEM_CMP_LT && CORE_LE == SHMEM_CMP_LE,
               "comparisons pass through unchanged");

#define AWAIT(Result, action, ...)                                                              \
    API_ENTER(call, DIAGNOSE_WAITING);                                                          \
    Result result;                                                                              \
    API_WATCH_FOR(result, result = action, DIAGNOSE_WAIT, .condition = condition, __VA_ARGS__); \
    return result

static bool all(struct api_call call, const struct core_condition *condition, bool block)
{
    AWAIT(bool, core_await_all(condition, block), .search = DIAGNOSE_ALL);
}

static size_t any(struct api_call call, const struct core_condition *condition, bool block)
{
    AWAIT(size_t, core_await_any(condition, block), .search = DIAGNOSE_ANY);
}

static size_t some(struct api_call call, const struct core_condition *condition, size_t *indices,
                   bool block)
{
    AWAIT(size_t, core_await_some(condition, indices, block), .search = DIAGNOSE_SOME,
          .indices = indices);
}

static uint64_t value(struct api_call call, const struct core_condition *condition)
{
    AWAIT(uint64_t, core_await_value(condition), .search = DIAGNOSE_VALUE);
}

#define CONDITION(T, ivars, nelems, status, cmp, values, vector)                            \
    (&(struct core_condition){ivars, nelems, status, cmp, values, vector, API_IS_SIGNED(T), \
                              sizeof(T)})
#define SINGLE(T, cmp) CONDITION(T, ivar, 1, NULL, cmp, &cmp_value, false)

#define ONE(name, T, unused)                                            \
    API(void, shmem_##name##_wait_until, T *ivar, int cmp, T cmp_value) \
    {                                                                   \
        all(API_CALL, SINGLE(T, cmp), true);                            \
    }                                                                   \
    API(int, shmem_##name##_test, T *ivar, int cmp, T cmp_value)        \
    {                                                                   \
        return all(API_CALL, SINGLE(T, cmp), false);                    \
    }
ISOMER_WAIT_TYPES(ONE, ~)

#define SEARCHES(prefix, suffix, T, parameter, condition, block)                           \
    API(size_t, prefix##_any##suffix, T *ivars, size_t nelems, const int *status, int cmp, \
        parameter)                                                                         \
    {                                                                                      \
        return any(API_CALL, condition, block);                                            \
    }                                                                                      \
    API(size_t, prefix##_some##suffix, T *ivars, size_t nelems, size_t *indices,           \
        const int *status, int cmp, parameter)                                             \
    {                                                                                      \
        return some(API_CALL, condition, indices, block);                                  \
    }

#define SET(prefix, suffix, T, parameter, condition)                                         \
    API(void, prefix##_wait_until_all##suffix, T *ivars, size_t nelems, const int *status,   \
        int cmp, parameter)                                                                  \
    {                                                                                        \
        all(API_CALL, condition, true);                                                      \
    }                                                                                        \
    API(int, prefix##_test_all##suffix, T *ivars, size_t nelems, const int *status, int cmp, \
        parameter)                                                                           \
    {                                                                                        \
        return all(API_CALL, condition, false);                                              \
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
    return value(API_CALL, CONDITION(uint64_t, sig_addr, 1, NULL, cmp, &cmp_value, false));
}

/* It is a wait for a condition that always holds. */
API(uint64_t, shmem_signal_fetch, const uint64_t *sig_addr)
{
    base_progress(); /* programs poll with this */
    return value(API_CALL, CONDITION(uint64_t, sig_addr, 1, NULL, CORE_GE, &(uint64_t){0}, false));
}

/* The deprecated names. */

#define OLD(name, T, unused)                             \
    API(void, shmem_##name##_wait, T *ivar, T cmp_value) \
    {                                                    \
        all(API_CALL, SINGLE(T, SHMEM_CMP_NE), true);    \
    }
ISOMER_OLD_INTEGERS(OLD, ~)

API(void, shmem_wait, long *ivar, long cmp_value)
{
    all(API_CALL, SINGLE(long, SHMEM_CMP_NE), true);
}

API(void, shmem_wait_until, long *ivar, int cmp, long cmp_value)
{
    all(API_CALL, SINGLE(long, cmp), true);
}

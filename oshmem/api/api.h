/* What the public routines share. Each is defined under its pshmem_ name, with the shmem_ name as a
 * weak alias, and none calls another by its shmem_ name, so a profiler sees each call once. */
#ifndef API_H
#define API_H

#include <pshmem.h>
#include <shmemx.h>

#include "base/message.h"
#include "diagnose/profile/record.h"
#include "job/job.h"
#include "team/team.h"

/* Begins the definition of a standard routine:  API(int, shmem_my_pe, void) { ... } */
#define API(Result, name, ...)                                               \
    extern __typeof__(p##name) name __attribute__((weak, alias("p" #name))); \
    Result p##name(__VA_ARGS__)

/* Defines shmem_<name> with a body that sees `routine` and `ctx`. */
#define API_DEFAULT_CTX(Result, name, parameters, ...) \
    API(Result, shmem_##name, API_LIST parameters)     \
    {                                                  \
        const char *routine = "shmem_" #name;          \
        shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;           \
        __VA_ARGS__;                                   \
    }

/* Also defines shmem_ctx_<name>, with the same body. */
#define API_WITH_CTX(Result, name, parameters, ...)                     \
    API_DEFAULT_CTX(Result, name, parameters, __VA_ARGS__)              \
    API(Result, shmem_ctx_##name, shmem_ctx_t ctx, API_LIST parameters) \
    {                                                                   \
        const char *routine = "shmem_ctx_" #name;                       \
        __VA_ARGS__;                                                    \
    }
#define API_LIST(...) __VA_ARGS__

/* The name of the routine that API() began. */
#define API_NAME (&__func__[1])

#define API_IS_SIGNED(T) ((T)-1 < (T)1)

/* Where a profile counts a routine's time. */
enum api_activity { API_COMMUNICATING = PROFILE_COMMUNICATING, API_WAITING = PROFILE_WAITING };

_Noreturn void api_not_running(const char *routine);

BASE_INLINE const char *api_enter(const char *routine, enum api_activity activity)
{
    if (BASE_UNLIKELY(!job_running()))
        api_not_running(routine);
    base_routine = routine;
    if (BASE_UNLIKELY(profile_recording))
        profile_enter(routine, (enum profile_activity)activity);
    return routine;
}

BASE_INLINE void api_leave(const char *const *routine)
{
    (void)routine;
    if (BASE_UNLIKELY(profile_recording))
        profile_leave();
    base_routine = NULL;
}

/* Opens every routine that is off the direct path, until the end of the block: it checks that the
 * library is running, names the routine for messages, and times it for a profile. No second one may
 * begin inside it. */
#define API_ENTER(routine, activity) \
    __attribute__((cleanup(api_leave), unused)) const char *api_call = api_enter(routine, activity)

static inline struct team *api_team(shmem_team_t team)
{
    return team_find((uintptr_t)team);
}

static inline shmem_team_t api_team_handle(const struct team *team)
{
    return team ? (shmem_team_t)team->handle.value : SHMEM_TEAM_INVALID;
}

#endif

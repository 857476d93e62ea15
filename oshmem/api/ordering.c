/* Fence, quiet and locks. */
#include "api/api.h"
#include "core/access.h"
#include "core/lock.h"

/* Whether the context has used nothing but loads and stores. */
BASE_INLINE bool stores_only(shmem_ctx_t ctx)
{
    const struct core_context *context = core_context_find((uintptr_t)ctx);
    return BASE_LIKELY(core_gate_pes(CORE_GATE_BUFFER) && context && !core_wire_if_any(context));
}

static void order_slow(const char *routine, shmem_ctx_t ctx,
                       void (*order)(struct core_context *, int))
{
    API_ENTER(routine, API_COMMUNICATING);
    if (ctx != SHMEM_CTX_INVALID)
        order(core_context((uintptr_t)ctx), SPML_ALL_PES);
}

#define ORDERING(name)                                          \
    BASE_INLINE void name(const char *routine, shmem_ctx_t ctx) \
    {                                                           \
        if (stores_only(ctx))                                   \
            core_##name##_stores();                             \
        else                                                    \
            order_slow(routine, ctx, core_##name);              \
    }                                                           \
    API(void, shmem_##name, void)                               \
    {                                                           \
        name(API_NAME, SHMEM_CTX_DEFAULT);                      \
    }                                                           \
    API(void, shmem_ctx_##name, shmem_ctx_t ctx)                \
    {                                                           \
        name(API_NAME, ctx);                                    \
    }
ORDERING(fence)
ORDERING(quiet)

static void pe_quiet(const char *routine, shmem_ctx_t ctx, const int *target_pes, size_t npes)
{
    API_ENTER(routine, API_COMMUNICATING);
    if (ctx == SHMEM_CTX_INVALID)
        return;
    struct core_context *context = core_context((uintptr_t)ctx);
    if (npes)
        core_check_local("target_pes", target_pes, core_bytes(npes, sizeof *target_pes));
    for (size_t i = 0; i < npes; i++)
        core_quiet(context, core_context_pe(context, target_pes[i]));
}
API_WITH_CTX(void, pe_quiet, (const int *target_pes, size_t npes),
             pe_quiet(routine, ctx, target_pes, npes))

API(void, shmem_set_lock, long *lock)
{
    API_ENTER(API_NAME, API_WAITING);
    core_lock_set(lock);
}

API(int, shmem_test_lock, long *lock)
{
    API_ENTER(API_NAME, API_WAITING);
    return core_lock_try(lock) ? 0 : 1;
}

API(void, shmem_clear_lock, long *lock)
{
    API_ENTER(API_NAME, API_COMMUNICATING);
    core_lock_clear(lock);
}

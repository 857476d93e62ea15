#include "core/context.h"

#include "base/message.h"
#include "core/access.h"
#include "rte/rte.h"

struct core_context core_contexts[CORE_CONTEXT_SLOTS];
static struct core_handles handles = CORE_HANDLES(core_contexts, CORE_DEFAULT_CONTEXT + 1);

struct core_context *core_context_slow(uintptr_t handle)
{
    struct core_context *context = core_context_find(handle);
    if (BASE_UNLIKELY(!context)) {
        if (!handle)
            base_fatal("the context is SHMEM_CTX_INVALID; check what shmem_ctx_create returned");
        if (core_handle_was_issued(&handles, handle))
            base_fatal("context %p was destroyed, by itself or with its team; create another",
                       (void *)handle);
        base_fatal("%p is not a valid context; pass SHMEM_CTX_DEFAULT or one from shmem_ctx_create",
                   (void *)handle);
    }
    if (core_mode.checking && context->sharing == CORE_PRIVATE &&
        !pthread_equal(context->creator, pthread_self()))
        base_fatal("context %p is private to another thread; create one in this thread, or leave "
                   "out SHMEM_CTX_PRIVATE",
                   (void *)handle);
    return context;
}

void core_context_lacks(const struct core_context *context, int pe)
{
    base_fatal("target PE %d does not exist; %s has PEs 0 to %d", pe,
               context->team == core_contexts[CORE_DEFAULT_CONTEXT].team ? "this job"
                                                                         : "the context's team",
               context->members.size - 1);
}

static void set_up(struct core_context *context, const struct core_members *members, uintptr_t team,
                   enum core_sharing sharing)
{
    context->members = *members;
    context->wired_to_neighbour = false;
    context->sharing = sharing;
    context->creator = pthread_self();
    context->team = team; /* pairs with the load in core_contexts_destroy_team */
}

void core_contexts_start(const struct core_members *world, uintptr_t world_handle)
{
    set_up(&core_contexts[CORE_DEFAULT_CONTEXT], world, world_handle, CORE_SHARED);
    core_contexts[CORE_DEFAULT_CONTEXT].handle.value = CORE_DEFAULT_CONTEXT;
}

struct core_context *core_context_create(const struct core_members *members, uintptr_t team,
                                         enum core_sharing sharing)
{
    struct core_context *context = core_handle_take(&handles);
    if (context)
        set_up(context, members, team, sharing);
    return context;
}

void core_context_destroy(struct core_context *context)
{
    core_quiet(context, SPML_ALL_PES);
    struct spml_context *wire = atomic_exchange(&context->wire, NULL);
    if (wire)
        spml()->context_destroy(wire);
    context->team = 0;
    core_handle_release(&handles, &context->handle);
}

void core_contexts_destroy_team(uintptr_t team)
{
    for (unsigned i = 0, end = core_handles_end(&handles); i < end; i++)
        if (core_contexts[i].team == team)
            core_context_destroy(&core_contexts[i]);
}

void core_contexts_quiet(void)
{
    for (unsigned i = 0, end = core_handles_end(&handles); i < end; i++)
        if (core_contexts[i].team)
            core_quiet(&core_contexts[i], SPML_ALL_PES);
}

void core_contexts_stop(void)
{
    for (unsigned i = 0, end = core_handles_end(&handles); i < end; i++)
        if (core_contexts[i].team)
            core_context_destroy(&core_contexts[i]);
}

struct spml_context *core_wire_slow(struct core_context *context, int pe)
{
    /* Relaxed: the program orders an operation before the fence that is to cover it. */
    if (core_mode.any_direct && rte_is_local(pe))
        atomic_store_explicit(&context->wired_to_neighbour, true, memory_order_relaxed);

    struct spml_context *wire = core_wire_if_any(context);
    if (BASE_LIKELY(wire))
        return wire;
    struct spml_context *made = spml()->context_create(context->sharing != CORE_SHARED);
    if (atomic_compare_exchange_strong(&context->wire, &wire, made))
        return made;
    spml()->context_destroy(made); /* another thread was first */
    return wire;
}

/* Copies on the device are not told apart by context or PE, and nothing else is ordered with them.
 */
static void complete_copies(void)
{
    if (core_device_in_use())
        sshmem_device_wait();
}

void core_fence(struct core_context *context, int pe)
{
    complete_copies();
    core_fence_stores();
    struct spml_context *wire = core_wire_if_any(context);
    if (!wire)
        return;
    spml()->fence(wire, pe);

    /* The SPML cannot hold back a store, so what it carries to a neighbour must arrive first. */
    if (!atomic_load_explicit(&context->wired_to_neighbour, memory_order_relaxed))
        return;
    if (pe == SPML_ALL_PES)
        for (int i = 0; i < rte_job.n_local; i++)
            spml()->quiet(wire, rte_job.local_pes[i]);
    else if (rte_is_local(pe))
        spml()->quiet(wire, pe);
    core_fence_stores();
}

void core_quiet(struct core_context *context, int pe)
{
    complete_copies();
    struct spml_context *wire = core_wire_if_any(context);
    if (wire)
        spml()->quiet(wire, pe);
    core_quiet_stores();
}

void core_complete_default(void)
{
    complete_copies();
    if (core_wire_if_any(&core_contexts[CORE_DEFAULT_CONTEXT]))
        core_quiet(&core_contexts[CORE_DEFAULT_CONTEXT], SPML_ALL_PES);
}

bool core_complete_default_before(int pe)
{
    struct spml_context *wire = core_wire_if_any(&core_contexts[CORE_DEFAULT_CONTEXT]);
    if (!wire || rte_is_local(pe)) { /* the atomic may be the CPU's */
        core_complete_default();
        return false;
    }
    complete_copies();
    core_quiet_stores();
    return spml()->quiet_before(wire, pe);
}

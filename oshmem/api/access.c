/* The out-of-line halves of access.h. */
#include "api/access.h"

/* For a profile, after the transfer has shown its arguments to be valid. */
BASE_INLINE void count(int pe, size_t bytes)
{
    if (BASE_UNLIKELY(profile_recording)) {
        profile_count_message(bytes);
        profile_count_traffic(pe, bytes);
    }
}

void api_put_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t nelems, size_t width, int pe, bool nbi)
{
    API_ENTER(routine, API_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    core_put(context, dest, source, core_bytes(nelems, width), pe, nbi);
    count(pe, nelems * width);
}

void api_get_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t nelems, size_t width, int pe, bool nbi)
{
    API_ENTER(routine, API_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    core_get(context, dest, source, core_bytes(nelems, width), pe, nbi);
    count(pe, nelems * width);
}

void api_put_signal_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, size_t width, uint64_t *sig_addr, uint64_t signal,
                         int sig_op, int pe, bool nbi)
{
    API_ENTER(routine, API_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    if (sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD)
        base_fatal("the signal operator %d is invalid; use SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
                   sig_op);
    size_t bytes = core_bytes(nelems, width);
    if (core_mode.checking && bytes && (char *)sig_addr < (char *)dest + bytes &&
        (char *)dest < (char *)(sig_addr + 1))
        base_fatal("sig_addr %p and dest %p overlap; keep the signal outside the data",
                   (void *)sig_addr, dest);
    if (bytes) {
        core_put(context, dest, source, bytes, pe, nbi);
        core_fence(context, pe);
    }
    struct spml_atomic update = api_signal_update(sig_op, signal);
    core_atomic(context, "sig_addr", sig_addr, &update, NULL, pe, false);
    count(pe, bytes);
}

void api_atomic_slow(const char *routine, shmem_ctx_t ctx, const void *word,
                     const struct spml_atomic *atomic, void *result, int pe, bool nbi)
{
    API_ENTER(routine, API_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    if (nbi)
        core_check_local("fetch", result, atomic->width);
    core_atomic(context, atomic->op == SPML_FETCH ? "source" : "dest", word, atomic, result, pe,
                nbi);
    count(pe, atomic->width);
}

void api_put_strided(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                     const struct core_strides *strides, int pe)
{
    API_ENTER(routine, API_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    core_put_strided(context, dest, source, strides, pe);
    count(pe, strides->block * strides->count * strides->width);
}

void api_get_strided(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                     const struct core_strides *strides, int pe)
{
    API_ENTER(routine, API_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    core_get_strided(context, dest, source, strides, pe);
    count(pe, strides->block * strides->count * strides->width);
}

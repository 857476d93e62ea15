/* The untyped puts, gets and atomics behind the typed routines. Each is the direct path, inline,
 * and one out-of-line call for everything else. `width` is a constant in every caller. */
#ifndef API_ACCESS_H
#define API_ACCESS_H

#include "api/api.h"
#include "core/rma.h"

void api_put_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t nelems, size_t width, int pe, bool nbi);
void api_get_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t nelems, size_t width, int pe, bool nbi);
void api_put_signal_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, size_t width, uint64_t *sig_addr, uint64_t signal,
                         int sig_op, int pe, bool nbi);
void api_atomic_slow(const char *routine, shmem_ctx_t ctx, const void *word,
                     const struct spml_atomic *atomic, void *result, int pe, bool nbi);

/* The direct path is inside these. */
void api_put_strided(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                     const struct core_strides *strides, int pe);
void api_get_strided(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                     const struct core_strides *strides, int pe);

BASE_INLINE void api_put(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, size_t width, int pe, bool nbi)
{
    char *view;
    if (core_direct(CORE_GATE_BUFFER, (uintptr_t)ctx, dest, nelems, width, pe, &view))
        core_copy(view, source, nelems * width);
    else
        api_put_slow(routine, ctx, dest, source, nelems, width, pe, nbi);
}

BASE_INLINE void api_get(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, size_t width, int pe, bool nbi)
{
    char *view;
    if (core_direct(CORE_GATE_BUFFER, (uintptr_t)ctx, source, nelems, width, pe, &view)) {
        core_copy(dest, view, nelems * width);
        core_end_get();
    } else {
        api_get_slow(routine, ctx, dest, source, nelems, width, pe, nbi);
    }
}

BASE_INLINE bool api_atomic_is_direct(shmem_ctx_t ctx, const void *word, size_t width, int pe,
                                      char **view)
{
    return BASE_LIKELY((uintptr_t)word % width == 0) &&
           core_direct(CORE_GATE_ATOMIC, (uintptr_t)ctx, word, 1, width, pe, view);
}

BASE_INLINE struct spml_atomic api_signal_update(int sig_op, uint64_t signal)
{
    return (struct spml_atomic){sig_op == SHMEM_SIGNAL_ADD ? SPML_ADD : SPML_SWAP, sizeof signal,
                                signal, 0};
}

/* Returns the old value if `fetching`. The slow path has its
 * own copies, so that the direct one keeps everything in registers. */
BASE_INLINE uint64_t api_atomic(const char *routine, shmem_ctx_t ctx, const void *word,
                                struct spml_atomic atomic, bool fetching, int pe)
{
    char *view;
    if (api_atomic_is_direct(ctx, word, atomic.width, pe, &view)) {
        if (fetching)
            return spml_apply_atomic(view, &atomic);
        core_atomic_direct(view, &atomic, NULL);
        return 0;
    }
    union {
        uint32_t narrow;
        uint64_t wide;
    } old = {.wide = 0};
    struct spml_atomic copy = atomic;
    api_atomic_slow(routine, ctx, word, &copy, fetching ? &old : NULL, pe, false);
    return atomic.width == sizeof old.narrow ? old.narrow : old.wide;
}

BASE_INLINE void api_atomic_nbi(const char *routine, shmem_ctx_t ctx, const void *word,
                                struct spml_atomic atomic, void *fetch, int pe)
{
    char *view;
    /* `fetch` is a local buffer, so that gate counts too. */
    if (core_gate_pes(CORE_GATE_BUFFER) &&
        api_atomic_is_direct(ctx, word, atomic.width, pe, &view)) {
        core_atomic_direct(view, &atomic, fetch);
    } else {
        struct spml_atomic copy = atomic;
        api_atomic_slow(routine, ctx, word, &copy, fetch, pe, true);
    }
}

#endif

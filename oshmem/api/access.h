/* The untyped puts, gets and atomics behind the typed routines. Each is the direct path, inline;
 * then for a word an open batch, inline too; and one out-of-line call for everything else.
 * `width` is a constant in every caller. */
#ifndef API_ACCESS_H
#define API_ACCESS_H

#include "api/api.h"
#include "core/rma.h"
#include "spml/ucx/quick.h"

/* What a transfer routine's name says about it. It fits a register. */
struct api_form {
    unsigned width : 8, is_put : 1, nbi : 1;
};

void api_put_word(struct api_call call, shmem_ctx_t ctx, void *dest, uint64_t word, unsigned width,
                  int pe);
void api_contiguous_slow(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, int pe, struct api_form form);
void api_put_signal_slow(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                         struct api_form form);
void api_atomic_slow(struct api_call call, shmem_ctx_t ctx, const void *word,
                     const struct spml_atomic *atomic, void *result, int pe, bool nbi);

/* It has no inline half. `block` and the strides count elements. */
void api_strided(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                 ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t block, size_t count, int pe,
                 struct api_form form);

/* A count that overflows gives a size that no direct path takes. */
BASE_INLINE size_t api_bytes(size_t nelems, size_t width)
{
    return nelems <= SIZE_MAX / width ? nelems * width : SIZE_MAX;
}

/* The SPML's side of a valid context, if nothing watches the call. It makes *pe the job's. */
BASE_INLINE struct spml_context *api_quick_context(shmem_ctx_t ctx, int *pe)
{
    if (BASE_UNLIKELY(diagnose_mode.watching))
        return NULL;
    if (BASE_LIKELY((uintptr_t)ctx == CORE_DEFAULT_CONTEXT))
        return core_spml_if_any(&core_contexts[CORE_DEFAULT_CONTEXT]);
    const struct core_context *context = core_context_find((uintptr_t)ctx);
    if (!context || (unsigned)*pe >= (unsigned)context->members.size)
        return NULL;
    *pe = core_member(&context->members, *pe);
    return core_spml_if_any(context);
}

/* These three return false, with nothing done, unless they can add to an open batch. */
BASE_INLINE bool api_quick_put(shmem_ctx_t ctx, void *dest, uint64_t word, unsigned width, int pe)
{
    struct spml_context *own = api_quick_context(ctx, &pe);
    return own && spml_quick_put(own, pe, dest, word, width);
}

BASE_INLINE bool api_quick_transfer(shmem_ctx_t ctx, void *dest, const void *source, size_t bytes,
                                    int pe, struct api_form form)
{
    uint64_t word;
    if (!(form.is_put ? source && bytes == sizeof word
                      : dest && form.nbi && bytes - 1 < sizeof word) ||
        memheap_foreign_spaces())
        return false;
    struct spml_context *own = api_quick_context(ctx, &pe);
    if (!own) /* as after shmem_finalize, when `source` may be gone */
        return false;
    if (!form.is_put)
        return spml_quick_get(own, pe, dest, source, (unsigned)bytes);
    memcpy(&word, source, sizeof word);
    return spml_quick_put(own, pe, dest, word, sizeof word);
}

BASE_INLINE bool api_quick_atomic(shmem_ctx_t ctx, const void *word, struct spml_atomic atomic,
                                  void *fetch, int pe)
{
    struct spml_context *own = api_quick_context(ctx, &pe);
    return own && (uintptr_t)word % atomic.width == 0 &&
           spml_quick_atomic(own, pe, word, atomic, fetch);
}

BASE_INLINE void api_contiguous(struct api_call call, shmem_ctx_t ctx, void *dest,
                                const void *source, size_t nelems, int pe, struct api_form form)
{
    char *view;
    size_t bytes = api_bytes(nelems, form.width);
    if (!core_direct(ISOMER_GATE_BUFFER, ctx, form.is_put ? dest : source, bytes, false, pe,
                     &view)) {
        if (!api_quick_transfer(ctx, dest, source, bytes, pe, form))
            api_contiguous_slow(call, ctx, dest, source, nelems, pe, form);
    } else if (form.is_put) {
        spml_copy_block(view, source, bytes);
    } else {
        spml_copy_block(dest, view, bytes);
        core_end_get();
    }
}

/* The out-of-line half of p. All types but long double fit a word. */
BASE_INLINE void api_put_one(struct api_call call, shmem_ctx_t ctx, void *dest, const void *value,
                             uint8_t width, int pe)
{
    uint64_t word = 0;
    if (width > sizeof word) {
        api_contiguous_slow(call, ctx, dest, value, 1, pe,
                            (struct api_form){width, .is_put = true});
        return;
    }
    memcpy(&word, value, BASE_MIN(width, sizeof word));
    if (!api_quick_put(ctx, dest, word, width, pe))
        api_put_word(call, ctx, dest, word, width, pe);
}

BASE_INLINE struct spml_atomic api_signal_update(int sig_op, uint64_t signal)
{
    return (struct spml_atomic){sig_op == SHMEM_SIGNAL_ADD ? SPML_ADD : SPML_SWAP, sizeof signal,
                                signal, 0};
}

/* Returns the old value if `fetching`. The slow path has its own copies, so that the direct one
 * keeps everything in registers. */
BASE_INLINE uint64_t api_atomic(struct api_call call, shmem_ctx_t ctx, const void *word,
                                struct spml_atomic atomic, bool fetching, int pe)
{
    char *view;
    if (core_direct(ISOMER_GATE_ATOMIC, ctx, word, atomic.width, true, pe, &view)) {
        if (fetching)
            return spml_apply_atomic(view, &atomic);
        core_atomic_direct(view, &atomic, NULL);
        return 0;
    }
    if (!fetching && api_quick_atomic(ctx, word, atomic, NULL, pe))
        return 0;
    union {
        uint32_t narrow;
        uint64_t wide;
    } old = {.wide = 0};
    struct spml_atomic copy = atomic;
    api_atomic_slow(call, ctx, word, &copy, fetching ? &old : NULL, pe, false);
    return atomic.width == sizeof old.narrow ? old.narrow : old.wide;
}

BASE_INLINE void api_atomic_nbi(struct api_call call, shmem_ctx_t ctx, const void *word,
                                struct spml_atomic atomic, void *fetch, int pe)
{
    char *view;
    /* `fetch` is a local buffer, so that gate counts too. */
    if (core_gate_is_open(ISOMER_GATE_BUFFER) &&
        core_direct(ISOMER_GATE_ATOMIC, ctx, word, atomic.width, true, pe, &view)) {
        core_atomic_direct(view, &atomic, fetch);
    } else if (!fetch || memheap_foreign_spaces() ||
               !api_quick_atomic(ctx, word, atomic, fetch, pe)) {
        struct spml_atomic copy = atomic;
        api_atomic_slow(call, ctx, word, &copy, fetch, pe, true);
    }
}

#endif

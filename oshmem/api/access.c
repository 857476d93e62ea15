/* The out-of-line halves of access.h. */
#include "api/access.h"

#include "diagnose/profile/record.h"

BASE_INLINE void transfer(shmem_ctx_t ctx, struct spml_blocks blocks, int pe, struct api_form form)
{
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    struct spml_transfer transfer = {blocks, {.pe = pe}, form.is_put, form.nbi};
    API_WATCH(core_transfer(context, &transfer), DIAGNOSE_TRANSFER, context, pe, &transfer);
}

#define OUT_OF_LINE static __attribute__((noinline))

/* A profile shuts the gates, but times only a sample of the calls that could be direct. This counts
 * one of the others, and returns true with *view set so that it can take the direct path. */
BASE_INLINE bool counted(struct api_call call, enum isomer_gate gate, shmem_ctx_t ctx,
                         const void *address, size_t bytes, int pe, char **view)
{
    return BASE_UNLIKELY(diagnose_mode.profiling) && !diagnose_mode.checking &&
           !diagnose_mode.probing &&
           core_direct_if_unwatched(gate, ctx, address, bytes, gate == ISOMER_GATE_ATOMIC, pe,
                                    view) &&
           profile_count_untimed(call.routine, call.caller,
                                 ctx == SHMEM_CTX_DEFAULT
                                     ? pe
                                     : core_member(&core_context((uintptr_t)ctx)->members, pe),
                                 bytes);
}

/* These three return false, with nothing done, unless the word has a short way to the SPML. Then
 * the library is running and nothing watches, so they need no API_ENTER. If not, an any_ function
 * takes the general path. An iteration of shmemx_forall posts its read, and then stands aside. */
BASE_INLINE bool put_by_path(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                             size_t readable, unsigned width, int pe)
{
    struct spml_context *own = api_quick_context(ctx, &pe);
    if (BASE_UNLIKELY(!own))
        return false;
    uint64_t word = 0;
    spml_copy_block(&word, source, readable);
    api_name_call(call);
    bool done = spml_path_put(own, pe, dest, word, width);
    api_forget_call();
    return done;
}

BASE_INLINE bool get_by_path(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                             unsigned width, int pe, bool nbi)
{
    struct spml_context *own = api_quick_context(ctx, &pe);
    if (BASE_UNLIKELY(!own))
        return false;
    api_name_call(call);
    bool takes_turns = !nbi && core_in_forall();
    bool done = (takes_turns && spml_quick_get(own, pe, dest, source, width)) ||
                spml_path_get(own, pe, dest, source, width, nbi || takes_turns);
    if (done && takes_turns)
        core_forall_await(core_context_find((uintptr_t)ctx));
    core_end_get();
    api_forget_call();
    return done;
}

BASE_INLINE bool atomic_by_path(struct api_call call, shmem_ctx_t ctx, const void *word,
                                const struct spml_atomic *atomic, void *result, int pe, bool nbi)
{
    struct spml_context *own = api_quick_context(ctx, &pe);
    if (BASE_UNLIKELY(!own || (uintptr_t)word & (atomic->width - 1)))
        return false;
    api_name_call(call);
    bool takes_turns = result && !nbi && core_in_forall();
    bool done = (takes_turns && spml_quick_atomic(own, pe, word, *atomic, result)) ||
                spml_path_atomic(own, pe, word, atomic, result, nbi || takes_turns);
    if (done && takes_turns)
        core_forall_await(core_context_find((uintptr_t)ctx));
    api_forget_call();
    return done;
}

OUT_OF_LINE void any_contiguous(struct api_call call, shmem_ctx_t ctx, void *dest,
                                const void *source, size_t nelems, int pe, struct api_form form)
{
    API_ENTER(call, DIAGNOSE_COMMUNICATING);
    transfer(ctx, spml_one_block(dest, source, core_bytes(nelems, form.width)), pe, form);
}

void api_contiguous_slow(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, int pe, struct api_form form)
{
    char *view;
    if (counted(call, ISOMER_GATE_BUFFER, ctx, form.is_put ? dest : source,
                api_bytes(nelems, form.width), pe, &view)) {
        spml_copy_block(form.is_put ? view : dest, form.is_put ? source : view,
                        nelems * form.width);
        core_end_get();
        return;
    }
    size_t bytes = api_bytes(nelems, form.width);
    bool is_word = bytes - 1 < sizeof(uint64_t) && dest && source && !memheap_foreign_spaces();
    unsigned width = (unsigned)bytes;
    bool done =
        is_word && (form.is_put ? put_by_path(call, ctx, dest, source, bytes, width, pe)
                                : get_by_path(call, ctx, dest, source, width, pe, form.nbi));
    if (!done)
        any_contiguous(call, ctx, dest, source, nelems, pe, form);
}

OUT_OF_LINE void any_put_word(struct api_call call, shmem_ctx_t ctx, void *dest, uint64_t word,
                              unsigned width, int pe)
{
    any_contiguous(call, ctx, dest, &word, width, pe, (struct api_form){1, .is_put = true});
}

void api_put_word(struct api_call call, shmem_ctx_t ctx, void *dest, uint64_t word, unsigned width,
                  int pe)
{
    char *view;
    if (counted(call, ISOMER_GATE_VALUE, ctx, dest, width, pe, &view)) {
        if (width == 1)
            *view = (char)word;
        else
            spml_copy_block(view, &word, width);
        return;
    }
    if (BASE_UNLIKELY(!put_by_path(call, ctx, dest, &word, sizeof word, width, pe)))
        any_put_word(call, ctx, dest, word, width, pe);
}

void api_strided(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                 ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t block, size_t count, int pe,
                 struct api_form form)
{
    API_ENTER(call, DIAGNOSE_COMMUNICATING);
    struct spml_blocks blocks = spml_one_block(dest, source, 0);
    if (block && count) {
        ptrdiff_t width = form.width;
        size_t dest_span = core_strided_span("dest", dest_stride, block, count, form.width);
        size_t source_span = core_strided_span("source", source_stride, block, count, form.width);
        blocks.block_bytes = block * count * form.width;
        if (dest_span != blocks.block_bytes || source_span != blocks.block_bytes) /* it has gaps */
            blocks = (struct spml_blocks){dest,
                                          source,
                                          block * form.width,
                                          count,
                                          dest_stride * width,
                                          source_stride * width};
    }
    transfer(ctx, blocks, pe, form);
}

static void put_then_signal(struct core_context *context, struct spml_transfer *put,
                            uint64_t *sig_addr, const struct spml_atomic *update)
{
    core_transfer(context, put);
    core_signal(context, sig_addr, update, put->target.pe);
}

void api_put_signal_slow(struct api_call call, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                         struct api_form form)
{
    API_ENTER(call, DIAGNOSE_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    if (sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD)
        base_fatal("the signal operator %d is invalid; use SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
                   sig_op);
    struct spml_transfer put = {
        spml_one_block(dest, source, core_bytes(nelems, form.width)), {.pe = pe}, true, form.nbi};
    struct spml_atomic update = api_signal_update(sig_op, signal);
    API_WATCH(put_then_signal(context, &put, sig_addr, &update), DIAGNOSE_TRANSFER, context, pe,
              &put, &update, sig_addr);
}

OUT_OF_LINE void any_atomic(struct api_call call, shmem_ctx_t ctx, const void *word,
                            const struct spml_atomic *atomic, void *result, int pe, bool nbi)
{
    API_ENTER(call, DIAGNOSE_COMMUNICATING);
    struct core_context *context = core_context((uintptr_t)ctx);
    pe = core_context_pe(context, pe);
    if (nbi)
        core_check_local("fetch", result, atomic->width);
    const char *what = atomic->op == SPML_FETCH ? "source" : "dest";
    API_WATCH(core_atomic(context, what, word, atomic, result, pe, nbi), DIAGNOSE_ATOMIC, context,
              pe, .atomic = atomic, .word = word, .fetch = nbi ? result : NULL,
              .fetches = result != NULL);
}

void api_atomic_slow(struct api_call call, shmem_ctx_t ctx, const void *word,
                     const struct spml_atomic *atomic, void *result, int pe, bool nbi)
{
    char *view;
    bool result_is_safe = !nbi || (result && !memheap_foreign_spaces()); /* for the CPU to write */
    if (result_is_safe && counted(call, ISOMER_GATE_ATOMIC, ctx, word, atomic->width, pe, &view)) {
        core_atomic_direct(view, atomic, result);
        return;
    }
    if (BASE_UNLIKELY(!result_is_safe || !atomic_by_path(call, ctx, word, atomic, result, pe, nbi)))
        any_atomic(call, ctx, word, atomic, result, pe, nbi);
}

#include "core/rma.h"

#include "base/message.h"
#include "core/device.h"
#include "rte/rte.h"

static void check_overlap(const void *dest, const void *source, size_t bytes)
{
    uintptr_t to = (uintptr_t)dest, from = (uintptr_t)source;
    if (to != from && to < from + bytes && from < to + bytes)
        base_fatal("dest %p and source %p overlap, in a transfer of %zu bytes within this PE; use "
                   "memmove",
                   dest, source, bytes);
}

void core_put(struct core_context *context, void *dest, const void *source, size_t bytes, int pe,
              bool nbi)
{
    if (!bytes)
        return;
    const struct memheap_segment *segment = core_symmetric("dest", dest, bytes, 1, CORE_WRITE);
    core_check_buffer("source", source, bytes);
    if (BASE_UNLIKELY(core_mode.checking) && pe == rte_job.pe)
        check_overlap(dest, source, bytes);
    if (core_device_in_use() &&
        core_device_transfer(&(struct core_transfer){
            context, segment, dest, source, pe, true, nbi, {1, bytes, 0, 0}}))
        return;
    char *view = core_view(segment, dest, pe);
    if (view)
        core_copy(view, source, bytes);
    else
        spml()->put(core_wire(context, pe), core_target(segment, dest, pe), source, bytes, nbi);
}

void core_get(struct core_context *context, void *dest, const void *source, size_t bytes, int pe,
              bool nbi)
{
    if (!bytes)
        return;
    const struct memheap_segment *segment = core_symmetric("source", source, bytes, 1, CORE_READ);
    core_check_buffer("dest", dest, bytes);
    if (BASE_UNLIKELY(core_mode.checking) && pe == rte_job.pe)
        check_overlap(dest, source, bytes);
    if (core_device_in_use() &&
        core_device_transfer(&(struct core_transfer){
            context, segment, source, dest, pe, false, nbi, {1, bytes, 0, 0}}))
        return;
    const char *view = core_view(segment, source, pe);
    if (view)
        core_copy(dest, view, bytes);
    else
        spml()->get(core_wire(context, pe), dest, core_target(segment, source, pe), bytes, nbi);
    core_end_get();
}

size_t core_strided_span(const char *what, ptrdiff_t stride, size_t block, size_t count,
                         size_t width)
{
    if (stride < 1 || (size_t)stride < block)
        base_fatal("the %s stride is %td; it counts elements and must be at least %zu", what,
                   stride, block);
    size_t span;
    if (__builtin_mul_overflow(count - 1, (size_t)stride, &span) ||
        __builtin_add_overflow(span, block, &span) || __builtin_mul_overflow(span, width, &span) ||
        span > PTRDIFF_MAX)
        base_fatal("the %s stride %td overflows with a count of %zu; check both", what, stride,
                   count);
    return span;
}

static size_t span_of(const char *what, ptrdiff_t stride, const struct core_strides *strides)
{
    return core_strided_span(what, stride, strides->block, strides->count, strides->width);
}

/* A single block's stride is never used, and may be too large to express in bytes. */
static ptrdiff_t in_bytes(ptrdiff_t stride, const struct core_strides *strides)
{
    return (strides->count > 1 ? stride : (ptrdiff_t)strides->block) * (ptrdiff_t)strides->width;
}

BASE_INLINE void copy_blocks(char *dest, const char *source, const struct core_strides *strides,
                             size_t block_bytes)
{
    ptrdiff_t dest_step = in_bytes(strides->dest_stride, strides);
    ptrdiff_t source_step = in_bytes(strides->source_stride, strides);
    ptrdiff_t count = (ptrdiff_t)strides->count;
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < count; i++)
        memmove(dest + i * dest_step, source + i * source_step, block_bytes);
}

/* A constant size makes each block one load and one store. */
static void copy_strided(char *dest, const char *source, const struct core_strides *strides)
{
    size_t block_bytes = strides->block * strides->width;
    switch (block_bytes) {
    case 1:
        copy_blocks(dest, source, strides, 1);
        break;
    case 2:
        copy_blocks(dest, source, strides, 2);
        break;
    case 4:
        copy_blocks(dest, source, strides, 4);
        break;
    case 8:
        copy_blocks(dest, source, strides, 8);
        break;
    case 16:
        copy_blocks(dest, source, strides, 16);
        break;
    default:
        copy_blocks(dest, source, strides, block_bytes);
    }
}

static struct spml_strides for_spml(const struct core_strides *strides, ptrdiff_t local,
                                    ptrdiff_t remote)
{
    return (struct spml_strides){strides->count, strides->block * strides->width,
                                 in_bytes(local, strides), in_bytes(remote, strides)};
}

static bool is_contiguous(const struct core_strides *strides)
{
    return strides->dest_stride == strides->source_stride &&
           (size_t)strides->dest_stride == strides->block;
}

void core_put_strided(struct core_context *context, void *dest, const void *source,
                      const struct core_strides *strides, int pe)
{
    if (!strides->count || !strides->block)
        return;
    size_t span = span_of("dest", strides->dest_stride, strides);
    if (is_contiguous(strides)) {
        core_put(context, dest, source, span, pe, false);
        return;
    }
    const struct memheap_segment *segment = core_symmetric("dest", dest, span, 1, CORE_WRITE);
    core_check_buffer("source", source, span_of("source", strides->source_stride, strides));
    char *view = core_view(segment, dest, pe);
    struct spml_strides bytes = for_spml(strides, strides->source_stride, strides->dest_stride);
    if (core_device_in_use() && core_device_transfer(&(struct core_transfer){
                                    context, segment, dest, source, pe, true, false, bytes}))
        return;
    if (view)
        copy_strided(view, source, strides);
    else
        spml()->put_strided(core_wire(context, pe), core_target(segment, dest, pe), source, &bytes);
}

void core_get_strided(struct core_context *context, void *dest, const void *source,
                      const struct core_strides *strides, int pe)
{
    if (!strides->count || !strides->block)
        return;
    size_t span = span_of("source", strides->source_stride, strides);
    if (is_contiguous(strides)) {
        core_get(context, dest, source, span, pe, false);
        return;
    }
    const struct memheap_segment *segment = core_symmetric("source", source, span, 1, CORE_READ);
    core_check_buffer("dest", dest, span_of("dest", strides->dest_stride, strides));
    const char *view = core_view(segment, source, pe);
    struct spml_strides bytes = for_spml(strides, strides->dest_stride, strides->source_stride);
    if (core_device_in_use() && core_device_transfer(&(struct core_transfer){
                                    context, segment, source, dest, pe, false, false, bytes}))
        return;
    if (view)
        copy_strided(dest, view, strides);
    else
        spml()->get_strided(core_wire(context, pe), dest, core_target(segment, source, pe), &bytes);
    core_end_get();
}

void core_atomic(struct core_context *context, const char *what, const void *word,
                 const struct spml_atomic *atomic, void *result, int pe, bool nbi)
{
    enum core_use use = atomic->op == SPML_FETCH ? CORE_ATOMIC_READ : CORE_ATOMIC_WRITE;
    const struct memheap_segment *segment =
        core_symmetric(what, word, atomic->width, atomic->width, use);
    char *view = core_view(segment, word, pe);
    if (view && (!core_mode.card_atomics || segment->kind == MEMHEAP_READ_ONLY))
        core_atomic_direct(view, atomic, result);
    else
        spml()->atomic(core_wire(context, pe), core_target(segment, word, pe), atomic, result, nbi);
}

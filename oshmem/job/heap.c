#include "job/heap.h"

#include <string.h>

#include "base/message.h"
#include "core/context.h"
#include "diagnose/check.h"
#include "host/limits.h"
#include "job/device.h"
#include "job/job.h"
#include "job/segments.h"
#include "memheap/blocks.h"
#include "memheap/heap.h"
#include "memheap/range.h"
#include "rte/rte.h"
#include "team/team.h"

#define FIRST_BYTES (128 * BASE_MIB)

enum refusal { BAD_ARGUMENT, NO_ROOM, NO_DEVICE_ROOM, REFUSALS };

static struct heap {
    const struct memheap_segment *first;
    size_t fixed_bytes; /* 0 when the heap grows */
    size_t max_alignment;
    unsigned hints;
    bool warned[REFUSALS];
} heap;

static enum memheap_kind kind_for(unsigned hints)
{
    return hints & SSHMEM_CUDA ? MEMHEAP_DEVICE : MEMHEAP_HEAP;
}

static size_t page_for(unsigned hints)
{
    return hints & SSHMEM_HUGEPAGES ? sshmem_huge_page_bytes() : host_page_bytes();
}

size_t job_heap_reserve(void)
{
    heap = (struct heap){.hints = (unsigned)base_setting_number(BASE_SETTING_SSHMEM_HINTS)};
    if (heap.hints & SSHMEM_DIRECT && !base_setting_on(BASE_SETTING_DIRECT))
        base_fatal("SHMEM_SSHMEM_HINTS=direct asks for the loads and stores that SHMEM_DIRECT=0 "
                   "forbids; unset one of them");
    const struct base_value *size = &base_values[BASE_SETTING_SYMMETRIC_SIZE];
    if (size->set)
        heap.fixed_bytes = base_round_up(BASE_MAX((size_t)size->number, 1), page_for(heap.hints));
    size_t alignment;
    const char *why = memheap_range_reserve(heap.fixed_bytes, &alignment);
    if (why)
        base_fatal("%s%s", why, size->set ? "; or lower SHMEM_SYMMETRIC_SIZE" : "");
    return alignment;
}

/* Doubling keeps the segments few. Huge pages and device memory are taken in full at once, so those
 * grow by less. A failure is tried again with less, down to `needed`. */
static const char *grow(struct job_segment_request request, size_t needed,
                        struct memheap_segment **segment)
{
    size_t total = 0, unit = BASE_MAX(MEMHEAP_CHUNK_BYTES, page_for(request.hints));
    for (int i = 0; i < memheap_segment_count(); i++)
        total += memheap_segment(i)->kind == request.kind ? memheap_segment(i)->bytes : 0;
    bool lazy = !(request.hints & (SSHMEM_HUGEPAGES | SSHMEM_CUDA));
    size_t wanted = lazy ? BASE_MAX(total, FIRST_BYTES) : total / 4;
    for (;; wanted /= 4) {
        request.bytes = base_round_up(BASE_MAX(wanted, needed), unit);
        const char *why = job_segment_create(&request, segment);
        if (!why || request.bytes == base_round_up(needed, unit))
            return why;
    }
}

static const char *try_create(struct job_segment_request request, size_t needed,
                              struct memheap_segment **segment)
{
    return request.bytes ? job_segment_create(&request, segment) : grow(request, needed, segment);
}

/* With a `request.bytes` of 0 the heap grows, by `needed` at least. */
static const char *create(struct job_segment_request request, size_t needed, const char *what,
                          struct memheap_segment **segment)
{
    const char *why = request.kind == MEMHEAP_DEVICE ? job_device_prepare() : NULL;
    if (why)
        return why;
    why = try_create(request, needed, segment);
    /* PEs of one host that cannot map each other, as in containers or on GPUs with no link between
     * them, still have the SPML. */
    if (why && !request.unmapped && !spml_selected->direct_only &&
        !(request.hints & SSHMEM_DIRECT) && rte_job.n_pes > 1) {
        base_debug("trying %s without loads and stores, because %s", what, why);
        request.unmapped = true;
        why = try_create(request, needed, segment);
    }
    return why;
}

static struct memheap_segment *create_first(struct job_segment_request request, const char *what)
{
    struct memheap_segment *segment = NULL;
    const char *why = create(request, 1, what, &segment);
    if (why)
        base_fatal("cannot make %s: %s", what, why);
    return segment;
}

struct memheap_segment *job_scratch_create(size_t bytes)
{
    return create_first((struct job_segment_request){.kind = MEMHEAP_INTERNAL,
                                                     .hints = heap.hints & SSHMEM_DIRECT,
                                                     .bytes = base_round_up(bytes, 64 * BASE_KIB)},
                        "symmetric memory");
}

struct memheap_segment *job_heap_start(size_t alignment)
{
    struct memheap_segment *segment = create_first(
        (struct job_segment_request){
            .kind = kind_for(heap.hints), .hints = heap.hints, .bytes = heap.fixed_bytes},
        heap.fixed_bytes ? "a heap of SHMEM_SYMMETRIC_SIZE" : "the heap");
    heap.first = segment;
    heap.max_alignment =
        segment->kind == MEMHEAP_DEVICE ? BASE_MIN(alignment, SSHMEM_DEVICE_ALIGNMENT) : alignment;
    memheap_start(job_state.checking);
    memheap_supply(segment);
    return segment;
}

void job_heap_stop(void)
{
    memheap_stop();
}

const struct memheap_segment *job_heap_segment(void)
{
    return heap.first;
}

/* The barrier of a heap call. It carries the arguments, so checking them costs no second round. */
static void agree(size_t bytes, uint64_t other, const char *other_name)
{
    core_complete_default();
    if (BASE_UNLIKELY(job_state.checking))
        diagnose_check_step(team_world(), DIAGNOSE_STEP_HEAP);
    uint64_t words[] = {bytes, ~bytes, other, ~other};
    team_max(team_world(), words, BASE_COUNT(words));
    if (BASE_UNLIKELY(words[0] != ~words[1]))
        base_fatal(
            "PEs passed different sizes: %zu bytes here and %zu on another PE; make the same "
            "heap calls, with the same size, on every PE",
            bytes, (size_t)(bytes == words[0] ? ~words[1] : words[0]));
    if (BASE_UNLIKELY(words[2] != ~words[3]))
        base_fatal("PEs passed different %s; make the same heap calls on every PE", other_name);
}

/* Each kind is explained once, since a program may probe for the largest block. */
static void *refuse(enum refusal kind, size_t bytes, const char *why)
{
    if (!heap.warned[kind] && rte_job.pe == 0)
        base_warn("returning NULL for %s: %s", base_size_text(bytes), why);
    heap.warned[kind] = true;
    return NULL;
}

static void *take(size_t bytes, size_t alignment, unsigned hints, bool zeroed)
{
    size_t dirty_bytes;
    void *block = memheap_allocate(kind_for(hints), bytes, alignment, &dirty_bytes);
    if (block && zeroed && hints & SSHMEM_CUDA) {
        sshmem_device_zero(block, bytes); /* even new device memory is dirty */
        sshmem_device_wait();
    } else if (block && zeroed) {
        memset(block, 0, dirty_bytes);
    }
    return block;
}

/* Collective. The allocator is deterministic, so all PEs run out together. */
static void *grow_and_take(size_t bytes, size_t alignment, unsigned hints, bool zeroed)
{
    enum memheap_kind kind = kind_for(hints);
    if (heap.fixed_bytes && kind == heap.first->kind)
        return refuse(NO_ROOM, bytes,
                      base_reason("the heap of %s is full; raise SHMEM_SYMMETRIC_SIZE, or unset "
                                  "it to let the heap grow",
                                  base_size_text(heap.fixed_bytes)));
    if (bytes > MEMHEAP_MAX_BYTES)
        return refuse(BAD_ARGUMENT, bytes,
                      "no heap can be that large; check for a negative or overflowing size");

    /* SHMEM_TEAM_SHARED has promised pointers to all of the heap. */
    struct job_segment_request request = {.kind = kind, .hints = hints};
    if (kind == MEMHEAP_HEAP && heap.first->direct)
        request.hints |= SSHMEM_DIRECT;
    else if (kind == MEMHEAP_HEAP)
        request.unmapped = true;
    struct memheap_segment *segment;
    const char *why = create(request, bytes + (alignment > MEMHEAP_CHUNK_BYTES ? alignment : 0),
                             "a new segment", &segment);
    if (why)
        return refuse(kind == MEMHEAP_DEVICE ? NO_DEVICE_ROOM : NO_ROOM, bytes, why);
    memheap_supply(segment);
    job_segments_serve();
    void *block = take(bytes, alignment, hints, zeroed);
    scoll_run(team_world(), SCOLL_SYNC, NULL);
    return block;
}

/* A host heap's hints say nothing about device memory. */
static unsigned with_defaults(unsigned hints)
{
    return hints & SSHMEM_CUDA && !(heap.hints & SSHMEM_CUDA) ? hints : hints | heap.hints;
}

static void copy_block(void *dest, const void *source, size_t bytes, unsigned hints)
{
    if (hints & SSHMEM_CUDA) {
        sshmem_device_copy(sshmem_contiguous(dest, source, bytes), NULL);
        sshmem_device_wait();
    } else {
        memcpy(dest, source, bytes);
    }
}

void *job_allocate(size_t bytes, size_t alignment, unsigned hints, bool zeroed)
{
    hints = with_defaults(hints);
    bool valid = alignment && !(alignment & (alignment - 1)) && alignment <= heap.max_alignment;
    size_t aligned = BASE_MAX(alignment, MEMHEAP_GRAIN);
    void *block = valid ? take(bytes, aligned, hints, zeroed) : NULL;
    agree(bytes, alignment ^ (uint64_t)hints << 56, "alignments or hints");
    if (!valid)
        return refuse(BAD_ARGUMENT, bytes,
                      base_reason("the alignment %zu is not a power of two up to %s", alignment,
                                  base_size_text(heap.max_alignment)));
    return block ? block : grow_and_take(bytes, aligned, hints, zeroed);
}

void *job_reallocate(void *pointer, size_t bytes)
{
    size_t old_bytes = memheap_block_bytes(pointer);
    const struct memheap_segment *segment = memheap_find(pointer);
    agree(bytes, memheap_position(segment, pointer), "blocks");

    void *block = pointer;
    if (!memheap_resize(pointer, bytes)) {
        unsigned hints = with_defaults(segment->kind == MEMHEAP_DEVICE ? SSHMEM_CUDA : 0);
        block = take(bytes, MEMHEAP_GRAIN, hints, false);
        if (!block)
            block = grow_and_take(bytes, MEMHEAP_GRAIN, hints, false);
        if (!block)
            return NULL;
        copy_block(block, pointer, BASE_MIN(bytes, old_bytes), hints);
        memheap_free(pointer);
    }
    scoll_run(team_world(), SCOLL_SYNC, NULL);
    return block;
}

void job_free(void *pointer)
{
    memheap_block_bytes(pointer);
    agree(0, memheap_position(memheap_find(pointer), pointer), "blocks");
    memheap_free(pointer);
}

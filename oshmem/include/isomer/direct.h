/* The direct path: where a neighbour's copy of a symmetric address is mapped in this process. */
#ifndef ISOMER_DIRECT_H
#define ISOMER_DIRECT_H

#include <stddef.h>
#include <stdint.h>

/* A gate holds the number of PEs, or 0 while it is shut. Checking the target PE thereby also checks
 * for all that needs the out-of-line path, and that costs nothing when it is not in use. */
enum isomer_gate {
    ISOMER_GATE_VALUE,  /* p and g */
    ISOMER_GATE_BUFFER, /* whatever takes a local buffer, and the fences that cover it */
    ISOMER_GATE_ATOMIC,
    ISOMER_GATES
};

/* The heap is one range of addresses, in granules of 16 MiB. None lies in two segments. */
enum { ISOMER_GRANULE_SHIFT = 24, ISOMER_CONTEXT_SLOTS = 1 << 14 };

struct isomer_context {
    uintptr_t handle;
    const int *list; /* of the job's PEs; NULL when member i is start + i * stride */
    int start, stride;
    unsigned size; /* 0 in a free slot */
};

struct isomer_direct {
    unsigned gates[ISOMER_GATES];
    uintptr_t heap, globals;
    size_t heap_bytes, globals_bytes; /* 0 where neighbours cannot map it */
    /* For each PE of the job NULL, or the distances from this PE's addresses to its views of that
     * neighbour: [i] for granule i of the heap, and [-1] for the globals. */
    const uintptr_t *const *distances;
    const struct isomer_context *contexts; /* by the low bits of the handle */
};

/* Programs have the layout above compiled in, and the number names it. A release that changes the
 * layout keeps this one with its gates shut, and such programs fall back to calls. */
#ifdef __cplusplus
extern "C" __attribute__((__visibility__("default"))) struct isomer_direct isomer_direct_1;
#else
extern __attribute__((__visibility__("default"))) struct isomer_direct isomer_direct_1;
#endif

/* Never compiled on its own, so that any inline function may use it. */
#define ISOMER_ALWAYS_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

/* Relaxed: these change in collective calls, which the program orders against what they concern. */
#define ISOMER_PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* Sets *view to `pe`'s copy of `bytes` at `address`, and returns 1; or returns 0 to leave the call,
 * and any mistake in it, to the out-of-line path. With `aligned`, `bytes` is a power of two, and an
 * address that is no multiple of it is left too. */
ISOMER_ALWAYS_INLINE int isomer_view(const struct isomer_direct *direct, enum isomer_gate gate,
                                     uintptr_t ctx, uintptr_t address, size_t bytes, int aligned,
                                     int pe, uintptr_t *view)
{
    const uintptr_t *distances;
    uintptr_t offset = address - ISOMER_PEEK(direct->heap);
    uintptr_t granule_bytes = 1U << ISOMER_GRANULE_SHIFT;
    unsigned target = (unsigned)pe;

    if (!__builtin_constant_p(ctx) || ctx != 1) {
        const struct isomer_context *context = &direct->contexts[ctx % ISOMER_CONTEXT_SLOTS];
        if (__builtin_expect(context->handle != ctx || target >= context->size, 0))
            return 0;
        target =
            (unsigned)(__builtin_expect(!context->list, 1) ? context->start + pe * context->stride
                                                           : context->list[pe]);
    }
    if (__builtin_expect(target >= ISOMER_PEEK(direct->gates[gate]), 0) ||
        __builtin_expect(aligned && address & (bytes - 1), 0))
        return 0;
    /* Acquire pairs with the release in core_direct_update. */
    distances = __atomic_load_n(&direct->distances[target], __ATOMIC_ACQUIRE);
    if (__builtin_expect(!distances, 0))
        return 0;

    /* A `bytes` of 0 wraps, and fails too. */
    if (__builtin_expect(offset < ISOMER_PEEK(direct->heap_bytes), 1)) {
        *view = address + distances[offset >> ISOMER_GRANULE_SHIFT];
        return aligned || (bytes - 1 < granule_bytes - offset % granule_bytes &&
                           bytes <= ISOMER_PEEK(direct->heap_bytes) - offset);
    }
    offset = address - ISOMER_PEEK(direct->globals);
    *view = address + distances[-1];
    return offset < ISOMER_PEEK(direct->globals_bytes) &&
           bytes - 1 < ISOMER_PEEK(direct->globals_bytes) - offset;
}

#endif

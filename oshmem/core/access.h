/* Address translation. The inline half finds a neighbour's copy or gives up; the other half serves
 * every case, and explains every mistake. */
#ifndef CORE_ACCESS_H
#define CORE_ACCESS_H

#include <string.h>

#include "core/context.h"
#include "memheap/segment.h"

enum core_gate {
    CORE_GATE_VALUE,  /* p and g */
    CORE_GATE_BUFFER, /* whatever takes a local buffer, and the fences that cover it */
    CORE_GATE_ATOMIC,
    CORE_GATES,
};

struct core_mode {
    /* The number of PEs, or 0 while the gate is shut. The check of the target PE is thereby also
     * the check for everything that needs the out-of-line path, which costs nothing when unused. */
    atomic_uint gates[CORE_GATES];
    bool checking;      /* SHMEM_CHECK */
    bool card_atomics;  /* a network card does atomics, so the CPU must do none */
    atomic_bool device; /* any buffer may be device memory; it changes as the gates do */
    bool any_direct;    /* some segment is reached by loads and stores */
};
extern BASE_HIDDEN struct core_mode core_mode;

BASE_INLINE unsigned core_gate_pes(enum core_gate gate)
{
    /* Relaxed: gates change in collective calls, which the program orders against what they
     * concern. */
    return atomic_load_explicit(&core_mode.gates[gate], memory_order_relaxed);
}

BASE_INLINE bool core_device_in_use(void)
{
    return BASE_UNLIKELY(atomic_load_explicit(&core_mode.device, memory_order_relaxed));
}

/* Sets *view to `pe`'s copy of `nelems` elements at `address`, if the direct path may serve. */
BASE_INLINE bool core_direct(enum core_gate gate, uintptr_t ctx, const void *address, size_t nelems,
                             size_t width, int pe, char **view)
{
    if (ctx != CORE_DEFAULT_CONTEXT) {
        const struct core_context *context = core_context_find(ctx);
        if (BASE_UNLIKELY(!context || (unsigned)pe >= (unsigned)context->members.size))
            return false;
        pe = core_member(&context->members, pe);
    }
    if (BASE_UNLIKELY((unsigned)pe >= core_gate_pes(gate)))
        return false;
    const struct memheap_segment *segment = memheap_find_writable(address);
    if (BASE_UNLIKELY(!segment))
        return false;
    size_t offset = (uintptr_t)address - (uintptr_t)segment->base;
    char *base = segment->views[(unsigned)pe];
    /* An `nelems` of 0 wraps, and fails too. */
    if (BASE_UNLIKELY(!base || nelems - 1 >= (segment->bytes - offset) / width))
        return false;
    *view = base + offset;
    return true;
}

/* memmove may store a word twice. If that word is a flag, the second store can undo the reset that
 * its owner made on seeing the first. So a single word is one store. */
BASE_INLINE void core_copy(void *dest, const void *source, size_t bytes)
{
    if (bytes != 8 && bytes != 4 && bytes != 2)
        memmove(dest, source, bytes);
    else if (bytes == 8)
        memmove(dest, source, 8);
    else if (bytes == 4)
        memmove(dest, source, 4);
    else
        memmove(dest, source, 2);
}

/* After a get's loads: a later store, which may tell the owner to reuse the data, must not pass
 * them. It pairs with the release of the owner's fence or atomic, and is free on x86. */
BASE_INLINE void core_end_get(void)
{
    atomic_thread_fence(memory_order_acquire);
}

enum core_use {
    CORE_READ,
    CORE_WRITE,
    CORE_ATOMIC_READ, /* these two need aligned host memory */
    CORE_ATOMIC_WRITE,
};

_Noreturn void core_length_overflows(size_t nelems, size_t width);
const struct memheap_segment *core_symmetric_slow(const char *what, const void *address,
                                                  size_t bytes, size_t width, enum core_use use);
void core_check_buffer_slow(const char *what, const void *address, size_t bytes);

/* nelems * width. An overflow ends the job. */
BASE_INLINE size_t core_bytes(size_t nelems, size_t width)
{
    size_t bytes;
    if (BASE_UNLIKELY(__builtin_mul_overflow(nelems, width, &bytes) || bytes > PTRDIFF_MAX))
        core_length_overflows(nelems, width);
    return bytes;
}

/* The segment of a symmetric range that is fit for `use`; anything else ends the job. `what` names
 * the argument. `width` is that of an element. */
BASE_INLINE const struct memheap_segment *
core_symmetric(const char *what, const void *address, size_t bytes, size_t width, enum core_use use)
{
    const struct memheap_segment *segment = memheap_find_writable(address);
    bool aligned = use < CORE_ATOMIC_READ || !((uintptr_t)address & (width - 1));
    if (BASE_LIKELY(segment && aligned && !core_mode.checking &&
                    bytes <= segment->bytes - (size_t)((const char *)address - segment->base)))
        return segment;
    return core_symmetric_slow(what, address, bytes, width, use);
}

/* Checks what can be known of the buffer on the calling PE's side. */
BASE_INLINE void core_check_buffer(const char *what, const void *address, size_t bytes)
{
    if (BASE_UNLIKELY(!address || core_mode.checking))
        core_check_buffer_slow(what, address, bytes);
}

/* The same, for a buffer that the CPU must be able to touch. */
void core_check_local(const char *what, const void *address, size_t bytes);

/* Whether any address, symmetric or not, is known to be device memory. */
bool core_on_device(const void *address);

/* `pe`'s copy of a symmetric address, or NULL where only the SPML reaches it. */
static inline char *core_view(const struct memheap_segment *segment, const void *address, int pe)
{
    if (segment->kind == MEMHEAP_READ_ONLY)
        return (char *)address;
    return segment->views[pe] ? segment->views[pe] + ((const char *)address - segment->base) : NULL;
}

static inline struct spml_target core_target(const struct memheap_segment *segment,
                                             const void *address, int pe)
{
    return (struct spml_target){pe, segment->number,
                                (size_t)((const char *)address - segment->base)};
}

#endif

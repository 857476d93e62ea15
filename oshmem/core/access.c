#include "core/access.h"

#include "base/message.h"
#include "memheap/heap.h"

struct core_mode core_mode;

void core_length_overflows(size_t nelems, size_t width)
{
    base_fatal("the length overflows: %zu elements of %zu bytes; check for a negative count",
               nelems, width);
}

static const char *describe(const struct memheap_segment *segment)
{
    return memheap_has_blocks(segment) ? "its segment of the symmetric heap"
                                       : "the segment of global variables";
}

const struct memheap_segment *core_symmetric_slow(const char *what, const void *address,
                                                  size_t bytes, size_t width, enum core_use use)
{
    const struct memheap_segment *segment = memheap_find_writable(address);
    if (BASE_UNLIKELY(!segment)) {
        segment = memheap_find(address);
        if (!segment || segment->kind == MEMHEAP_INTERNAL)
            base_fatal("%s %p is not symmetric; use a global or static variable of the executable, "
                       "or memory from shmem_malloc",
                       what, address);
        if (segment->kind == MEMHEAP_READ_ONLY && (use == CORE_WRITE || use == CORE_ATOMIC_WRITE))
            base_fatal("%s %p is read-only; use a variable that is not const", what, address);
        if (segment->kind == MEMHEAP_DEVICE && use >= CORE_ATOMIC_READ)
            base_fatal("%s %p is device memory; keep atomics, signals, waits and locks in host "
                       "memory",
                       what, address);
    }
    size_t room = segment->bytes - (size_t)((const char *)address - segment->base);
    if (BASE_UNLIKELY(bytes > room))
        base_fatal("%s %p has %zu bytes left in %s, and this access spans %zu; check the length "
                   "and any stride",
                   what, address, room, describe(segment), bytes);
    if (BASE_UNLIKELY(use >= CORE_ATOMIC_READ && (uintptr_t)address & (width - 1)))
        base_fatal("%s %p is misaligned; an atomic access needs it aligned to %zu bytes", what,
                   address, width);
    if (BASE_UNLIKELY(core_mode.checking) && memheap_has_blocks(segment))
        memheap_check_access(segment, what, address, bytes);
    return segment;
}

void core_check_buffer_slow(const char *what, const void *address, size_t bytes)
{
    if (BASE_UNLIKELY(!address))
        base_fatal("%s is NULL; pass a buffer of %zu bytes", what, bytes);
    if (BASE_UNLIKELY(core_mode.checking)) {
        const struct memheap_segment *segment =
            core_device_in_use() ? memheap_find(address) : memheap_find_writable(address);
        if (segment && memheap_has_blocks(segment))
            memheap_check_access(segment, what, address, bytes);
    }
}

void core_check_local(const char *what, const void *address, size_t bytes)
{
    core_check_buffer(what, address, bytes);
    if (core_device_in_use() && core_on_device(address))
        base_fatal("%s %p is device memory; keep it in host memory", what, address);
}

bool core_on_device(const void *address)
{
    const struct memheap_segment *segment = memheap_find(address);
    return segment ? segment->kind == MEMHEAP_DEVICE : sshmem_device_holds(address);
}

/* Tables of objects that the program holds by handle. A handle is an index, with a serial number
 * that never repeats above it, so a stale or made-up handle is always recognised. */
#ifndef CORE_HANDLES_H
#define CORE_HANDLES_H

#include <stdatomic.h>

#include "base/util.h"

enum { CORE_HANDLE_INDEX_BITS = 16 };

/* The first member of each entry. */
struct core_handle {
    _Atomic uintptr_t value; /* 0 while the entry is free */
    unsigned next_free;
};

struct core_handles {
    void *entries;
    size_t entry_bytes;
    unsigned capacity; /* a power of two; entry 0 is never used, so that 0 is no handle */
    unsigned reserved; /* entries below this have fixed handles, which equal their index */

    pthread_mutex_t lock;
    unsigned used, first_free; /* `used` entries above the reserved ones were ever handed out */
    uintptr_t serial;
};

#define CORE_HANDLES(table, reserved_)                                                        \
    {                                                                                         \
        .entries = (table), .entry_bytes = sizeof((table)[0]), .capacity = BASE_COUNT(table), \
        .reserved = (reserved_), .lock = PTHREAD_MUTEX_INITIALIZER                            \
    }

/* A free entry with a new handle, or NULL when the table is full. */
void *core_handle_take(struct core_handles *handles);
void core_handle_release(struct core_handles *handles, struct core_handle *entry);

/* The entry at `index` if it is in use, else NULL. Indices from core_handles_end on never are. */
void *core_handle_at(struct core_handles *handles, unsigned index);
unsigned core_handles_end(struct core_handles *handles);

/* Whether `value` was once handed out, which tells a destroyed object from a stray value. */
bool core_handle_was_issued(struct core_handles *handles, uintptr_t value);

BASE_INLINE bool core_handle_is(const struct core_handle *entry, uintptr_t value)
{
    /* Relaxed: the program itself orders an object's making before its use. */
    return value && atomic_load_explicit(&entry->value, memory_order_relaxed) == value;
}

#endif

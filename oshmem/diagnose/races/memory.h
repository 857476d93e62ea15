/* Checks an access against the history of its bytes, and records it where that is needed. */
#ifndef DIAGNOSE_RACES_MEMORY_H
#define DIAGNOSE_RACES_MEMORY_H

#include "diagnose/races/place.h"

/* `count` blocks of `bytes`, each `stride` bytes after the last. */
struct races_shape {
    size_t bytes, count;
    ptrdiff_t stride;
};

static inline struct races_shape races_bytes(size_t bytes)
{
    return (struct races_shape){bytes, 1, 0};
}

void races_use(struct races_thread *thread, struct races_use *use, struct races_place place,
               struct races_shape shape);

/* The bytes have no history any more. `use` is NULL, or is checked against it first. */
void races_forget(struct races_thread *thread, const struct races_use *use,
                  struct races_place place, size_t bytes);

#endif

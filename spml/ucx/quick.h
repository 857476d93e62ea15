/* The usual operation over TCP: a word, for a PE whose batch is open and has room, in the segment
 * that was last used there, from the thread that owns the lock. It only adds a record. In any other
 * case the inline functions do nothing and return false.
 *
 * A call through the SPML's table would cost as much as the rest, so the public routines include
 * this file. It knows nothing of UCX. A match with a cursor also shows the PE and the address to be
 * valid, as the operation that aimed the cursor was checked. */
#ifndef SPML_UCX_QUICK_H
#define SPML_UCX_QUICK_H

#include "spml/ucx/lock.h"
#include "spml/ucx/results.h"

/* All that adding to a link's open batch needs. */
struct spml_cursor {
    char *end;                    /* where the next record goes */
    char *quick_limit;            /* below this, one may be added here; NULL if none may */
    struct spml_results *results; /* NULL while the batch has none */
    int pe;
    uint16_t segment;
    uintptr_t base;
    size_t span; /* a word that starts within this of `base` lies in the segment */
};

enum { SPML_RECENT_CURSORS = 256 };

/* How a struct spml_context begins. */
struct spml_quick {
    struct spml_lock *lock;
    atomic_bool needs_fences; /* batches keep their order without */
    /* By the low bits of the PE. They are set under the lock, which orders them. */
    _Atomic(struct spml_cursor *) recent[SPML_RECENT_CURSORS];
};

BASE_INLINE bool spml_quick_fence(struct spml_context *context)
{
    /* Relaxed: the program orders an operation before the fence that is to cover it. */
    return !atomic_load_explicit(&((struct spml_quick *)context)->needs_fences,
                                 memory_order_relaxed);
}

/* `record` has its kind, its op, and 1 to 8 `bytes`; `values` are what follows it, of which a put's
 * one has its data first. `result` is NULL unless the kind has one. */
BASE_INLINE bool spml_quick_add(struct spml_context *context, int pe, const void *address,
                                struct spml_record record, const uint64_t *values, size_t bytes,
                                void *result)
{
    struct spml_quick *quick = (struct spml_quick *)context;
    struct spml_locker *self = spml_self;
    struct spml_cursor *cursor = atomic_load_explicit(
        &quick->recent[(unsigned)pe % SPML_RECENT_CURSORS], memory_order_relaxed);
    if (!cursor || BASE_UNLIKELY(!spml_lock_as_owner(quick->lock, self)))
        return false;

    char *out = cursor->end;
    record.segment = cursor->segment;
    record.offset = (uintptr_t)address - cursor->base;
    if (BASE_UNLIKELY(cursor->pe != pe || record.offset >= cursor->span ||
                      (uintptr_t)out >= (uintptr_t)cursor->quick_limit ||
                      (result && !cursor->results))) {
        spml_unlock_as_owner(self);
        return false;
    }
    if (record.bytes > sizeof *values)
        __builtin_unreachable();
    if (result)
        spml_results_add(cursor->results, result, record.bytes, 1, 0);
    out = spml_record_write(out, record);
    cursor->end = out + bytes;
    if (bytes)
        memcpy(out, values, sizeof *values);
    if (bytes > sizeof *values)
        memcpy(out + sizeof *values, values + 1, sizeof *values);
    spml_unlock_as_owner(self);
    return true;
}

/* Of the first `width` bytes of `word`. */
BASE_INLINE bool spml_quick_put(struct spml_context *context, int pe, void *dest, uint64_t word,
                                unsigned width)
{
    return spml_quick_add(context, pe, dest, (struct spml_record){SPML_RECORD_PUT, .bytes = width},
                          (uint64_t[2]){word}, width, NULL);
}

/* Non-blocking, of 1 to 8 bytes. */
BASE_INLINE bool spml_quick_get(struct spml_context *context, int pe, void *dest,
                                const void *source, unsigned width)
{
    return spml_quick_add(context, pe, source,
                          (struct spml_record){SPML_RECORD_GET, .bytes = width}, NULL, 0, dest);
}

/* Non-blocking, on an aligned word. */
BASE_INLINE bool spml_quick_atomic(struct spml_context *context, int pe, const void *word,
                                   struct spml_atomic atomic, void *result)
{
    struct spml_record record = {result ? SPML_RECORD_FETCH_ATOMIC : SPML_RECORD_ATOMIC,
                                 (uint8_t)atomic.op, .bytes = atomic.width};
    return spml_quick_add(context, pe, word, record, (uint64_t[]){atomic.operand, atomic.compare},
                          spml_operand_bytes(atomic.op), result);
}

/* path.c: the usual operation with an RDMA NIC, of 1 to 8 bytes, as UCX's own. Each returns false,
 * with nothing done, unless an earlier operation has shown the PE and the segment to be valid. */
bool spml_path_put(struct spml_context *context, int pe, void *dest, uint64_t word, unsigned width);
bool spml_path_get(struct spml_context *context, int pe, void *dest, const void *source,
                   unsigned width, bool nbi);
bool spml_path_atomic(struct spml_context *context, int pe, const void *word,
                      const struct spml_atomic *atomic, void *result, bool nbi);

#endif

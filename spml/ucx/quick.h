/* The usual operation over TCP: a word, for a link whose batch is open and has room, from the
 * thread that owns the lock. It only adds a record, and makes no call. In any other case these do
 * nothing and return false. */
#ifndef SPML_UCX_QUICK_H
#define SPML_UCX_QUICK_H

#include "spml/ucx/link.h"

/* Returns the cursor with the lock held, or NULL without. */
BASE_INLINE struct spml_cursor *spml_quick_begin(struct spml_context *context, int pe,
                                                 bool for_result, struct spml_locker *self)
{
    struct spml_cursor *cursor = &context->cursors[pe];
    if (!spml_lock_as_owner(&context->worker->lock, self))
        return NULL;
    if (BASE_LIKELY((uintptr_t)cursor->end < (uintptr_t)cursor->quick_limit &&
                    (!for_result || cursor->results)))
        return cursor;
    spml_unlock_as_owner(self);
    return NULL;
}

/* Of the first `width` bytes of `word`. */
BASE_INLINE bool spml_quick_put(struct spml_context *context, struct spml_target dest,
                                uint64_t word, size_t width)
{
    struct spml_locker *self = spml_self;
    struct spml_cursor *cursor = spml_quick_begin(context, dest.pe, false, self);
    if (!cursor)
        return false;
    char *out = spml_record_write(
        cursor->end, spml_record_for(SPML_RECORD_PUT, dest, BASE_MIN(width, sizeof word)));
    memcpy(out, &word, sizeof word);
    cursor->end = out + width;
    spml_unlock_as_owner(self);
    return true;
}

/* Non-blocking, and of no more than a word. */
BASE_INLINE bool spml_quick_get(struct spml_context *context, void *dest, struct spml_target source,
                                size_t bytes)
{
    struct spml_locker *self = spml_self;
    struct spml_cursor *cursor = spml_quick_begin(context, source.pe, true, self);
    if (!cursor)
        return false;
    char *out = cursor->end;
    spml_results_add(cursor->results, dest, bytes, 1, 0);
    cursor->end = spml_record_write(out, spml_record_for(SPML_RECORD_GET, source, bytes));
    spml_unlock_as_owner(self);
    return true;
}

/* Non-blocking. */
BASE_INLINE bool spml_quick_atomic(struct spml_context *context, struct spml_target target,
                                   struct spml_atomic atomic, void *result)
{
    struct spml_locker *self = spml_self;
    struct spml_cursor *cursor = spml_quick_begin(context, target.pe, result, self);
    if (!cursor)
        return false;
    char *out = cursor->end;
    if (result)
        spml_results_add(cursor->results, result, atomic.width, 1, 0);
    cursor->end = spml_record_write_atomic(out, target, &atomic, result);
    spml_unlock_as_owner(self);
    return true;
}

#endif

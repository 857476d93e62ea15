/* Puts, gets and atomics by whichever path reaches the target, with every check. PE numbers are the
 * job's, and valid. */
#ifndef CORE_RMA_H
#define CORE_RMA_H

#include "core/access.h"

void core_put(struct core_context *context, void *dest, const void *source, size_t bytes, int pe,
              bool nbi);
void core_get(struct core_context *context, void *dest, const void *source, size_t bytes, int pe,
              bool nbi);

/* As the program gives it, in elements of `width` bytes. */
struct core_strides {
    ptrdiff_t dest_stride, source_stride;
    size_t block, count, width;
};

void core_put_strided(struct core_context *context, void *dest, const void *source,
                      const struct core_strides *strides, int pe);
void core_get_strided(struct core_context *context, void *dest, const void *source,
                      const struct core_strides *strides, int pe);

/* The bytes from the first block's start to the last one's end, for a `count` of at least 1. A
 * stride that is too small, or an overflow, ends the job. */
size_t core_strided_span(const char *what, ptrdiff_t stride, size_t block, size_t count,
                         size_t width);

/* `result` receives the old value, or is NULL. `what` names the argument `word`. */
void core_atomic(struct core_context *context, const char *what, const void *word,
                 const struct spml_atomic *atomic, void *result, int pe, bool nbi);

BASE_INLINE void core_atomic_direct(void *word, const struct spml_atomic *atomic, void *result)
{
    bool narrow = atomic->width == sizeof(uint32_t);
    if (atomic->op == SPML_SWAP && !result) {
        /* Release, so a signal carries its data. It pairs with the wait routines' acquire. */
        if (narrow)
            __atomic_store_n((uint32_t *)word, (uint32_t)atomic->operand, __ATOMIC_RELEASE);
        else
            __atomic_store_n((uint64_t *)word, atomic->operand, __ATOMIC_RELEASE);
        return;
    }
    uint64_t old = spml_apply_atomic(word, atomic);
    uint32_t old_narrow = (uint32_t)old;
    if (result && narrow)
        memcpy(result, &old_narrow, sizeof old_narrow);
    else if (result)
        memcpy(result, &old, sizeof old);
}

#endif

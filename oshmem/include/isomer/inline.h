/* The direct path, compiled into an optimised program: p, g, the blocking atomics, and puts and
 * gets of a small constant size. Whatever it cannot serve, every mistake included, goes to the
 * routine of the same name. ISOMER_NO_INLINE turns it off.
 *
 * Every program parses these hundreds of bodies, so each is as few tokens as it can be. */
#ifndef ISOMER_INLINE_H
#define ISOMER_INLINE_H
#pragma GCC system_header

#include "define.h"
#include "direct.h"

enum { ISOMER_INLINE_BYTES = 64 };

/* As a call would, it makes the compiler do every access on its own side, so a loop can poll. */
#define ISOMER_BARRIER() __asm__ __volatile__("" : : : "memory")

/* Each of these functions returns 0, having done nothing, to leave the call to the library. */

ISOMER_ALWAYS_INLINE int isomer_move(enum isomer_gate gate, const void *ctx, const void *dest,
                                     const void *source, size_t bytes, int is_put, int pe)
{
    char data[ISOMER_INLINE_BYTES];
    uintptr_t view;
    if (!isomer_view(&isomer_direct_1, gate, (uintptr_t)ctx, (uintptr_t)(is_put ? dest : source),
                     bytes, !(bytes & (bytes - 1)) && bytes <= 8, pe, &view))
        return 0;
    ISOMER_BARRIER();
    __builtin_memcpy(data, is_put ? source : (void *)view, bytes);
    /* Acquire as in the library's gets: a later store must not pass the loads. */
    if (!is_put)
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
    __builtin_memcpy(is_put ? (void *)view : (void *)dest, data, bytes);
    ISOMER_BARRIER();
    return 1;
}

ISOMER_ALWAYS_INLINE int isomer_transfer(int is_put, const void *ctx, void *dest,
                                         const void *source, size_t nelems, size_t width, int pe)
{
    return __builtin_constant_p(nelems) && nelems - 1 < ISOMER_INLINE_BYTES / width &&
           isomer_move(ISOMER_GATE_BUFFER, ctx, dest, source, nelems * width, is_put, pe);
}

enum isomer_atomic {
    ISOMER_AMO_FETCH,
    ISOMER_AMO_SET,
    ISOMER_AMO_SWAP,
    ISOMER_AMO_CSWAP,
    ISOMER_AMO_ADD,
    ISOMER_AMO_AND,
    ISOMER_AMO_OR,
    ISOMER_AMO_XOR
};

/* The orderings are those of the library's atomics, and pair with its wait routines. */
#define ISOMER_APPLY(T)                                                                           \
    {                                                                                             \
        T *word = (T *)view, bits = 0, old;                                                       \
        if (op != ISOMER_AMO_FETCH)                                                               \
            __builtin_memcpy(&bits, value, sizeof bits);                                          \
        if (op == ISOMER_AMO_SET) {                                                               \
            __atomic_store_n(word, bits, __ATOMIC_RELEASE);                                       \
        } else if (op == ISOMER_AMO_CSWAP) {                                                      \
            __builtin_memcpy(&old, cond, sizeof old);                                             \
            __atomic_compare_exchange_n(word, &old, bits, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
            bits = old;                                                                           \
        } else {                                                                                  \
            bits = op == ISOMER_AMO_FETCH  ? __atomic_load_n(word, __ATOMIC_SEQ_CST)              \
                   : op == ISOMER_AMO_SWAP ? __atomic_exchange_n(word, bits, __ATOMIC_SEQ_CST)    \
                   : op == ISOMER_AMO_ADD  ? __atomic_fetch_add(word, bits, __ATOMIC_SEQ_CST)     \
                   : op == ISOMER_AMO_AND  ? __atomic_fetch_and(word, bits, __ATOMIC_SEQ_CST)     \
                   : op == ISOMER_AMO_OR   ? __atomic_fetch_or(word, bits, __ATOMIC_SEQ_CST)      \
                                           : __atomic_fetch_xor(word, bits, __ATOMIC_SEQ_CST);      \
        }                                                                                         \
        __builtin_memcpy(value, &bits, sizeof bits);                                              \
    }

/* *value is the operand, and becomes the old value. */
ISOMER_ALWAYS_INLINE int isomer_atomic(enum isomer_atomic op, const void *ctx, const void *dest,
                                       void *value, const void *cond, size_t width, int pe)
{
    uintptr_t view;
    if (!isomer_view(&isomer_direct_1, ISOMER_GATE_ATOMIC, (uintptr_t)ctx, (uintptr_t)dest, width,
                     1, pe, &view))
        return 0;
    if (width == 4)
        ISOMER_APPLY(uint32_t)
    else
        ISOMER_APPLY(uint64_t)
    ISOMER_BARRIER();
    return 1;
}

/* Defines one routine. `direct` declares what it needs, and ends with a condition that has done the
 * work if it holds; the routine then returns `result`. */
#define ISOMER_INLINE(Result, name, parameters, arguments, result, ...) \
    ISOMER_DEFINE(Result, name, parameters, ISOMER_SPREAD parameters, ) \
    {                                                                   \
        __VA_ARGS__ return result;                                      \
        Result(*volatile real) parameters = name;                       \
        return real arguments;                                          \
    }
#define ISOMER_SPREAD(...) __VA_ARGS__

/* `shape` is called for shmem_<name> and shmem_ctx_<name>, with the way to write each of the
 * context's three appearances. */
#define ISOMER_PLAIN(shape, name, ...) \
    shape(shmem_##name, ISOMER_SPREAD, ISOMER_SPREAD, (void *)1, __VA_ARGS__)
#define ISOMER_BOTH(shape, name, ...)      \
    ISOMER_PLAIN(shape, name, __VA_ARGS__) \
    shape(shmem_ctx_##name, ISOMER_CTX_PARAMETER, ISOMER_CTX_ARGUMENT, ctx, __VA_ARGS__)
#define ISOMER_CTX_PARAMETER(...) shmem_ctx_t ctx, __VA_ARGS__
#define ISOMER_CTX_ARGUMENT(...) ctx, __VA_ARGS__

#define ISOMER_P(name, P, A, ctx, T)                                                  \
    ISOMER_INLINE(void, name, (P(T * dest, T value, int pe)), (A(dest, value, pe)), , \
                  if (isomer_move(ISOMER_GATE_VALUE, ctx, dest, &value, sizeof value, 1, pe)))
#define ISOMER_G(name, P, A, ctx, T)                                                      \
    ISOMER_INLINE(T, name, (P(const T *source, int pe)), (A(source, pe)), value, T value; \
                  if (isomer_move(ISOMER_GATE_VALUE, ctx, &value, source, sizeof value, 0, pe)))
#define ISOMER_COPY(name, P, A, ctx, T, width, is_put)                               \
    ISOMER_INLINE(void, name, (P(T * dest, const T *source, size_t nelems, int pe)), \
                  (A(dest, source, nelems, pe)), ,                                   \
                  if (isomer_transfer(is_put, ctx, dest, source, nelems, width, pe)))

/* `Result` is T and `result` is value, or they are void and empty. */
#define ISOMER_UPDATE(name, P, A, ctx, T, op, Result, result)                                 \
    ISOMER_INLINE(Result, name, (P(T * dest, T value, int pe)), (A(dest, value, pe)), result, \
                  if (isomer_atomic(op, ctx, dest, &value, 0, sizeof value, pe)))
#define ISOMER_INC(name, P, A, ctx, T, Result, result)                                     \
    ISOMER_INLINE(Result, name, (P(T * dest, int pe)), (A(dest, pe)), result, T value = 1; \
                  if (isomer_atomic(ISOMER_AMO_ADD, ctx, dest, &value, 0, sizeof value, pe)))
#define ISOMER_FETCH(name, P, A, ctx, T)                                                  \
    ISOMER_INLINE(T, name, (P(const T *source, int pe)), (A(source, pe)), value, T value; \
                  if (isomer_atomic(ISOMER_AMO_FETCH, ctx, source, &value, 0, sizeof value, pe)))
#define ISOMER_CSWAP(name, P, A, ctx, T)                                                    \
    ISOMER_INLINE(                                                                          \
        T, name, (P(T * dest, T cond, T value, int pe)), (A(dest, cond, value, pe)), value, \
        if (isomer_atomic(ISOMER_AMO_CSWAP, ctx, dest, &value, &cond, sizeof value, pe)))

#define ISOMER_INLINE_COPIES(put, get, T, width) \
    ISOMER_BOTH(ISOMER_COPY, put, T, width, 1)   \
    ISOMER_BOTH(ISOMER_COPY, get, T, width, 0)
#define ISOMER_INLINE_TYPED(name, T, unused) \
    ISOMER_BOTH(ISOMER_P, name##_p, T)       \
    ISOMER_BOTH(ISOMER_G, name##_g, T)       \
    ISOMER_INLINE_COPIES(name##_put, name##_get, T, sizeof(T))
#define ISOMER_INLINE_SIZED(bits) ISOMER_INLINE_COPIES(put##bits, get##bits, void, bits / 8)

#define ISOMER_INLINE_EXTENDED(name, T, unused)                              \
    ISOMER_BOTH(ISOMER_FETCH, name##_atomic_fetch, T)                        \
    ISOMER_BOTH(ISOMER_UPDATE, name##_atomic_set, T, ISOMER_AMO_SET, void, ) \
    ISOMER_BOTH(ISOMER_UPDATE, name##_atomic_swap, T, ISOMER_AMO_SWAP, T, value)
#define ISOMER_INLINE_COMBINING(name, T, suffix, op)                 \
    ISOMER_BOTH(ISOMER_UPDATE, name##_atomic##suffix, T, op, void, ) \
    ISOMER_BOTH(ISOMER_UPDATE, name##_atomic_fetch##suffix, T, op, T, value)
#define ISOMER_INLINE_STANDARD(name, T, unused)                   \
    ISOMER_INLINE_COMBINING(name, T, _add, ISOMER_AMO_ADD)        \
    ISOMER_BOTH(ISOMER_INC, name##_atomic_inc, T, void, )         \
    ISOMER_BOTH(ISOMER_INC, name##_atomic_fetch_inc, T, T, value) \
    ISOMER_BOTH(ISOMER_CSWAP, name##_atomic_compare_swap, T)
#define ISOMER_INLINE_BITWISE(name, T, unused)             \
    ISOMER_INLINE_COMBINING(name, T, _and, ISOMER_AMO_AND) \
    ISOMER_INLINE_COMBINING(name, T, _or, ISOMER_AMO_OR)   \
    ISOMER_INLINE_COMBINING(name, T, _xor, ISOMER_AMO_XOR)

ISOMER_RMA_TYPES(ISOMER_INLINE_TYPED, ~)
ISOMER_RMA_SIZES(ISOMER_INLINE_SIZED)
ISOMER_INLINE_COPIES(putmem, getmem, void, 1)
ISOMER_EXTENDED_TYPES(ISOMER_INLINE_EXTENDED, ~)
ISOMER_AMO_TYPES(ISOMER_INLINE_STANDARD, ~)
ISOMER_BITWISE_TYPES(ISOMER_INLINE_BITWISE, ~)

#endif

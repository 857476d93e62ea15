/* Atomics. Every type is a word of 4 or 8 bytes to the layers below. */
#include "api/access.h"

/* For each type: an operation on it, and the value in a result's bits. */
#define CONVERSIONS(name, T, unused)                                                       \
    union name##_bits {                                                                    \
        T value;                                                                           \
        uint32_t narrow;                                                                   \
        uint64_t wide;                                                                     \
    };                                                                                     \
    BASE_INLINE struct spml_atomic name##_op(enum spml_atomic_op op, T operand, T compare) \
    {                                                                                      \
        union name##_bits a = {operand}, b = {compare};                                    \
        return sizeof(T) == 4 ? (struct spml_atomic){op, 4, a.narrow, b.narrow}            \
                              : (struct spml_atomic){op, 8, a.wide, b.wide};               \
    }                                                                                      \
    BASE_INLINE T name##_from(uint64_t bits)                                               \
    {                                                                                      \
        return sizeof(T) == 4 ? (union name##_bits){.narrow = (uint32_t)bits}.value        \
                              : (union name##_bits){.wide = bits}.value;                   \
    }
ISOMER_EXTENDED_TYPES(CONVERSIONS, ~)

/* The three bodies. The arguments after `word` are the operation, its operand and its comparand. */
#define POST(name, word, ...) api_atomic(call, ctx, word, name##_op(__VA_ARGS__), false, pe)
#define FETCH(name, word, ...) \
    return name##_from(api_atomic(call, ctx, word, name##_op(__VA_ARGS__), true, pe))
#define FETCH_NBI(name, word, ...) \
    api_atomic_nbi(call, ctx, word, name##_op(__VA_ARGS__), fetch, pe)

/* A fetching routine and its _nbi form. */
#define FETCHING(name, T, suffix, parameters, ...)                           \
    API_WITH_CTX(T, name##suffix, parameters, FETCH(name, __VA_ARGS__))      \
    API_WITH_CTX(void, name##suffix##_nbi, (T * fetch, API_LIST parameters), \
                 FETCH_NBI(name, __VA_ARGS__))

#define COMBINING(name, T, suffix, op)                                     \
    API_WITH_CTX(void, name##_atomic##suffix, (T * dest, T value, int pe), \
                 POST(name, dest, op, value, 0))                           \
    FETCHING(name, T, _atomic_fetch##suffix, (T * dest, T value, int pe), dest, op, value, 0)

#define EXTENDED(name, T, unused)                                                           \
    FETCHING(name, T, _atomic_fetch, (const T *source, int pe), source, SPML_FETCH, 0, 0)   \
    FETCHING(name, T, _atomic_swap, (T * dest, T value, int pe), dest, SPML_SWAP, value, 0) \
    API_WITH_CTX(void, name##_atomic_set, (T * dest, T value, int pe),                      \
                 POST(name, dest, SPML_SWAP, value, 0))

#define STANDARD(name, T, unused)                                                      \
    COMBINING(name, T, _add, SPML_ADD)                                                 \
    FETCHING(name, T, _atomic_compare_swap, (T * dest, T cond, T value, int pe), dest, \
             SPML_COMPARE_SWAP, value, cond)                                           \
    FETCHING(name, T, _atomic_fetch_inc, (T * dest, int pe), dest, SPML_ADD, 1, 0)     \
    API_WITH_CTX(void, name##_atomic_inc, (T * dest, int pe), POST(name, dest, SPML_ADD, 1, 0))

#define BITWISE(name, T, unused)       \
    COMBINING(name, T, _and, SPML_AND) \
    COMBINING(name, T, _or, SPML_OR)   \
    COMBINING(name, T, _xor, SPML_XOR)

ISOMER_EXTENDED_TYPES(EXTENDED, ~)
ISOMER_AMO_TYPES(STANDARD, ~)
ISOMER_BITWISE_TYPES(BITWISE, ~)

/* The deprecated names. */

#define OLD_EXTENDED(name, T, unused)                              \
    API_DEFAULT_CTX(T, name##_fetch, (const T *source, int pe),    \
                    FETCH(name, source, SPML_FETCH, 0, 0))         \
    API_DEFAULT_CTX(T, name##_swap, (T * dest, T value, int pe),   \
                    FETCH(name, dest, SPML_SWAP, value, 0))        \
    API_DEFAULT_CTX(void, name##_set, (T * dest, T value, int pe), \
                    POST(name, dest, SPML_SWAP, value, 0))

#define OLD_STANDARD(name, T, unused)                                                      \
    API_DEFAULT_CTX(T, name##_cswap, (T * dest, T cond, T value, int pe),                  \
                    FETCH(name, dest, SPML_COMPARE_SWAP, value, cond))                     \
    API_DEFAULT_CTX(T, name##_fadd, (T * dest, T value, int pe),                           \
                    FETCH(name, dest, SPML_ADD, value, 0))                                 \
    API_DEFAULT_CTX(T, name##_finc, (T * dest, int pe), FETCH(name, dest, SPML_ADD, 1, 0)) \
    API_DEFAULT_CTX(void, name##_add, (T * dest, T value, int pe),                         \
                    POST(name, dest, SPML_ADD, value, 0))                                  \
    API_DEFAULT_CTX(void, name##_inc, (T * dest, int pe), POST(name, dest, SPML_ADD, 1, 0))

ISOMER_OLD_EXTENDED(OLD_EXTENDED, ~)
ISOMER_SIGNED(OLD_STANDARD, ~)

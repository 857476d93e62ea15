/* Under -fsanitize=thread the compiler replaces the language's atomics with these calls, so they
 * must do the work too. Each is sequentially consistent, which serves for every order. */
#include "instrument/instrument.h"

__extension__ typedef unsigned __int128 uint128_t;

#define PRIMITIVES(bits, T)                                                                \
    static T load##bits(const volatile T *word)                                            \
    {                                                                                      \
        return __atomic_load_n(word, __ATOMIC_SEQ_CST);                                    \
    }                                                                                      \
    static bool replace##bits(volatile T *word, T *expected, T value)                      \
    {                                                                                      \
        return __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_SEQ_CST, \
                                           __ATOMIC_SEQ_CST);                              \
    }
PRIMITIVES(8, uint8_t)
PRIMITIVES(16, uint16_t)
PRIMITIVES(32, uint32_t)
PRIMITIVES(64, uint64_t)
PRIMITIVES(128, uint128_t)

#define ANNOUNCE_UPDATE(word)                              \
    INSTRUMENT_ACCESS(set_flag, word, sizeof *word, NULL); \
    INSTRUMENT_ACCESS(poll, word, sizeof *word, NULL)

#define UPDATE(bits, T, name, result)                                                 \
    INSTRUMENT(T, __tsan_atomic##bits##_##name, volatile T *word, T value, int order) \
    {                                                                                 \
        (void)order;                                                                  \
        ANNOUNCE_UPDATE(word);                                                        \
        T old = load##bits(word);                                                     \
        while (!replace##bits(word, &old, (T)(result)))                               \
            continue;                                                                 \
        return old;                                                                   \
    }

#define COMPARE(bits, T, Result, name, Expected, address, result)                       \
    INSTRUMENT(Result, __tsan_atomic##bits##_compare_exchange_##name, volatile T *word, \
               Expected expected, T value, int order, int failure_order)                \
    {                                                                                   \
        (void)order, (void)failure_order;                                               \
        ANNOUNCE_UPDATE(word);                                                          \
        bool replaced __attribute__((unused)) = replace##bits(word, address, value);    \
        return result;                                                                  \
    }

#define ATOMICS(bits, T)                                                                \
    INSTRUMENT(T, __tsan_atomic##bits##_load, const volatile T *word, int order)        \
    {                                                                                   \
        (void)order;                                                                    \
        INSTRUMENT_ACCESS(poll, word, sizeof *word, NULL);                              \
        return load##bits(word);                                                        \
    }                                                                                   \
    INSTRUMENT(void, __tsan_atomic##bits##_store, volatile T *word, T value, int order) \
    {                                                                                   \
        (void)order;                                                                    \
        INSTRUMENT_ACCESS(set_flag, word, sizeof *word, NULL);                          \
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST);                                \
    }                                                                                   \
    UPDATE(bits, T, exchange, value)                                                    \
    UPDATE(bits, T, fetch_add, old + value)                                             \
    UPDATE(bits, T, fetch_sub, old - value)                                             \
    UPDATE(bits, T, fetch_and, (old & value))                                           \
    UPDATE(bits, T, fetch_or, old | value)                                              \
    UPDATE(bits, T, fetch_xor, old ^ value)                                             \
    UPDATE(bits, T, fetch_nand, ~(old & value))                                         \
    COMPARE(bits, T, int, strong, T *, expected, replaced)                              \
    COMPARE(bits, T, int, weak, T *, expected, replaced)                                \
    COMPARE(bits, T, T, val, T, &expected, expected)
ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, uint128_t)

INSTRUMENT(void, __tsan_atomic_thread_fence, int order)
{
    (void)order;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

INSTRUMENT(void, __tsan_atomic_signal_fence, int order)
{
    (void)order;
}

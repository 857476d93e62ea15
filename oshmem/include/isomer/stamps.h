/* The inline routines. `by` is the function of inline.h that serves the type. */

/* clang-format off */

/* shmem_<name> and shmem_ctx_<name>. `call` is (by, op, width), with a return where one is due. */
#define ISOMER_STAMP(Result, name, call, arguments, ...)                                           \
    ISOMER_HEAD Result shmem_##name(__VA_ARGS__ ISOMER_LAST) ISOMER_TAIL                           \
    { ISOMER_OPEN call, (void *)shmem_##name, 0, (shmem_ctx_t)1, ISOMER_ALL arguments); }          \
    ISOMER_HEAD Result shmem_ctx_##name(shmem_ctx_t ctx, __VA_ARGS__ ISOMER_LAST) ISOMER_TAIL      \
    { ISOMER_OPEN call, (void *)shmem_ctx_##name, 1, ctx, ISOMER_ALL arguments); }
#define ISOMER_OPEN(start, op, width) start(op, width
#define ISOMER_ALL(...) __VA_ARGS__

#define ISOMER_READ(name, T, by, op)                                                               \
    ISOMER_STAMP(T, name, (return by, op, sizeof(T)), (source, 0, 0, pe), const T *source, int pe)
#define ISOMER_WRITE(name, T, by, op)                                                              \
    ISOMER_STAMP(void, name, (by, op, sizeof(T)), (dest, value, 0, pe), T *dest, T value, int pe)
#define ISOMER_EXCHANGE(name, T, by, op)                                                           \
    ISOMER_STAMP(T, name, (return by, op, sizeof(T)), (dest, value, 0, pe), T *dest, T value, int pe)
#define ISOMER_COPY(name, T, is_put, width)                                                        \
    ISOMER_STAMP(void, name, (isomer_transfer, is_put, width), (dest, source, nelems, pe),         \
                 T *dest, const T *source, size_t nelems, int pe)

#define ISOMER_STAMP_VALUES(name, T, by)                                                           \
    ISOMER_WRITE(name##_p, T, by, ISOMER_P)                                                        \
    ISOMER_READ(name##_g, T, by, ISOMER_G)
#define ISOMER_STAMP_EXTENDED(name, T, by)                                                         \
    ISOMER_STAMP_VALUES(name, T, by)                                                               \
    ISOMER_READ(name##_atomic_fetch, T, by, ISOMER_FETCH)                                          \
    ISOMER_WRITE(name##_atomic_set, T, by, ISOMER_SET)                                             \
    ISOMER_EXCHANGE(name##_atomic_swap, T, by, ISOMER_SWAP)
#define ISOMER_STAMP_COMBINING(name, T, suffix, op)                                                \
    ISOMER_WRITE(name##_atomic##suffix, T, isomer_integer, op)                                     \
    ISOMER_EXCHANGE(name##_atomic_fetch##suffix, T, isomer_integer, op)
#define ISOMER_STAMP_STANDARD(name, T, by)                                                         \
    ISOMER_STAMP_EXTENDED(name, T, by)                                                             \
    ISOMER_STAMP_COMBINING(name, T, _add, ISOMER_ADD)                                              \
    ISOMER_STAMP(void, name##_atomic_inc, (by, ISOMER_INC, sizeof(T)), (dest, 1, 0, pe),           \
                 T *dest, int pe)                                                                  \
    ISOMER_STAMP(T, name##_atomic_fetch_inc, (return by, ISOMER_INC, sizeof(T)), (dest, 1, 0, pe), \
                 T *dest, int pe)                                                                  \
    ISOMER_STAMP(T, name##_atomic_compare_swap, (return by, ISOMER_CSWAP, sizeof(T)),              \
                 (dest, value, cond, pe), T *dest, T cond, T value, int pe)
#define ISOMER_STAMP_BITWISE(name, T, unused)                                                      \
    ISOMER_STAMP_COMBINING(name, T, _and, ISOMER_AND)                                              \
    ISOMER_STAMP_COMBINING(name, T, _or, ISOMER_OR)                                                \
    ISOMER_STAMP_COMBINING(name, T, _xor, ISOMER_XOR)
#define ISOMER_STAMP_TYPED(name, T, unused)                                                        \
    ISOMER_COPY(name##_put, T, 1, sizeof(T)) ISOMER_COPY(name##_get, T, 0, sizeof(T))
#define ISOMER_STAMP_SIZED(bits)                                                                   \
    ISOMER_COPY(put##bits, void, 1, bits / 8) ISOMER_COPY(get##bits, void, 0, bits / 8)

ISOMER_CHARS(ISOMER_STAMP_VALUES, isomer_integer)
ISOMER_SHORTS(ISOMER_STAMP_VALUES, isomer_integer)
ISOMER_INT_NARROW(ISOMER_STAMP_VALUES, isomer_integer)
ISOMER_UINT_NARROW(ISOMER_STAMP_VALUES, isomer_integer)
ISOMER_STAMP_EXTENDED(float, float, isomer_float)
ISOMER_STAMP_EXTENDED(double, double, isomer_double)
ISOMER_AMO_TYPES(ISOMER_STAMP_STANDARD, isomer_integer)
ISOMER_BITWISE_TYPES(ISOMER_STAMP_BITWISE, ~)
ISOMER_RMA_TYPES(ISOMER_STAMP_TYPED, ~)
ISOMER_RMA_SIZES(ISOMER_STAMP_SIZED)
ISOMER_COPY(putmem, void, 1, 1)
ISOMER_COPY(getmem, void, 0, 1)

/* clang-format on */

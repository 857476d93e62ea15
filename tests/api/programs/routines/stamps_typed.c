/* The typed names, and the routines that have no generic spelling. */
#define SPELLING "typed"
#define ROUTINE(name, suffix, ...) shmem_##name##suffix(__VA_ARGS__)
#include "stamps.h"

/* clang-format off */

/* An untyped routine is checked as a type of its width. */
#define UNTYPED(id, type, op, traits, ...)                                                         \
    FORM(id, type, void, op, HAS_CTX | (traits),                                                   \
         if (c->ctx) shmem_ctx_##id(c->ctx, __VA_ARGS__); else shmem_##id(__VA_ARGS__))
#define CONTIGUOUS(size, type)                                                                     \
    UNTYPED(put##size, type, PUT, 0, COPY_ARGS)                                                    \
    UNTYPED(get##size, type, GET, 0, COPY_ARGS)                                                    \
    UNTYPED(put##size##_nbi, type, PUT, NBI, COPY_ARGS)                                            \
    UNTYPED(get##size##_nbi, type, GET, NBI, COPY_ARGS)                                            \
    UNTYPED(put##size##_signal, type, PUT_SIGNAL, 0, SIGNAL_ARGS)                                  \
    UNTYPED(put##size##_signal_nbi, type, PUT_SIGNAL, NBI, SIGNAL_ARGS)
#define SIZED(bits, type)                                                                          \
    CONTIGUOUS(bits, type)                                                                         \
    UNTYPED(iput##bits, type, IPUT, 0, STRIDED_ARGS)                                               \
    UNTYPED(iget##bits, type, IGET, 0, STRIDED_ARGS)                                               \
    UNTYPED(ibput##bits, type, IBPUT, 0, BLOCKED_ARGS)                                             \
    UNTYPED(ibget##bits, type, IBGET, 0, BLOCKED_ARGS)

CONTIGUOUS(mem, uint8)
SIZED(8, uint8) SIZED(16, uint16) SIZED(32, uint32) SIZED(64, uint64) SIZED(128, complexd)

#define ON_BYTES(id, op, ...) FORM(id, uint8, void, op, 0, TO_RESULT shmem_##id(__VA_ARGS__))
ON_BYTES(broadcastmem, BROADCAST, TEAM_ARGS, c->pe)
ON_BYTES(collectmem, COLLECT, TEAM_ARGS)
ON_BYTES(fcollectmem, FCOLLECT, TEAM_ARGS)
ON_BYTES(alltoallmem, ALLTOALL, TEAM_ARGS)
ON_BYTES(alltoallsmem, ALLTOALLS, c->team, DEST, SOURCE, c->dst, c->sst, c->nelems)

#define OLD_WAIT(name, T) PLAIN(name, T, _wait, CHANGED, WAITS, , DEST, *VALUES)
STAMP(ISOMER_OLD_INTEGERS, OLD_WAIT)
FORM(wait, long, long, CHANGED, WAITS, shmem_wait(DEST, *VALUES))
FORM(wait_until, long, long, ONE, WAITS, (shmem_wait_until)(DEST, c->cmp, *VALUES))

#define SET_ARGS c->start, c->log_stride, c->size
#define ON_SET(id, bits, op, ...)                                                                  \
    FORM(id##bits, uint##bits, void, op, ACTIVE_SET,                                               \
         shmem_##id##bits(DEST, SOURCE, __VA_ARGS__, SET_ARGS, c->sync))
#define OLD_COLLECTIVES(bits)                                                                      \
    ON_SET(broadcast, bits, BROADCAST, c->nelems, c->pe)                                           \
    ON_SET(collect, bits, COLLECT, c->nelems)                                                      \
    ON_SET(fcollect, bits, FCOLLECT, c->nelems)                                                    \
    ON_SET(alltoall, bits, ALLTOALL, c->nelems)                                                    \
    ON_SET(alltoalls, bits, ALLTOALLS, c->dst, c->sst, c->nelems)
ISOMER_OLD_SIZES(OLD_COLLECTIVES)

#define TO_ALL(name, T, verb, op)                                                                  \
    PLAIN(name, T, verb##_to_all, op, ACTIVE_SET, ,                                                \
          DEST, SOURCE, (int)c->nelems, SET_ARGS, (element *)c->work, c->sync)
#define OLD_LOGICAL(name, T)                                                                       \
    TO_ALL(name, T, _and, AND_REDUCE) TO_ALL(name, T, _or, OR_REDUCE)                              \
    TO_ALL(name, T, _xor, XOR_REDUCE)
#define OLD_ORDERED(name, T) TO_ALL(name, T, _max, MAX_REDUCE) TO_ALL(name, T, _min, MIN_REDUCE)
#define OLD_SUMS(name, T) TO_ALL(name, T, _sum, SUM_REDUCE) TO_ALL(name, T, _prod, PROD_REDUCE)
STAMP(ISOMER_OLD_INTEGERS, OLD_LOGICAL)
STAMP(ISOMER_OLD_ORDERED, OLD_ORDERED)
STAMP(ISOMER_OLD_ARITHMETIC, OLD_SUMS)

    /* clang-format on */

/* Stamps the forms that exist in every spelling. The including file defines SPELLING, and
 * ROUTINE(name, suffix, arguments...), which makes the call. */
#include "forms.h"

/* clang-format off */

#define FORM(id, type, T, op, traits, statement)                                                   \
    static void call_##id(struct call *c)                                                          \
    {                                                                                              \
        typedef T element __attribute__((unused));                                                 \
        statement;                                                                                 \
    }                                                                                              \
    static const struct form form_##id = {SPELLING, #id, op, traits, &type_##type, call_##id};     \
    LIST_ENTRY(form_list, struct form, form_##id);

/* How a routine is called: what becomes of its result, and whether it has a twin with a context. */
#define PLAIN(name, T, suffix, op, traits, result, ...)                                            \
    FORM(name##suffix, name, T, op, traits, result ROUTINE(name, suffix, __VA_ARGS__))
#define TWINS(name, T, suffix, op, traits, result, ...)                                            \
    FORM(name##suffix, name, T, op, HAS_CTX | (traits),                                            \
         if (c->ctx) result ROUTINE(ctx_##name, suffix, c->ctx, __VA_ARGS__);                      \
         else result ROUTINE(name, suffix, __VA_ARGS__))
#define TO_FETCH  *FETCH_AT =
#define TO_DEST   *DEST =
#define TO_RESULT c->result = (size_t)

#define DEST     ((element *)c->dest)
#define FETCH_AT ((element *)c->fetch)
#define SOURCE   ((const element *)c->source)
#define VALUES   ((const element *)c->value)
#define COND     (*(const element *)c->cond)

#define COPY_ARGS    DEST, SOURCE, c->nelems, c->pe
#define SIGNAL_ARGS  DEST, SOURCE, c->nelems, c->sig_addr, c->signal, c->sig_op, c->pe
#define STRIDED_ARGS DEST, SOURCE, c->dst, c->sst, c->nelems, c->pe
#define BLOCKED_ARGS DEST, SOURCE, c->dst, c->sst, c->bsize, c->nelems, c->pe
#define TEAM_ARGS    c->team, DEST, SOURCE, c->nelems

#define RMA(name, T)                                                                               \
    TWINS(name, T, _p, P, 0, , DEST, *SOURCE, c->pe)                                               \
    TWINS(name, T, _g, G, 0, TO_DEST, SOURCE, c->pe)                                               \
    TWINS(name, T, _put, PUT, 0, , COPY_ARGS)                                                      \
    TWINS(name, T, _get, GET, 0, , COPY_ARGS)                                                      \
    TWINS(name, T, _put_nbi, PUT, NBI, , COPY_ARGS)                                                \
    TWINS(name, T, _get_nbi, GET, NBI, , COPY_ARGS)                                                \
    TWINS(name, T, _put_signal, PUT_SIGNAL, 0, , SIGNAL_ARGS)                                      \
    TWINS(name, T, _put_signal_nbi, PUT_SIGNAL, NBI, , SIGNAL_ARGS)                                \
    TWINS(name, T, _iput, IPUT, 0, , STRIDED_ARGS)                                                 \
    TWINS(name, T, _iget, IGET, 0, , STRIDED_ARGS)                                                 \
    TWINS(name, T, _ibput, IBPUT, 0, , BLOCKED_ARGS)                                               \
    TWINS(name, T, _ibget, IBGET, 0, , BLOCKED_ARGS)

#define FETCHING(name, T, suffix, op, ...)                                                         \
    TWINS(name, T, suffix, op, FETCHES, TO_FETCH, __VA_ARGS__)                                     \
    TWINS(name, T, suffix##_nbi, op, FETCHES | NBI, , FETCH_AT, __VA_ARGS__)
#define COMBINING(name, T, suffix, op, ...)                                                        \
    TWINS(name, T, _atomic##suffix, op, 0, , __VA_ARGS__)                                          \
    FETCHING(name, T, _atomic_fetch##suffix, op, __VA_ARGS__)

#define EXTENDED_AMO(name, T)                                                                      \
    TWINS(name, T, _atomic_set, SET, 0, , DEST, *VALUES, c->pe)                                    \
    FETCHING(name, T, _atomic_fetch, FETCH, (const element *)c->dest, c->pe)                       \
    FETCHING(name, T, _atomic_swap, SWAP, DEST, *VALUES, c->pe)
#define STANDARD_AMO(name, T)                                                                      \
    FETCHING(name, T, _atomic_compare_swap, COMPARE_SWAP, DEST, COND, *VALUES, c->pe)              \
    COMBINING(name, T, _inc, INC, DEST, c->pe)                                                     \
    COMBINING(name, T, _add, ADD, DEST, *VALUES, c->pe)
#define BITWISE_AMO(name, T)                                                                       \
    COMBINING(name, T, _and, AND, DEST, *VALUES, c->pe)                                            \
    COMBINING(name, T, _or, OR, DEST, *VALUES, c->pe)                                              \
    COMBINING(name, T, _xor, XOR, DEST, *VALUES, c->pe)
#define OLD_EXTENDED_AMO(name, T)                                                                  \
    PLAIN(name, T, _fetch, FETCH, FETCHES, TO_FETCH, DEST, c->pe)                                  \
    PLAIN(name, T, _set, SET, 0, , DEST, *VALUES, c->pe)                                           \
    PLAIN(name, T, _swap, SWAP, FETCHES, TO_FETCH, DEST, *VALUES, c->pe)
#define OLD_STANDARD_AMO(name, T)                                                                  \
    PLAIN(name, T, _cswap, COMPARE_SWAP, FETCHES, TO_FETCH, DEST, COND, *VALUES, c->pe)            \
    PLAIN(name, T, _inc, INC, 0, , DEST, c->pe)                                                    \
    PLAIN(name, T, _finc, INC, FETCHES, TO_FETCH, DEST, c->pe)                                     \
    PLAIN(name, T, _add, ADD, 0, , DEST, *VALUES, c->pe)                                           \
    PLAIN(name, T, _fadd, ADD, FETCHES, TO_FETCH, DEST, *VALUES, c->pe)

#define WAIT_ONE(name, T)                                                                          \
    PLAIN(name, T, _wait_until, ONE, WAITS, , DEST, c->cmp, *VALUES)                               \
    PLAIN(name, T, _test, ONE, 0, TO_RESULT, DEST, c->cmp, *VALUES)
#define WAIT_SET(name, T, verb, tail, traits, all_result, values)                                  \
    PLAIN(name, T, verb##_all##tail, ALL, traits, all_result,                                      \
          DEST, c->nelems, c->status, c->cmp, values)                                              \
    PLAIN(name, T, verb##_any##tail, ANY, traits, TO_RESULT,                                       \
          DEST, c->nelems, c->status, c->cmp, values)                                              \
    PLAIN(name, T, verb##_some##tail, SOME, traits, TO_RESULT,                                     \
          DEST, c->nelems, c->indices, c->status, c->cmp, values)
#define WAIT_MANY(name, T)                                                                         \
    WAIT_SET(name, T, _wait_until, , WAITS, , *VALUES)                                             \
    WAIT_SET(name, T, _wait_until, _vector, WAITS | VECTOR, , VALUES)                              \
    WAIT_SET(name, T, _test, , 0, TO_RESULT, *VALUES)                                              \
    WAIT_SET(name, T, _test, _vector, VECTOR, TO_RESULT, VALUES)

#define ON_TEAM(name, T, suffix, op) PLAIN(name, T, suffix, op, 0, TO_RESULT, TEAM_ARGS)
#define COLLECTIVES(name, T)                                                                       \
    PLAIN(name, T, _broadcast, BROADCAST, 0, TO_RESULT, TEAM_ARGS, c->pe)                          \
    PLAIN(name, T, _alltoalls, ALLTOALLS, 0, TO_RESULT,                                            \
          c->team, DEST, SOURCE, c->dst, c->sst, c->nelems)                                        \
    ON_TEAM(name, T, _collect, COLLECT)                                                            \
    ON_TEAM(name, T, _fcollect, FCOLLECT)                                                          \
    ON_TEAM(name, T, _alltoall, ALLTOALL)                                                          \
    ON_TEAM(name, T, _max_reduce, MAX_REDUCE)                                                      \
    ON_TEAM(name, T, _min_reduce, MIN_REDUCE)
#define LOGICAL(name, T)                                                                           \
    ON_TEAM(name, T, _and_reduce, AND_REDUCE)                                                      \
    ON_TEAM(name, T, _or_reduce, OR_REDUCE)                                                        \
    ON_TEAM(name, T, _xor_reduce, XOR_REDUCE)
#define ARITHMETIC(name, T)                                                                        \
    ON_TEAM(name, T, _sum_reduce, SUM_REDUCE)                                                      \
    ON_TEAM(name, T, _prod_reduce, PROD_REDUCE)                                                    \
    ON_TEAM(name, T, _sum_inscan, INSCAN)                                                          \
    ON_TEAM(name, T, _sum_exscan, EXSCAN)

/* A generic routine uses the table of types too, and a macro cannot be used inside itself. So the
 * table is expanded first, and the stamps after it. */
#define NOTHING()
#define LATER(name, T, stamp) stamp NOTHING()(name, T)
#define NOW(...) __VA_ARGS__
#define STAMP(types, stamp) NOW(types(LATER, stamp))

STAMP(ISOMER_RMA_TYPES, RMA)
STAMP(ISOMER_EXTENDED_TYPES, EXTENDED_AMO)
STAMP(ISOMER_AMO_TYPES, STANDARD_AMO)
STAMP(ISOMER_BITWISE_TYPES, BITWISE_AMO)
STAMP(ISOMER_SIGNED, BITWISE_AMO)
STAMP(ISOMER_EXTENDED_TYPES, OLD_EXTENDED_AMO)
STAMP(ISOMER_AMO_TYPES, OLD_STANDARD_AMO)
STAMP(ISOMER_WAIT_TYPES, WAIT_ONE)
STAMP(ISOMER_AMO_TYPES, WAIT_MANY)
STAMP(ISOMER_RMA_TYPES, COLLECTIVES)
STAMP(ISOMER_LOGICAL_TYPES, LOGICAL)
STAMP(ISOMER_OLD_INTEGERS, LOGICAL)
STAMP(ISOMER_ARITHMETIC_TYPES, ARITHMETIC)

/* clang-format on */

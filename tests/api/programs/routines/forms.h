/* A form is one typed routine behind an untyped call, so that the checks are written once for all
 * types. stamps.h makes the forms three times: from the typed names, the C11 generics and the C++
 * overloads. $SPELLING picks which the cases named forms_* use. */
#ifndef TESTS_API_FORMS_H
#define TESTS_API_FORMS_H

#include "suite.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Holds any value of any type exactly. */
__extension__ typedef long double _Complex number;

struct type {
    size_t width;
    void (*store)(void *array, size_t index, long value); /* converts as a cast does */
    number (*load)(const void *array, size_t index);
};

#define DECLARE_TYPE(name, T, unused) extern const struct type type_##name;
ISOMER_ARITHMETIC_TYPES(DECLARE_TYPE, ~)

/* clang-format off */
enum op {
    PUT, P, IPUT, IBPUT, PUT_SIGNAL, GET, G, IGET, IBGET,
    FETCH, SET, SWAP, COMPARE_SWAP, INC, ADD, AND, OR, XOR,
    ONE, CHANGED, ALL, ANY, SOME,
    BROADCAST, COLLECT, FCOLLECT, ALLTOALL, ALLTOALLS,
    AND_REDUCE, OR_REDUCE, XOR_REDUCE, MAX_REDUCE, MIN_REDUCE, SUM_REDUCE, PROD_REDUCE,
    INSCAN, EXSCAN
};
/* clang-format on */

enum trait { HAS_CTX = 1, NBI = 2, FETCHES = 4, WAITS = 8, VECTOR = 16, ACTIVE_SET = 32 };

/* Every argument that some routine takes. Scalars of the form's type are passed by address. */
struct call {
    shmem_ctx_t ctx; /* invalid for the routine without one */
    void *dest, *fetch;
    const void *source, *value, *cond;
    size_t nelems, bsize;
    ptrdiff_t dst, sst;
    int pe;

    uint64_t *sig_addr, signal;
    int sig_op;

    size_t *indices;
    const int *status;
    int cmp;

    shmem_team_t team;
    int start, log_stride, size;
    void *work;
    long *sync;

    size_t result;
};

struct form {
    const char *spelling, *name;
    enum op op;
    unsigned traits;
    const struct type *type;
    void (*call)(struct call *call);
};

enum { MAX_FORMS = 512 };
struct forms {
    const struct form *at[MAX_FORMS];
    int count;
};

struct forms forms_between(enum op first, enum op last);

/* A way to reach the right-hand neighbour. */
struct route {
    shmem_ctx_t ctx;
    int pe; /* its number in the context's team */
    char *memory;
    int index;
};

/* Runs check on the heap and on globals, with no context, a plain one and a team's. */
void for_each_route(void (*check)(const struct route *route));

void check_elements(const struct form *form, const void *actual, const void *expected,
                    size_t count);

#ifdef __cplusplus
}
#endif

#endif

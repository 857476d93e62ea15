/* Waits and tests. */
#include "forms.h"

#include <complex.h>

enum { LENGTH = 5 };

static bool meets(const struct form *form, const struct call *call, size_t i)
{
    long double a = creall(form->type->load(call->dest, i));
    long double b = creall(form->type->load(call->value, form->traits & VECTOR ? i : 0));
    switch (call->cmp) {
    case SHMEM_CMP_EQ:
        return a == b;
    case SHMEM_CMP_NE:
        return a != b;
    case SHMEM_CMP_GT:
        return a > b;
    case SHMEM_CMP_GE:
        return a >= b;
    case SHMEM_CMP_LT:
        return a < b;
    default:
        return a <= b;
    }
}

/* Sets of elements, as bits. */
struct outcome {
    unsigned included, met;
};

static struct outcome model(const struct form *form, const struct call *call)
{
    struct outcome outcome = {0};
    bool scalar = form->op == ONE || form->op == CHANGED;
    for (size_t i = 0; i < (scalar ? 1 : call->nelems); i++) {
        if (!scalar && call->status && call->status[i])
            continue;
        outcome.included |= 1U << i;
        outcome.met |= (unsigned)meets(form, call, i) << i;
    }
    return outcome;
}

static bool would_return(const struct form *form, struct outcome outcome)
{
    return outcome.met == outcome.included || (outcome.met && form->op >= ANY);
}

static bool result_is_right(const struct form *form, const struct call *call)
{
    struct outcome outcome = model(form, call);
    if (form->op == ANY)
        return outcome.met ? call->result < LENGTH && outcome.met >> call->result & 1
                           : call->result == SIZE_MAX;
    if (form->op == SOME) {
        unsigned named = 0;
        if (call->result != (size_t)__builtin_popcount(outcome.met))
            return false;
        for (size_t i = 0; i < call->result; i++)
            named |= 1U << call->indices[i];
        return named == outcome.met;
    }
    return (outcome.met == outcome.included) == (form->traits & WAITS ? 1 : call->result);
}

static void call_and_check(const struct form *form, struct call *call)
{
    size_t indices[LENGTH];
    call->indices = indices;
    form->call(call);
    CHECK_THAT(result_is_right(form, call), "%s gave %zd for comparison %d of %zu elements",
               form->name, call->result, call->cmp, call->nelems);
    call->indices = NULL;
}

TEST_CASE(forms_of_wait_compare_as_their_type_does)
{
    /* A negative value is huge when unsigned. The last differs from 5 only above 32 bits. */
    static const long ivars[LENGTH] = {5, -2, 7, 5, 5 + (1L << 40)};
    static const long values[LENGTH] = {5, 6, -2, 4, 5};
    static const int some_masked[LENGTH] = {0, 1, -7, 0, 0}, all_masked[LENGTH] = {1, 1, 1, 1, 1};
    static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                                      SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};
    const struct call sets[] = {{.nelems = LENGTH},
                                {.nelems = LENGTH, .status = some_masked},
                                {.nelems = 1},
                                {.nelems = LENGTH, .status = all_masked},
                                {.nelems = 0}};
    struct forms forms = forms_between(ONE, SOME);
    for (int id = 0; id < forms.count; id++) {
        const struct form *form = forms.at[id];
        for (size_t shift = 0; shift < 3; shift++) {
            long compared[LENGTH];
            for (size_t i = 0; i < LENGTH; i++) {
                form->type->store(arena[id % 2], i, ivars[i]);
                form->type->store(compared, i, values[(i + shift) % LENGTH]);
            }
            for (size_t i = 0; i < COUNT(sets) * COUNT(comparisons); i++) {
                struct call call = sets[i % COUNT(sets)];
                call.dest = arena[id % 2];
                call.value = compared;
                call.cmp = form->op == CHANGED ? SHMEM_CMP_NE : comparisons[i / COUNT(sets)];
                if (!(form->traits & WAITS) || would_return(form, model(form, &call)))
                    call_and_check(form, &call);
            }
        }
    }
}

/* A token goes round the ring once for each form, so most PEs are waiting when it comes. */
TEST_CASE(forms_of_wait_block_until_the_update)
{
    static const int only_first[LENGTH] = {0, 1, 1, 1, 1};
    static const long zeros[LENGTH];
    struct forms forms = forms_between(ONE, SOME);
    long(*slots)[LENGTH] = memset(arena[HEAP], 0, forms.count * sizeof *slots);
    shmem_barrier_all();
    for (int id = 0; id < forms.count; id++) {
        const struct form *form = forms.at[id];
        struct call call = {.dest = slots[id],
                            .nelems = LENGTH,
                            .status = only_first,
                            .cmp = SHMEM_CMP_NE,
                            .value = zeros};
        long token = 0;
        if (!(form->traits & WAITS))
            continue;
        form->type->store(&token, 0, 1);
        if (me != 0)
            call_and_check(form, &call);
        shmem_putmem(slots[id], &token, form->type->width, right);
        if (me == 0)
            call_and_check(form, &call);
    }
}

TEST_CASE(wait_by_polling_a_test_sees_the_update)
{
    static int flags[2];
    shmem_int_atomic_set(&flags[0], 1, right);
    while (!shmem_int_test(&flags[0], SHMEM_CMP_EQ, 1))
        continue;
    shmem_int_atomic_set(&flags[1], 2, right);
    size_t index = SIZE_MAX;
    while (index == SIZE_MAX)
        index = shmem_int_test_any(flags, 2, NULL, SHMEM_CMP_EQ, 2);
    CHECK_EQ(index, 1);
}

TEST_CASE(wait_for_any_starves_no_element)
{
    /* Two arrays in turn, which one shared cursor could serve with the same index for ever. */
    static long first[4] = {1, 1, 0, 1}, second[2] = {1, 1};
    unsigned waited = 0, tested = 0;
    for (int i = 0; i < 1000; i++) {
        waited |= 1U << shmem_long_wait_until_any(first, 4, NULL, SHMEM_CMP_EQ, 1);
        tested |= 1U << shmem_long_test_any(second, 2, NULL, SHMEM_CMP_EQ, 1);
    }
    CHECK_EQ(waited, 1 + 2 + 8);
    CHECK_EQ(tested, 1 + 2);
}

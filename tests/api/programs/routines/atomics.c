/* Atomics. The model works on bits, which serves signed, unsigned and real types alike. */
#include "forms.h"

#define GUARD 0x5555555555555555

static uint64_t bits_at(const struct form *form, const void *at)
{
    uint32_t narrow;
    uint64_t wide;
    if (form->type->width == sizeof narrow) {
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, at, sizeof wide);
    return wide;
}

/* A word that begins with the value in the form's type, and has guard bytes after it. */
static uint64_t *word_of(const struct form *form, long value, uint64_t *word)
{
    *word = GUARD;
    form->type->store(word, 0, value);
    return word;
}

static uint64_t bits_of(const struct form *form, long value)
{
    return bits_at(form, word_of(form, value, &(uint64_t){0}));
}

static uint64_t model(enum op op, uint64_t old, uint64_t value, bool matches)
{
    switch (op) {
    case SET:
    case SWAP:
        return value;
    case COMPARE_SWAP:
        return matches ? value : old;
    case INC:
        return old + 1;
    case ADD:
        return old + value;
    case AND:
        return old & value;
    case OR:
        return old | value;
    case XOR:
        return old ^ value;
    default:
        return old;
    }
}

static void check_word(const struct form *form, const char *what, const uint64_t *word,
                       uint64_t expected)
{
    size_t width = form->type->width;
    uint64_t actual = bits_at(form, word);
    expected &= UINT64_MAX >> (64 - 8 * width);
    CHECK_THAT(actual == expected, "%s: %s is %#lx, not %#lx", form->name, what, actual, expected);
    CHECK_THAT(!memcmp((const char *)word + width, &(uint64_t){GUARD}, sizeof *word - width),
               "%s wrote past %s", form->name, what);
}

static void check_atomics(const struct route *route)
{
    enum { OLD, OPERAND };
    struct forms forms = forms_between(FETCH, XOR);
    uint64_t *targets = (uint64_t *)route->memory, fetched[MAX_FORMS], value, cond;
    bool matches = route->index % 2;
    for (int id = 0; id < forms.count; id++) {
        word_of(forms.at[id], pattern(id, me, OLD), &targets[id]);
        fetched[id] = GUARD;
    }
    shmem_barrier_all();
    for (int id = 0; id < forms.count; id++) {
        const struct form *form = forms.at[id];
        /* A near miss: only the top bit differs. */
        long miss = matches ? 0 : (long)(1UL << (8 * form->type->width - 1));
        form->call(&(struct call){.ctx = route->ctx,
                                  .pe = form->traits & HAS_CTX ? route->pe : right,
                                  .dest = &targets[id],
                                  .fetch = &fetched[id],
                                  .value = word_of(form, pattern(id, me, OPERAND), &value),
                                  .cond = word_of(form, pattern(id, right, OLD) ^ miss, &cond)});
    }
    shmem_ctx_quiet(route->ctx);
    shmem_barrier_all();
    for (int id = 0; id < forms.count; id++) {
        const struct form *form = forms.at[id];
        check_word(form, "the target", &targets[id],
                   model(form->op, bits_of(form, pattern(id, me, OLD)),
                         bits_of(form, pattern(id, left, OPERAND)), matches));
        if (form->traits & FETCHES)
            check_word(form, "the result", &fetched[id], bits_of(form, pattern(id, right, OLD)));
    }
}

TEST_CASE(forms_of_atomics)
{
    for_each_route(check_atomics);
}

TEST_CASE(atomics_from_all_pes_lose_nothing)
{
    enum { ROUNDS = 50 };
    struct words {
        long tickets, ticket_sum, swapped, swap_sum;
        int halves[2]; /* neighbours in one 64-bit word */
        unsigned long bits;
    };
    for (int memory = 0; memory < MEMORIES; memory++) {
        struct words *words = memset(arena[memory], 0, sizeof *words);
        int owner = memory ? npes - 1 : 0;
        long total = (long)ROUNDS * npes;
        unsigned long bits = 0;
        shmem_barrier_all();
        for (int round = 0; round < ROUNDS; round++) {
            long ticket = shmem_long_atomic_fetch_inc(&words->tickets, owner);
            shmem_long_atomic_add(&words->ticket_sum, ticket, owner);
            long previous = shmem_long_atomic_swap(&words->swapped, ticket, owner);
            shmem_long_atomic_add(&words->swap_sum, previous, owner);
            shmem_int_atomic_add(&words->halves[0], -1, owner);
            shmem_ulong_atomic_xor(&words->bits, pattern(me, round, 0), owner);
            for (int pe = 0; pe < npes; pe++)
                bits ^= pattern(pe, round, 0);
        }
        for (int done = 0, seen = 0; done < 5;) {
            int old = shmem_int_atomic_compare_swap(&words->halves[1], seen, seen + 1, owner);
            done += old == seen;
            seen = old + (old == seen);
        }
        shmem_barrier_all();
        if (me != owner)
            continue;
        CHECK_EQ(words->tickets, total);
        CHECK_EQ(2 * words->ticket_sum, total * (total - 1));
        CHECK_EQ(words->swap_sum + words->swapped, words->ticket_sum);
        CHECK_EQ(words->halves[0], -total);
        CHECK_EQ(words->halves[1], 5 * npes);
        CHECK_EQ(words->bits, bits);
    }
}

TEST_CASE(atomics_may_be_outstanding_in_bulk)
{
    enum { TICKETS = 1000 };
    static long counter;
    long fetched[TICKETS];
    bool seen[TICKETS] = {0};
    for (int i = 0; i < TICKETS; i++)
        shmem_long_atomic_fetch_inc_nbi(&fetched[i], &counter, right);
    shmem_quiet();
    for (int i = 0; i < TICKETS; i++) {
        CHECK(fetched[i] >= 0 && fetched[i] < TICKETS && !seen[fetched[i]]);
        seen[fetched[i]] = true;
    }
}

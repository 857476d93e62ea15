/* Collectives, on teams and on active sets. */
#include "forms.h"

#include <complex.h>

enum { GUARD = 77, DEST_STRIDE = 2, SOURCE_STRIDE = 3 };

/* The members are start, start + stride and so on. Active sets take part where they can. */
struct round {
    int start, stride, size;
    size_t nelems;
    bool in_place;
    bool only_64_bits; /* one type, for the rounds that cost much or add little */
};

static bool is_reduction(enum op op)
{
    return op >= AND_REDUCE;
}

static size_t count_from(const struct form *form, const struct round *round, int member)
{
    return form->op == COLLECT ? round->nelems * ((member + 1) % 3) : round->nelems;
}

/* Room for either buffer, and for guards after it. */
static size_t length_of(const struct form *form, const struct round *round)
{
    size_t blocks = form->op == BROADCAST || is_reduction(form->op) ? 1 : round->size;
    size_t spread = form->op == ALLTOALLS ? SOURCE_STRIDE : form->op == COLLECT ? 2 : 1;
    return round->nelems * blocks * spread + 2;
}

/* Sums and products stay exact in every type, and never negative in an unsigned one. */
static long source_value(const struct form *form, int member, size_t i)
{
    unsigned long mixed = pattern(form->op, member, (long)i);
    number minus_one;
    form->type->store(&minus_one, 0, -1);
    long sign = mixed >> 63 && creall(form->type->load(&minus_one, 0)) < 0 ? -1 : 1;
    switch (form->op) {
    case AND_REDUCE:
        return (long)mixed | pattern(1, member, (long)i) | pattern(2, member, (long)i);
    case OR_REDUCE:
        return (long)mixed & pattern(1, member, (long)i) & pattern(2, member, (long)i);
    case PROD_REDUCE:
        return sign * (member < 4 ? 1 + (long)(mixed % 3) : 1);
    case SUM_REDUCE:
    case INSCAN:
    case EXSCAN:
        return sign * (long)(mixed % 8);
    default:
        return (long)mixed;
    }
}

static long combine_bits(enum op op, long a, long b)
{
    return op == AND_REDUCE ? a & b : op == OR_REDUCE ? a | b : a ^ b;
}

static number combine(enum op op, number a, number b)
{
    if (op == MAX_REDUCE || op == MIN_REDUCE)
        return (creall(a) > creall(b)) == (op == MAX_REDUCE) ? a : b;
    return op == PROD_REDUCE ? a * b : a + b;
}

static number as_stored(const struct form *form, long value)
{
    number stored;
    form->type->store(&stored, 0, value);
    return form->type->load(&stored, 0);
}

static number reduced(const struct form *form, int members, size_t i)
{
    if (members == 0)
        return 0;
    long bits = source_value(form, 0, i);
    number total = as_stored(form, bits);
    for (int member = 1; member < members; member++) {
        long value = source_value(form, member, i);
        if (form->op <= XOR_REDUCE)
            total = as_stored(form, bits = combine_bits(form->op, bits, value));
        else
            total = combine(form->op, total, as_stored(form, value));
    }
    return total;
}

/* Whose source, and which element of it, belongs at dest[i]. False where dest keeps its value. */
static bool origin_of(const struct form *form, const struct round *round, const struct call *call,
                      int mine, int *member, size_t *i)
{
    if (form->op == BROADCAST) {
        *member = call->pe;
        return *i < round->nelems && !(form->traits & ACTIVE_SET && mine == call->pe);
    }
    if (*i % call->dst)
        return false;
    *i /= call->dst;
    for (*member = 0; *member < round->size && *i >= count_from(form, round, *member); ++*member)
        *i -= count_from(form, round, *member);
    if (form->op == ALLTOALL || form->op == ALLTOALLS)
        *i = (mine * round->nelems + *i) * call->sst;
    return *member < round->size;
}

static void check_dest(const struct form *form, const struct round *round, const struct call *call,
                       int mine)
{
    int members = form->op == INSCAN ? mine + 1 : form->op == EXSCAN ? mine : round->size;
    for (size_t i = 0, length = length_of(form, round); i < length; i++) {
        number actual = form->type->load(call->dest, i), expected;
        size_t index = i;
        int member;
        if (is_reduction(form->op) && i < round->nelems)
            expected = reduced(form, members, i);
        else if (!is_reduction(form->op) && origin_of(form, round, call, mine, &member, &index))
            expected = as_stored(form, source_value(form, member, index));
        else
            expected =
                as_stored(form, call->dest == call->source ? source_value(form, mine, i) : GUARD);
        CHECK_THAT(actual == expected,
                   "%s of %zu on %d PEs from %d by %d: dest[%zu] is %.20Lg%+Lgi, not %.20Lg%+Lgi",
                   form->name, round->nelems, round->size, round->start, round->stride, i,
                   creall(actual), cimagl(actual), creall(expected), cimagl(expected));
    }
}

static void *take(char **next, size_t bytes)
{
    void *taken = *next;
    *next += (bytes + 15) / 16 * 16;
    return taken;
}

static struct call prepare(const struct form *form, const struct round *round, int mine,
                           char *next[MEMORIES], int id)
{
    size_t length = length_of(form, round), bytes = length * form->type->width;
    size_t work = round->nelems / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE;
    bool in_place = round->in_place && (is_reduction(form->op) || form->op == BROADCAST);
    void *dest = take(&next[id % 2], bytes);
    void *source = in_place ? dest : take(&next[id / 2 % 2], bytes);
    struct call call = {.dest = dest,
                        .source = source,
                        .nelems = count_from(form, round, mine),
                        .dst = form->op == ALLTOALLS ? DEST_STRIDE : 1,
                        .sst = form->op == ALLTOALLS ? SOURCE_STRIDE : 1,
                        .pe = id / 7 % round->size,
                        .start = round->start,
                        .log_stride = round->stride - 1,
                        .size = round->size,
                        .work = take(&next[id % 2], work * form->type->width),
                        .sync = take(&next[id % 2], SHMEM_SYNC_SIZE * sizeof(long))};
    for (int memory = 0; memory < MEMORIES; memory++)
        CHECK(next[memory] <= arena[memory] + ARENA_BYTES);
    for (size_t i = 0; i < length; i++)
        form->type->store(dest, i, in_place ? source_value(form, mine, i) : GUARD);
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        call.sync[i] = SHMEM_SYNC_VALUE;
    return call;
}

/* The calls follow each other with no barrier between them. A source is filled just before its
 * call and spoilt just after, as the standard allows. */
static void call_and_check(const struct form *form, const struct round *round, struct call *call,
                           int mine)
{
    size_t length = call->source == call->dest ? 0 : length_of(form, round);
    for (size_t i = 0; i < length; i++)
        form->type->store((void *)call->source, i, source_value(form, mine, i));
    form->call(call);
    memset((void *)call->source, 0, length * form->type->width);
    CHECK_THAT(call->result == 0, "%s returned %d", form->name, (int)call->result);
    check_dest(form, round, call, mine);
}

static void run_round(struct round round)
{
    static struct call calls[MAX_FORMS];
    struct forms all = forms_between(BROADCAST, EXSCAN), forms = {0};
    for (int id = 0; id < all.count; id++) {
        const struct form *form = all.at[id];
        bool chosen =
            form->type == &type_uint64 || (form->traits & ACTIVE_SET && form->type == &type_long);
        if ((chosen || !round.only_64_bits) && (!(form->traits & ACTIVE_SET) || round.stride > 0))
            forms.at[forms.count++] = form;
    }

    shmem_team_t team = SHMEM_TEAM_WORLD;
    if (round.size < npes || round.stride != 1)
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, round.start, round.stride, round.size,
                                          NULL, 0, &team),
                 0);
    int mine = shmem_team_my_pe(team);
    char *next[MEMORIES] = {arena[HEAP], arena[GLOBALS]};
    for (int id = 0; id < forms.count && mine >= 0; id++) {
        calls[id] = prepare(forms.at[id], &round, mine, next, id);
        calls[id].team = team;
    }
    shmem_barrier_all();
    for (int id = 0; id < forms.count && mine >= 0; id++)
        call_and_check(forms.at[id], &round, &calls[id], mine);
    shmem_barrier_all();
    for (int id = 0; id < forms.count && mine >= 0; id++)
        for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
            CHECK_THAT(calls[id].sync[i] == SHMEM_SYNC_VALUE, "%s left pSync changed",
                       forms.at[id]->name);
    if (team != SHMEM_TEAM_WORLD)
        shmem_team_destroy(team);
}

TEST_CASE(forms_of_collectives_on_the_world)
{
    run_round((struct round){.stride = 1, .size = npes, .nelems = 3});
}

TEST_CASE(forms_of_collectives_in_place_on_every_other_pe)
{
    /* Long enough for a vector loop and its tail. */
    run_round((struct round){.start = (npes + 1) % 2,
                             .stride = 2,
                             .size = (npes + 1) / 2,
                             .nelems = 67,
                             .in_place = true});
}

TEST_CASE(collectives_on_a_reversed_team)
{
    run_round((struct round){.start = npes - 1,
                             .stride = -1,
                             .size = npes > 2 ? npes - 1 : npes,
                             .nelems = 9,
                             .only_64_bits = true});
}

TEST_CASE(collectives_of_no_elements_and_of_one)
{
    for (size_t nelems = 0; nelems < 2; nelems++)
        run_round(
            (struct round){.stride = 1, .size = npes, .nelems = nelems, .only_64_bits = true});
}

TEST_CASE(collectives_of_many_elements)
{
    run_round((struct round){.stride = 1,
                             .size = npes,
                             .nelems = 4801 / npes,
                             .in_place = npes % 2,
                             .only_64_bits = true});
}

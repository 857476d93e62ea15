/* Two irregular kernels whose every step needs an answer from a random PE. Each is written plainly,
 * under shmemx_forall, and around buffers by hand. A time is for one item of every PE at once.
 *
 *   gather    dest[i] = the word at a random place of a table that is spread over the PEs.
 *   permute   Each item is a dart, thrown at random slots of a board with twice as many until it
 *             finds an empty one. The board's darts, packed, are a random permutation. */
#include "row.h"

#include <string.h>

enum {
    PASS = 1 << 16, /* the most items of a PE at a time */
    SLOT_BITS = 17, /* a board has at most 2 * PASS slots on each PE */
};

/* Null in a library that lacks it. */
__attribute__((weak)) void shmemx_forall(size_t n, void (*body)(size_t i, void *arg), void *arg);

static const char *lacks_forall(struct trial t)
{
    (void)t;
    return shmemx_forall ? NULL : "this library has no shmemx_forall";
}

struct pass {
    struct trial t;
    long first; /* the number of its first item */
    size_t count;
};

static struct pass pass_at(struct trial t, long first)
{
    return (struct pass){t, first, t.reps - first < PASS ? (size_t)(t.reps - first) : PASS};
}

/* ---- Questions in bulk ---- */

/* Symmetric: what this PE and one other say to each other in a round. */
static struct mailbox {
    struct questions {
        long count;
        long to_anyone; /* how many the sender has in all */
        long words[PASS];
    } out, in;
    long answers[PASS];
} * mailboxes;

/* Returns where the answer will be. */
static const long *ask(int pe, long question)
{
    struct mailbox *box = &mailboxes[pe];

    box->out.words[box->out.count] = question;
    return &box->answers[box->out.count++];
}

/* Collective: has every question answered by its PE. Returns whether any PE had one. */
static inline bool exchange(struct pass p, long (*answer)(struct pass, long question))
{
    long asked = 0;

    for (int pe = 0; pe < p.t.npes; pe++)
        asked += mailboxes[pe].out.count;
    for (int pe = 0; pe < p.t.npes; pe++) {
        struct questions *out = &mailboxes[pe].out;

        out->to_anyone = asked;
        shmem_putmem_nbi(&mailboxes[p.t.me].in, out,
                         offsetof(struct questions, words) + (size_t)out->count * sizeof(long), pe);
    }
    shmem_barrier_all();
    for (int pe = 0; pe < p.t.npes; pe++) {
        struct questions *in = &mailboxes[pe].in;

        asked += in->to_anyone;
        mailboxes[pe].out.count = 0;
        for (long i = 0; i < in->count; i++)
            in->words[i] = answer(p, in->words[i]);
        shmem_long_put_nbi(mailboxes[p.t.me].answers, in->words, (size_t)in->count, pe);
    }
    shmem_barrier_all();
    return asked > 0;
}

static long *take(size_t bytes)
{
    size_t npes = (size_t)shmem_n_pes();
    long *buffers = memory_heap.take(bytes + npes * sizeof *mailboxes);

    mailboxes = buffers ? (struct mailbox *)(buffers + bytes / sizeof(long)) : NULL;
    for (size_t pe = 0; buffers && pe < npes; pe++)
        mailboxes[pe].out.count = 0;
    return buffers;
}

static void give_back(long *buffers)
{
    memory_heap.give_back(buffers);
}

static const long *answers[PASS]; /* to the items of a pass */

/* ---- Gather ---- */

static void gather_one(size_t i, void *pass)
{
    const struct pass *p = pass;
    uint64_t random = scatter(p->t, p->t.me, p->first + (long)i);

    p->t.dest[i] = shmem_long_g(&p->t.source[random % PASS], owner(random, p->t.npes));
}

static void gather_plainly(struct pass p)
{
    for (size_t i = 0; i < p.count; i++)
        gather_one(i, &p);
}

static void gather_forall(struct pass p)
{
    shmemx_forall(p.count, gather_one, &p);
}

static long look_up(struct pass p, long index)
{
    return p.t.source[index];
}

static void gather_by_hand(struct pass p)
{
    for (size_t i = 0; i < p.count; i++) {
        uint64_t random = scatter(p.t, p.t.me, p.first + (long)i);

        answers[i] = ask(owner(random, p.t.npes), (long)(random % PASS));
    }
    exchange(p, look_up);
    for (size_t i = 0; i < p.count; i++)
        p.t.dest[i] = *answers[i];
}

static unsigned long run_gather(struct trial t, void (*gather)(struct pass))
{
    for (long first = 0; first < t.reps; first += PASS)
        gather(pass_at(t, first));
    return 0;
}

static bool check_gather(struct trial t, unsigned long result)
{
    (void)result;
    for (long i = t.reps > PASS ? t.reps - PASS : 0; i < t.reps; i++) {
        uint64_t random = scatter(t, t.me, i);

        if (t.dest[i % PASS] != pattern(t, owner(random, t.npes), random % PASS))
            return false;
    }
    return true;
}

/* ---- Permute: dest is the board, and source receives this PE's part of the permutation ---- */

static long dart(struct pass p, size_t i)
{
    return (long)p.t.me * PASS + (long)i + 1;
}

/* The high half of the result picks the PE, and its low SLOT_BITS are the slot. */
static uint64_t aim(struct pass p, size_t i, long throws)
{
    uint64_t random = scatter(p.t, p.t.me, p.first + (long)i + throws * p.t.reps);

    return (random >> 32 << 32) + ((random & UINT32_MAX) * 2 * p.count >> 32);
}

static void throw_one(size_t i, void *pass)
{
    const struct pass *p = pass;

    for (long throws = 0;; throws++) {
        uint64_t spot = aim(*p, i, throws);

        if (!shmem_long_atomic_compare_swap(&p->t.dest[(uint32_t)spot], 0, dart(*p, i),
                                            owner(spot, p->t.npes)))
            return;
    }
}

static void permute_plainly(struct pass p)
{
    for (size_t i = 0; i < p.count; i++)
        throw_one(i, &p);
    shmem_barrier_all();
}

static void permute_forall(struct pass p)
{
    shmemx_forall(p.count, throw_one, &p);
    shmem_barrier_all();
}

/* Returns what was in the slot. */
static long land(struct pass p, long question)
{
    long *slot = &p.t.dest[question & ((1 << SLOT_BITS) - 1)], old = *slot;

    if (!old)
        *slot = question >> SLOT_BITS;
    return old;
}

static void permute_by_hand(struct pass p)
{
    static uint32_t in_hand[PASS];
    size_t count = p.count;

    for (uint32_t i = 0; i < count; i++)
        in_hand[i] = i;
    for (long throws = 0;; throws++) {
        for (size_t k = 0; k < count; k++) {
            uint64_t spot = aim(p, in_hand[k], throws);

            answers[k] =
                ask(owner(spot, p.t.npes), dart(p, in_hand[k]) << SLOT_BITS | (uint32_t)spot);
        }
        if (!exchange(p, land))
            return;

        size_t missed = 0;

        for (size_t k = 0; k < count; k++)
            if (*answers[k])
                in_hand[missed++] = in_hand[k];
        count = missed;
    }
}

/* Returns a hash of the darts that came here, less that of those thrown from here. */
static unsigned long run_permute(struct trial t, void (*permute)(struct pass))
{
    unsigned long balance = 0;

    for (long first = 0; first < t.reps; first += PASS) {
        struct pass p = pass_at(t, first);
        size_t packed = 0;

        permute(p);
        for (size_t slot = 0; slot < 2 * p.count; slot++) {
            t.source[packed] = t.dest[slot];
            packed += t.dest[slot] != 0;
        }
        memset(t.dest, 0, 2 * p.count * sizeof(long));
        for (size_t i = 0; i < packed; i++)
            balance += scatter(t, 0, t.source[i]);
        for (size_t i = 0; i < p.count; i++)
            balance -= scatter(t, 0, dart(p, i));
        shmem_barrier_all();
    }
    return balance;
}

/* Every dart must be on the board once. */
static bool check_permute(struct trial t, unsigned long balance)
{
    long *total = &t.control->flags[0].value;

    shmem_ulong_atomic_add((unsigned long *)total, balance, 0);
    shmem_barrier_all();
    return *total == 0;
}

#define RUN(kernel, way)                                      \
    static unsigned long run_##kernel##_##way(struct trial t) \
    {                                                         \
        return run_##kernel(t, kernel##_##way);               \
    }
/* clang-format off */
RUN(gather, plainly)  RUN(gather, forall)  RUN(gather, by_hand)
RUN(permute, plainly) RUN(permute, forall) RUN(permute, by_hand)

#define GATHER(way) ALL_PES, .nelems = PASS, .run = run_gather_##way, .check = check_gather
#define PERMUTE(way) ALL_PES, .nelems = 2 * (size_t)PASS, .run = run_permute_##way, \
                     .check = check_permute

static const struct row rows[] = {
    {"gather", "every PE does long_g on a random word of 512 KiB a PE", GATHER(plainly)},
    {"gather-forall", "the same under shmemx_forall", GATHER(forall), .unfit = lacks_forall},
    {"gather-by-hand", "the same, with questions and answers in buffers", GATHER(by_hand)},
    {"permute", "a random permutation, by compare_swap on random slots", PERMUTE(plainly)},
    {"permute-forall", "the same under shmemx_forall", PERMUTE(forall), .unfit = lacks_forall},
    {"permute-by-hand", "the same, with questions and answers in buffers", PERMUTE(by_hand)},
};
/* clang-format on */

static const struct memory memory = {.take = take, .give_back = give_back};
const struct family family_irregular = {"irregular", ROWS(rows), .memory = &memory};

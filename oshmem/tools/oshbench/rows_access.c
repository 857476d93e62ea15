/* Puts, gets, atomics and signals from PE 0 to the last PE, in each kind of symmetric memory. */
#include "row.h"

enum {
    WINDOW = 64, /* non-blocking transfers between two quiets; a power of two */
    STRIDE = 2,
};

/* Puts with no fence between them may land in any order, so a slot always gets the same value. */
static unsigned long run_p(struct trial t)
{
    for (long i = 0; i < t.reps; i++) {
        long slot = i & (SLOTS - 1);

        shmem_long_p(&t.dest[slot], t.stamp + slot, t.last);
    }
    shmem_quiet();
    return 0;
}

static unsigned long run_p_fence(struct trial t)
{
    for (long i = 1; i <= t.reps; i++) {
        shmem_long_p(t.dest, i, t.last);
        shmem_fence();
    }
    shmem_quiet();
    return 0;
}

static bool check_p(struct trial t, unsigned long result)
{
    (void)result;
    for (size_t slot = 0; t.me == t.last && slot < slots_used(t); slot++)
        if (t.dest[slot] != t.stamp + (long)slot)
            return false;
    return true;
}

static unsigned long run_p_quiet(struct trial t)
{
    for (long i = 1; i <= t.reps; i++) {
        shmem_long_p(t.dest, i, t.last);
        shmem_quiet();
    }
    return 0;
}

static bool check_count(struct trial t, unsigned long result)
{
    (void)result;
    return t.me != t.last || *t.dest == t.reps;
}

static unsigned long run_g(struct trial t)
{
    unsigned long sum = 0;

    for (long i = 0; i < t.reps; i++)
        sum += (unsigned long)shmem_long_g(&t.source[i & (SLOTS - 1)], t.last);
    return sum;
}

static unsigned long run_g_nbi(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_long_get_nbi(&t.dest[i & (SLOTS - 1)], &t.source[i & (SLOTS - 1)], 1, t.last);
    shmem_quiet();
    return 0;
}

static bool check_g_nbi(struct trial t, unsigned long result)
{
    (void)result;
    return t.me != 0 || holds(t, t.dest, 1, t.last, 0, slots_used(t));
}

static unsigned long run_fetch(struct trial t)
{
    unsigned long sum = 0;

    for (long i = 0; i < t.reps; i++)
        sum += (unsigned long)shmem_long_atomic_fetch(&t.source[i & (SLOTS - 1)], t.last);
    return sum;
}

static bool check_reads(struct trial t, unsigned long result)
{
    unsigned long sum = 0;

    for (long slot = 0; slot < SLOTS; slot++) {
        long reads = t.reps / SLOTS + (slot < t.reps % SLOTS);

        sum += (unsigned long)reads * (unsigned long)pattern(t, t.last, (size_t)slot);
    }
    return t.me != 0 || result == sum;
}

unsigned long run_put(struct trial t)
{
    for (long i = 0; i < t.reps; i++) {
        shmem_putmem(t.dest, t.source, t.nelems * sizeof(long), t.last);
        shmem_quiet();
    }
    return 0;
}

static unsigned long run_put_nbi(struct trial t)
{
    for (long i = 1; i <= t.reps; i++) {
        shmem_putmem_nbi(t.dest, t.source, t.nelems * sizeof(long), t.last);
        if ((i & (WINDOW - 1)) == 0)
            shmem_quiet();
    }
    shmem_quiet();
    return 0;
}

static bool check_put(struct trial t, unsigned long result)
{
    (void)result;
    return t.me != t.last || holds(t, t.dest, 1, 0, 0, t.nelems);
}

unsigned long run_get(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_getmem(t.dest, t.source, t.nelems * sizeof(long), t.last);
    return 0;
}

static unsigned long run_get_nbi(struct trial t)
{
    for (long i = 1; i <= t.reps; i++) {
        shmem_getmem_nbi(t.dest, t.source, t.nelems * sizeof(long), t.last);
        if ((i & (WINDOW - 1)) == 0)
            shmem_quiet();
    }
    shmem_quiet();
    return 0;
}

static bool check_get(struct trial t, unsigned long result)
{
    (void)result;
    return t.me != 0 || holds(t, t.dest, 1, t.last, 0, t.nelems);
}

static unsigned long run_iput(struct trial t)
{
    for (long i = 0; i < t.reps; i++) {
        shmem_long_iput(t.dest, t.source, STRIDE, 1, t.nelems, t.last);
        shmem_quiet();
    }
    return 0;
}

static bool check_iput(struct trial t, unsigned long result)
{
    (void)result;
    return t.me != t.last || holds(t, t.dest, STRIDE, 0, 0, t.nelems);
}

static unsigned long run_iget(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_long_iget(t.dest, t.source, 1, STRIDE, t.nelems, t.last);
    return 0;
}

static bool check_iget(struct trial t, unsigned long result)
{
    (void)result;
    for (size_t i = 0; t.me == 0 && i < t.nelems; i++)
        if (t.dest[i] != pattern(t, t.last, i * STRIDE))
            return false;
    return true;
}

static unsigned long run_add(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_long_atomic_add(t.dest, 1, t.last);
    shmem_quiet();
    return 0;
}

static unsigned long run_fetch_add(struct trial t)
{
    unsigned long sum = 0;

    for (long i = 0; i < t.reps; i++)
        sum += (unsigned long)shmem_long_atomic_fetch_add(t.dest, 1, t.last);
    return sum;
}

static unsigned long run_swap(struct trial t)
{
    unsigned long sum = 0;

    for (long i = 0; i < t.reps; i++)
        sum += (unsigned long)shmem_long_atomic_swap(t.dest, i + 1, t.last);
    return sum;
}

static unsigned long run_compare_swap(struct trial t)
{
    unsigned long sum = 0;

    for (long i = 0; i < t.reps; i++)
        sum += (unsigned long)shmem_long_atomic_compare_swap(t.dest, i, i + 1, t.last);
    return sum;
}

/* The word went from 0 to reps, and PE 0 fetched each value on the way. */
static bool check_fetches(struct trial t, unsigned long result)
{
    return check_count(t, result) && (t.me != 0 || result == sum_up_to(t.reps - 1));
}

#if OPENSHMEM_AT_LEAST(5)
static unsigned long run_fetch_add_nbi(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_long_atomic_fetch_add_nbi(&t.source[i & (SLOTS - 1)], t.dest, 1, t.last);
    shmem_quiet();
    return 0;
}

/* They may be done in any order, so all that is known of a result is its range. */
static bool check_fetch_add_nbi(struct trial t, unsigned long result)
{
    for (size_t slot = 0; t.me == 0 && slot < slots_used(t); slot++)
        if (t.source[slot] < 0 || t.source[slot] >= t.reps)
            return false;
    return check_count(t, result);
}

static unsigned long run_put_signal(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_putmem_signal(t.dest, t.source, t.nelems * sizeof(long), &t.control->signal, 1,
                            SHMEM_SIGNAL_ADD, t.last);
    shmem_quiet();
    return 0;
}

static bool check_signals(struct trial t, unsigned long result)
{
    (void)result;
    return t.me != t.last || shmem_signal_fetch(&t.control->signal) == (uint64_t)t.reps;
}

static bool check_put_signal(struct trial t, unsigned long result)
{
    return check_put(t, result) && check_signals(t, result);
}
#endif

#if OPENSHMEM_AT_LEAST(6)
static unsigned long run_signal_add(struct trial t)
{
    for (long i = 0; i < t.reps; i++)
        shmem_signal_add(&t.control->signal, 1, t.last);
    shmem_quiet();
    return 0;
}
#endif

static const struct row rows[] = {
    {"p", "a series of long_p, then one quiet", .run = run_p, .check = check_p},
    {"p-fence", "long_p, then fence", .run = run_p_fence, .check = check_count},
    {"p-quiet", "long_p, then quiet", .run = run_p_quiet, .check = check_count},
    {"g", "long_g", .run = run_g, .check = check_reads},
    {"g-nbi", "a series of long_get_nbi of one word, then one quiet", .run = run_g_nbi,
     .check = check_g_nbi},
    {"put", "putmem, then quiet", .sized = true, .run = run_put, .check = check_put},
    {"put-nbi", "putmem_nbi, with a quiet after each 64", .sized = true, .run = run_put_nbi,
     .check = check_put},
    {"get", "getmem", .sized = true, .run = run_get, .check = check_get},
    {"get-nbi", "getmem_nbi, with a quiet after each 64", .sized = true, .run = run_get_nbi,
     .check = check_get},
    {"iput", "long_iput to every other word, then quiet", .sized = true, .copies = STRIDE,
     .run = run_iput, .check = check_iput},
    {"iget", "long_iget from every other word", .sized = true, .copies = STRIDE, .run = run_iget,
     .check = check_iget},
    {"add", "a series of atomic_add, then one quiet", .run = run_add, .check = check_count},
    {"fetch", "atomic_fetch", .run = run_fetch, .check = check_reads},
    {"fetch-add", "atomic_fetch_add", .run = run_fetch_add, .check = check_fetches},
    {"swap", "atomic_swap", .run = run_swap, .check = check_fetches},
    {"compare-swap", "atomic_compare_swap", .run = run_compare_swap, .check = check_fetches},
#if OPENSHMEM_AT_LEAST(5)
    {"fetch-add-nbi", "a series of atomic_fetch_add_nbi, then one quiet", .run = run_fetch_add_nbi,
     .check = check_fetch_add_nbi},
    {"put-signal", "a series of putmem_signal, then one quiet", .sized = true,
     .run = run_put_signal, .check = check_put_signal},
#endif
#if OPENSHMEM_AT_LEAST(6)
    {"signal-add", "a series of signal_add, then one quiet", .run = run_signal_add,
     .check = check_signals},
#endif
};

const struct family family_heap = {"heap", ROWS(rows)};
const struct family family_global = {"global", ROWS(rows), .memory = &memory_global};
const struct family family_grown = {"grown", ROWS(rows), .memory = &memory_grown,
                                    .only_by_name = "they make the heap grow by 1 GiB"};

/* Random accesses from PE 0 to a table on the last PE that outgrows the caches. They show whether
 * the misses overlap. */
#include "row.h"

enum { TABLE_WORDS = (64 << 20) / sizeof(long), PAGE_WORDS = 4096 / sizeof(long) };

/* Word i holds i between samples. Filling it for each would take longer than the sample. */
static long *table;

static long *take(size_t bytes)
{
    int me = shmem_my_pe(), last = shmem_n_pes() - 1;

    table = memory_heap.take(TABLE_WORDS * sizeof(long) + bytes);
    if (!table)
        return NULL;
    for (long i = 0; me == last && i < TABLE_WORDS; i++)
        table[i] = i;
    shmem_barrier_all();

    /* Or the samples would time PE 0's page faults. */
    const volatile long *view = me == 0 ? shmem_ptr(table, last) : NULL;

    for (long i = 0; view && i < TABLE_WORDS; i += PAGE_WORDS)
        (void)view[i];
    return table + TABLE_WORDS;
}

static void give_back(long *buffers)
{
    (void)buffers;
    memory_heap.give_back(table);
}

static size_t place(struct trial t, long i)
{
    return scatter(t, 0, i) % TABLE_WORDS;
}

static unsigned long run_g(struct trial t)
{
    const long *words = table;
    unsigned long sum = 0;

    for (long i = 0; i < t.reps; i++)
        sum += (unsigned long)shmem_long_g(&words[place(t, i)], t.last);
    return sum;
}

static bool check_g(struct trial t, unsigned long result)
{
    for (long i = 0; t.me == 0 && i < t.reps; i++)
        result -= place(t, i);
    return result == 0;
}

static unsigned long run_add(struct trial t)
{
    long *words = table;

    for (long i = 0; i < t.reps; i++)
        shmem_long_atomic_add(&words[place(t, i)], 1, t.last);
    shmem_quiet();
    return 0;
}

/* Takes the additions back. */
static bool check_add(struct trial t, unsigned long result)
{
    (void)result;
    for (long i = 0; t.me == t.last && i < t.reps; i++)
        table[place(t, i)]--;
    for (long i = 0; t.me == t.last && i < t.reps; i++)
        if (table[place(t, i)] != (long)place(t, i))
            return false;
    return true;
}

static const struct row rows[] = {
    {"g", "long_g of a random word of 64 MiB", .run = run_g, .check = check_g},
    {"add", "a series of atomic_add to random words of 64 MiB", .run = run_add, .check = check_add},
};

static const struct memory memory = {.take = take, .give_back = give_back};
const struct family family_table = {"table", ROWS(rows), .memory = &memory};

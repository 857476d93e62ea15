/* The iterations of shmemx_forall. */
#include "cases.h"

static long words[8], lock;

static void put_one(size_t i, void *unused)
{
    (void)unused;
    shmem_long_put(&words[repaired ? i : 0], values, 1, 1); /* RACE */
}

CALLS_CASE(iterations_put_to_one_word, "shmem_long_put")
{
    if (me == 0)
        shmemx_forall(8, put_one, NULL);
}

static void read_or_write(size_t i, void *unused)
{
    (void)unused;
    long count;
    if (repaired)
        shmem_set_lock(&lock);
    if (i < 7)
        shmem_long_get(&count, words, 1, 1); /* RACE */
    else
        shmem_long_p(words, 1, 1); /* RACE */
    repaired ? shmem_clear_lock(&lock) : shmem_quiet();
}

CASE(iterations_read_and_write, "the iterations of shmemx_forall overlap")
{
    if (me == 0)
        shmemx_forall(8, read_or_write, NULL);
}

static void use_a_slot(size_t i, void *taken)
{
    int slot = 0;
    while (repaired && ((bool *)taken)[slot])
        slot++;
    ((bool *)taken)[slot] = true;
    shmem_long_p(&words[slot], (long)i, 1); /* RACE */
    shmem_quiet();
    ((bool *)taken)[slot] = false;
}

CASE(iterations_agree_through_a_variable, "the iterations of shmemx_forall overlap")
{
    bool taken[8] = {false};
    if (me == 0)
        shmemx_forall(8, use_a_slot, taken);
}

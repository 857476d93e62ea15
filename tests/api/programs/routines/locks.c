/* Locks. */
#include "suite.h"

#include <unistd.h>

static long *new_lock(int memory)
{
    long *lock = memset(arena[memory], 0, 4 * sizeof(long));
    shmem_barrier_all();
    return lock;
}

TEST_CASE(lock_excludes_and_completes_puts)
{
    enum { ROUNDS = 20 };
    for (int memory = 0; memory < MEMORIES; memory++) {
        long *lock = new_lock(memory), *counter = lock + 1;
        for (int round = 0; round < ROUNDS; round++) {
            if (round % 3 || shmem_test_lock(lock))
                shmem_set_lock(lock);
            shmem_long_p(counter, shmem_long_g(counter, npes - 1) + 1, npes - 1);
            shmem_clear_lock(lock);
        }
        shmem_barrier_all();
        CHECK_EQ(shmem_long_g(counter, npes - 1), ROUNDS * npes);
    }
}

TEST_CASE(lock_test_never_waits)
{
    long *lock = new_lock(HEAP), *other = lock + 1;
    for (int holder = 0; holder < npes; holder++) {
        if (me == holder)
            CHECK_EQ(shmem_test_lock(lock), 0);
        shmem_barrier_all();
        if (me != holder)
            CHECK_EQ(shmem_test_lock(lock), 1);
        if (left == holder) {
            CHECK_EQ(shmem_test_lock(other), 0);
            shmem_clear_lock(other);
        }
        shmem_barrier_all();
        if (me == holder)
            shmem_clear_lock(lock);
        shmem_barrier_all();
    }
}

/* PE 0 holds the lock while it sends the others to it: the even PEs downwards, then the odd. */
static bool served_in_order(useconds_t gap)
{
    long *lock = new_lock(GLOBALS), *turn = lock + 1, *served = lock + 2, *wrong = lock + 3;
    if (me == 0) {
        long sent = 0;
        shmem_set_lock(lock);
        for (int parity = 0; parity < 2; parity++) {
            for (int pe = npes - 1; pe > 0; pe--) {
                if (pe % 2 != parity)
                    continue;
                shmem_long_atomic_swap(turn, ++sent, pe);
                usleep(gap);
            }
        }
    } else {
        shmem_long_wait_until(turn, SHMEM_CMP_NE, 0);
        shmem_set_lock(lock);
        *wrong = shmem_long_atomic_fetch_inc(served, 0) + 1 != *turn;
    }
    shmem_clear_lock(lock);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, wrong, wrong, 1);
    bool in_order = *wrong == 0;
    shmem_barrier_all();
    return in_order;
}

/* Nothing tells when a PE has joined the queue, so a busy machine gets longer gaps. An unfair lock
 * passes one try on 8 PEs once in 5,040 times. */
TEST_CASE(lock_is_first_come_first_served)
{
    for (useconds_t gap = 3000; !served_in_order(gap); gap *= 4)
        CHECK_THAT(gap < 500000, "PEs that came %u us apart were served out of order", gap);
}

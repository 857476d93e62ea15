#define SPELLING "overloaded"
#define ROUTINE(name, suffix, ...) shmem##suffix(__VA_ARGS__)
#include "stamps.h"

/* The overloads for volatile words must neither hide the plain routines nor call themselves, though
 * a value's type differs from the word's. */
template <typename Word> static void wait_and_lock(Word *word, Word *lock)
{
    shmem_long_p(const_cast<long *>(word), 3, right);
    shmem_long_wait(word, 0);
    shmem_wait(word, 0);
    shmem_long_wait_until(word, SHMEM_CMP_EQ, 3);
    shmem_wait_until(word, SHMEM_CMP_EQ, 3);
    CHECK(shmem_test(word, SHMEM_CMP_EQ, 3));
    shmem_set_lock(lock);
    CHECK_EQ(shmem_test_lock(lock), 1);
    shmem_clear_lock(lock);
}

TEST_CASE(wait_and_lock_in_cxx_take_volatile_words)
{
    static long plain[2];
    static volatile long old_style[2];
    wait_and_lock(&plain[0], &plain[1]);
    wait_and_lock(&old_style[0], &old_style[1]);
}

TEST_CASE(signal_updates_in_cxx_take_a_context)
{
    static uint64_t signal;
    shmem_signal_set(SHMEM_CTX_DEFAULT, &signal, 40, right);
    shmem_fence();
    shmem_signal_add(SHMEM_CTX_DEFAULT, &signal, 2, right);
    shmem_barrier_all();
    CHECK_EQ(signal, 42);
}

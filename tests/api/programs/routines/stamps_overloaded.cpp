#include <complex>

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

TEST_CASE(waits_in_cxx_take_pointers_to_const)
{
    static int words[2];
    static uint64_t signal;
    const int *view = words, values[] = {0, 7};
    size_t indices[2];
    shmem_int_p(&words[1], 7, right);
    shmem_signal_set(&signal, 5, right);
    shmem_wait_until(view + 1, SHMEM_CMP_NE, 0);
    shmem_int_wait_until(view + 1, SHMEM_CMP_EQ, 7);
    shmem_int_wait(view + 1, 0);
    shmem_wait_until_all_vector(view, 2, nullptr, SHMEM_CMP_EQ, values);
    CHECK(!shmem_test(view, SHMEM_CMP_EQ, 7) && shmem_test(view + 1, SHMEM_CMP_EQ, 7));
    CHECK_EQ(shmem_wait_until_any(view, 2, nullptr, SHMEM_CMP_EQ, 7), 1);
    CHECK_EQ(shmem_test_some(view, 2, indices, nullptr, SHMEM_CMP_GE, 0), 2);

    /* As in release 1.0.0, these have no overloads, so their types can be deduced. */
    auto test = shmem_int32_test;
    auto await = shmem_signal_wait_until;
    CHECK(test(words + 1, SHMEM_CMP_EQ, 7) && await(&signal, SHMEM_CMP_NE, 0) == 5);
}

/* Every PE gives 1 + i. */
#define COMPLEX_CASE(name, Real)                                                               \
    TEST_CASE(reductions_in_cxx_take_std_complex_##Real)                                       \
    {                                                                                          \
        static std::complex<Real> source(1, 1), dest[10], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE]; \
        static long sync[2][SHMEM_REDUCE_SYNC_SIZE];                                           \
        int pe = shmem_my_pe(), size = shmem_n_pes();                                          \
        std::complex<Real> product = 1;                                                        \
        for (int i = 0; i < size; i++)                                                         \
            product *= source;                                                                 \
        shmem_barrier_all();                                                                   \
        shmem_##name##_sum_to_all(&dest[0], &source, 1, 0, 0, size, work, sync[0]);            \
        shmem_##name##_sum_reduce(SHMEM_TEAM_WORLD, &dest[1], &source, 1);                     \
        shmem_sum_reduce(SHMEM_TEAM_WORLD, &dest[2], &source, 1);                              \
        shmem_##name##_prod_to_all(&dest[3], &source, 1, 0, 0, size, work, sync[1]);           \
        shmem_##name##_prod_reduce(SHMEM_TEAM_WORLD, &dest[4], &source, 1);                    \
        shmem_prod_reduce(SHMEM_TEAM_WORLD, &dest[5], &source, 1);                             \
        shmem_##name##_sum_inscan(SHMEM_TEAM_WORLD, &dest[6], &source, 1);                     \
        shmem_sum_inscan(SHMEM_TEAM_WORLD, &dest[7], &source, 1);                              \
        shmem_##name##_sum_exscan(SHMEM_TEAM_WORLD, &dest[8], &source, 1);                     \
        shmem_sum_exscan(SHMEM_TEAM_WORLD, &dest[9], &source, 1);                              \
        for (int i = 0; i < 3; i++)                                                            \
            CHECK(dest[i] == Real(size) * source && dest[3 + i] == product);                   \
        for (int i = 0; i < 2; i++)                                                            \
            CHECK(dest[6 + i] == Real(pe + 1) * source && dest[8 + i] == Real(pe) * source);   \
    }
COMPLEX_CASE(complexf, float)
COMPLEX_CASE(complexd, double)

/* Signals, fence and quiet. */
#include "suite.h"

enum { ROUNDS = 12, LONGEST = 20000 };

/* Sizes that a network carries in different ways. */
static size_t length_in(int round)
{
    static const size_t lengths[] = {1, 100, LONGEST};
    return lengths[round % COUNT(lengths)];
}

static long *message(int round)
{
    static long words[LONGEST];
    for (size_t i = 0; i < length_in(round); i++)
        words[i] = 1000L * round + me + (long)i;
    return words;
}

static void check_message(const long *words, int round, int from)
{
    for (size_t i = length_in(round); i-- > 0;) /* the end first, since it arrives last */
        CHECK_THAT(words[i] == 1000L * round + from + (long)i, "word %zu of round %d", i, round);
}

static long *mailbox(int round)
{
    return (long *)arena[round % 2] + round * LONGEST;
}

TEST_CASE(signal_proves_that_its_data_came)
{
    static uint64_t signals[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        (round % 4 < 2 ? shmem_long_put_signal : shmem_long_put_signal_nbi)(
            mailbox(round), message(round), length_in(round), &signals[round], round + 1,
            SHMEM_SIGNAL_SET, right);
        CHECK_EQ(shmem_signal_wait_until(&signals[round], SHMEM_CMP_GT, 0), round + 1);
        check_message(mailbox(round), round, left);
        shmem_quiet();
    }
}

TEST_CASE(signal_updates_from_all_pes_add_up)
{
    static uint64_t total, plain, with_ctx;
    for (int round = 0; round < ROUNDS; round++) {
        shmem_signal_add(&total, 1, 0);
        shmem_signal_add(SHMEM_CTX_DEFAULT, &total, 1UL << 32, 0);
        shmem_long_put_signal(mailbox(0) + me, &(long){1}, 1, &total, 2, SHMEM_SIGNAL_ADD, 0);
        shmem_fence(); /* the next round writes the same word */
    }
    uint64_t expected = (3 + (1UL << 32)) * ROUNDS * npes;
    if (me == 0)
        CHECK_EQ(shmem_signal_wait_until(&total, SHMEM_CMP_GE, expected), expected);
    plain = with_ctx = 1;
    shmem_barrier_all();
    shmem_signal_set(&plain, UINT64_MAX - me, right);
    shmem_signal_set(SHMEM_CTX_DEFAULT, &with_ctx, 10 + me, right);
    CHECK_EQ(shmem_signal_wait_until(&plain, SHMEM_CMP_GT, 1), UINT64_MAX - left);
    while (shmem_signal_fetch(&with_ctx) == 1)
        continue;
    CHECK_EQ(shmem_signal_fetch(&with_ctx), 10 + left);
}

TEST_CASE(fence_orders_a_flag_after_its_data)
{
    static long flags[ROUNDS];
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    for (int round = 0; round < ROUNDS; round++) {
        if (round < ROUNDS / 2) {
            shmem_long_put_nbi(mailbox(round), message(round), length_in(round), right);
            shmem_fence();
            shmem_long_p(&flags[round], 1, right);
        } else {
            shmem_ctx_long_put(ctx, mailbox(round), message(round), length_in(round), right);
            shmem_ctx_fence(ctx);
            shmem_ctx_long_atomic_fetch_inc(ctx, &flags[round], right);
        }
        shmem_long_wait_until(&flags[round], SHMEM_CMP_EQ, 1);
        check_message(mailbox(round), round, left);
        shmem_quiet();
    }
    shmem_ctx_destroy(ctx);
}

TEST_CASE(fence_orders_updates_of_one_word)
{
    for (int round = 0; round < ROUNDS; round++) {
        long *word = mailbox(round);
        shmem_long_p(word, -1, right);
        shmem_fence();
        shmem_long_put(word, message(round), length_in(round), right);
        shmem_fence();
        shmem_long_atomic_add(word, 5, right);
        shmem_fence();
        CHECK_EQ(shmem_long_atomic_fetch(word, right), 1000L * round + me + 5);
        shmem_long_p(word, round, right);
        shmem_fence();
        CHECK_EQ(shmem_long_g(word, right), round);
    }
}

/* The news goes to a third PE, so only completion can make it true. */
TEST_CASE(quiet_makes_puts_visible_to_a_third_pe)
{
    static long flags[ROUNDS], copy[LONGEST];
    int writer = (me + 1) % npes, holder = (me + 2) % npes;
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    for (int round = 0; round < ROUNDS; round++) {
        shmem_ctx_long_put_nbi(round % 4 < 2 ? SHMEM_CTX_DEFAULT : ctx, mailbox(round),
                               message(round), length_in(round), right);
        if (round % 4 == 0)
            shmem_quiet();
        else if (round % 4 == 1)
            shmem_pe_quiet(&right, 1);
        else if (round % 4 == 2)
            shmem_ctx_quiet(ctx);
        else
            shmem_ctx_pe_quiet(ctx, (int[]){me, right}, 2);
        shmem_long_atomic_set(&flags[round], 1, left);
        shmem_long_wait_until(&flags[round], SHMEM_CMP_EQ, 1);
        shmem_long_get(copy, mailbox(round), length_in(round), holder);
        check_message(copy, round, writer);
    }
    shmem_ctx_destroy(ctx);
}

TEST_CASE(quiet_of_some_pes_completes_their_gets)
{
    static long value, counter;
    long got = 0, fetched = -1;
    value = 100 + me;
    shmem_barrier_all();
    shmem_long_get_nbi(&got, &value, 1, right);
    shmem_long_atomic_fetch_inc_nbi(&fetched, &counter, right);
    shmem_pe_quiet(NULL, 0);
    shmem_pe_quiet(&right, 1);
    CHECK_EQ(got, 100 + right);
    CHECK_EQ(fetched, 0);
}

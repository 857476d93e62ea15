/* SHMEM_THREAD_MULTIPLE. */
#include <pthread.h>

#include "tests/support/check.h"

enum { THREADS = 4, ROUNDS = 100, WORDS = 300 };

static int me, npes, left, right;

struct start {
    void (*work)(int thread);
    int thread;
};

static void *begin(void *argument)
{
    const struct start *start = argument;
    start->work(start->thread);
    return NULL;
}

static void in_threads(void (*work)(int thread))
{
    pthread_t ids[THREADS];
    struct start starts[THREADS];
    for (int i = 0; i < THREADS; i++) {
        starts[i] = (struct start){work, i};
        CHECK_EQ(pthread_create(&ids[i], NULL, begin, &starts[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static long tickets, ticket_sum, lanes[THREADS][WORDS];

static void update(shmem_ctx_t ctx, int thread, int round)
{
    long sent[WORDS], back[WORDS];
    size_t length = round % 2 ? 1 : WORDS;
    long ticket = shmem_ctx_long_atomic_fetch_inc(ctx, &tickets, round % npes);
    shmem_ctx_long_atomic_add(ctx, &ticket_sum, ticket, round % npes);
    for (size_t i = 0; i < length; i++)
        sent[i] = ticket + (long)i;
    shmem_ctx_long_put(ctx, lanes[thread], sent, length, right);
    shmem_ctx_quiet(ctx);
    shmem_ctx_long_get(ctx, back, lanes[thread], length, right);
    CHECK(memcmp(sent, back, length * sizeof(long)) == 0);
}

static void check_updates(void (*work)(int thread))
{
    long expected = (long)THREADS * npes * ((ROUNDS - me + npes - 1) / npes);
    tickets = ticket_sum = 0;
    shmem_barrier_all();
    in_threads(work);
    shmem_barrier_all();
    CHECK_EQ(tickets, expected);
    CHECK_EQ(2 * ticket_sum, expected * (expected - 1));
}

static void on_the_default_context(int thread)
{
    for (int round = 0; round < ROUNDS; round++)
        update(SHMEM_CTX_DEFAULT, thread, round);
}

static void threads_share_the_default_context(void)
{
    check_updates(on_the_default_context);
}

static void on_private_contexts(int thread)
{
    for (int round = 0; round < ROUNDS;) {
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
        for (int end = round + ROUNDS / 10; round < end; round++)
            update(ctx, thread, round);
        shmem_ctx_destroy(ctx);
    }
}

static void threads_make_private_contexts(void)
{
    check_updates(on_private_contexts);
}

static void only_put(int thread)
{
    for (int i = 0; i < WORDS; i++)
        shmem_long_p(&lanes[thread][i], -me - i, right);
}

static void quiet_covers_other_threads_puts(void)
{
    in_threads(only_put);
    shmem_quiet();
    shmem_sync_all();
    for (int thread = 0; thread < THREADS; thread++)
        for (int i = 0; i < WORDS; i++)
            CHECK_EQ(lanes[thread][i], -left - i);
}

/* Each thread waits for one before it, which on the left-hand PE is only then let go. */
static void pass_on(int thread)
{
    static long tokens[THREADS + 1];
    if (thread > 0)
        shmem_long_wait_until(&tokens[thread], SHMEM_CMP_EQ, 2);
    shmem_long_atomic_inc(&tokens[thread + 1], right);
    shmem_long_atomic_inc(&tokens[thread + 1], me);
}

static void a_waiting_thread_stalls_no_other(void)
{
    in_threads(pass_on);
}

static void under_own_lock(int thread)
{
    static long locks[THREADS], counters[THREADS];
    for (int round = 0; round < 10; round++) {
        shmem_set_lock(&locks[thread]);
        long seen = shmem_long_g(&counters[thread], 0);
        shmem_long_p(&counters[thread], seen + 1, 0);
        shmem_clear_lock(&locks[thread]);
        shmem_long_atomic_add(&ticket_sum, seen, 0);
    }
}

static void threads_hold_different_locks(void)
{
    ticket_sum = 0;
    shmem_barrier_all();
    in_threads(under_own_lock);
    shmem_barrier_all();
    CHECK_EQ(2 * shmem_long_atomic_fetch(&ticket_sum, 0), THREADS * 10 * npes * (10 * npes - 1));
}

static shmem_team_t teams[THREADS];

static void on_own_team(int thread)
{
    static long sources[THREADS][WORDS], sums[THREADS][10][WORDS], copies[THREADS][10];
    for (int round = 0; round < 10; round++) {
        shmem_team_t child;
        size_t length = round % 2 ? 1 : WORDS;
        CHECK_EQ(shmem_team_split_strided(teams[thread], npes - 1, -1, npes, NULL, 0, &child), 0);
        for (size_t i = 0; i < length; i++)
            sources[thread][i] = 100 * thread + round + me;
        shmem_long_sum_reduce(teams[thread], sums[thread][round], sources[thread], length);
        shmem_long_broadcast(child, &copies[thread][round], sources[thread], 1, 0);
        CHECK_EQ(2 * sums[thread][round][length - 1],
                 npes * (2 * (100 * thread + round) + npes - 1));
        CHECK_EQ(copies[thread][round], 100 * thread + round + npes - 1);
        shmem_team_destroy(child);
    }
}

static void teams_split_and_reduce_at_once(void)
{
    teams[0] = SHMEM_TEAM_WORLD;
    for (int i = 1; i < THREADS; i++)
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &teams[i]), 0);
    in_threads(on_own_team);
    for (int i = 1; i < THREADS; i++)
        shmem_team_destroy(teams[i]);
}

static void allocate_or_update(int thread)
{
    if (thread > 0) {
        on_the_default_context(thread);
        return;
    }
    for (size_t bytes = 1 << 20; bytes <= 1 << 29; bytes *= 8) {
        char *block = shmem_malloc(bytes);
        CHECK(block);
        shmem_char_p(block + bytes - 1, 1, right);
        shmem_barrier_all();
        CHECK_EQ(block[bytes - 1], 1);
        shmem_free(block);
    }
}

static void the_heap_grows_under_other_threads(void)
{
    in_threads(allocate_or_update);
}

int main(int argc, char **argv)
{
    int provided = -1;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    CHECK_EQ(provided, SHMEM_THREAD_MULTIPLE);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
    RUN_CASES(argc, argv, CASE(threads_share_the_default_context),
              CASE(threads_make_private_contexts), CASE(quiet_covers_other_threads_puts),
              CASE(a_waiting_thread_stalls_no_other), CASE(threads_hold_different_locks),
              CASE(teams_split_and_reduce_at_once), CASE(the_heap_grows_under_other_threads));
    shmem_finalize();
    return 0;
}

/* Barriers and syncs, and collectives that follow each other closely. */
#include "suite.h"

enum { ROUNDS = 30 };

static long psync[SHMEM_BARRIER_SYNC_SIZE];

static void barrier_on_set(void)
{
    shmem_barrier(0, 0, npes, psync);
}

static void sync_on_set(void)
{
    shmem_sync(0, 0, npes, psync);
}

static void sync_on_team(void)
{
    CHECK_EQ(shmem_team_sync(reversed_team), 0);
}

static void sync_generic(void)
{
    CHECK_EQ(shmem_sync(SHMEM_TEAM_WORLD), 0);
}

/* No PE may leave a round before all have counted themselves in. */
static void check_holds_all(void (*synchronise)(void), bool completes_puts)
{
    long *arrivals = memset(arena[HEAP], 0, ROUNDS * sizeof(long));
    for (int i = 0; i < SHMEM_BARRIER_SYNC_SIZE; i++)
        psync[i] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    for (int round = 0; round < ROUNDS; round++) {
        for (int pe = 0; pe < npes; pe++)
            shmem_long_atomic_inc(&arrivals[round], pe);
        if (!completes_puts)
            shmem_quiet();
        synchronise();
        CHECK_EQ(arrivals[round], npes);
    }
    shmem_barrier_all();
    for (int i = 0; i < SHMEM_BARRIER_SYNC_SIZE; i++)
        CHECK_EQ(psync[i], SHMEM_SYNC_VALUE);
}

TEST_CASE(barriers_complete_updates_and_hold_all)
{
    check_holds_all(shmem_barrier_all, true);
    check_holds_all(barrier_on_set, true);
}

TEST_CASE(syncs_hold_all)
{
    check_holds_all(shmem_sync_all, false);
    check_holds_all(sync_on_set, false);
    check_holds_all(sync_on_team, false);
    check_holds_all(sync_generic, false);
}

TEST_CASE(barriers_on_disjoint_sets_share_a_psync)
{
    static long arrived[ROUNDS], both[SHMEM_BARRIER_SYNC_SIZE];
    int start = me % 2, size = (npes - start + 1) / 2;
    int next = me + 2 < npes ? me + 2 : start;
    for (int round = 0; round < ROUNDS - 10 * start; round++) {
        shmem_long_p(&arrived[round], 1, next);
        shmem_barrier(start, 1, size, both);
        CHECK_EQ(arrived[round], 1);
    }
}

TEST_CASE(collectives_run_back_to_back_on_overlapping_teams)
{
    static long source, sums[ROUNDS][2], copies[ROUNDS];
    shmem_team_t teams[2];
    int size = npes > 1 ? npes - 1 : 1;
    for (int t = 0; t < 2; t++)
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, t * (npes - size), 1, size, NULL, 0,
                                          &teams[t]),
                 0);
    for (int round = 0; round < ROUNDS; round++) {
        for (int t = 0; t < 2; t++) {
            if (teams[t] == SHMEM_TEAM_INVALID)
                continue;
            source = round + t + shmem_team_my_pe(teams[t]);
            shmem_long_sum_reduce(teams[t], &sums[round][t], &source, 1);
            CHECK_EQ(2 * sums[round][t], size * (2 * (round + t) + size - 1));
        }
        source = pattern(round, me, 0);
        shmem_long_broadcast(SHMEM_TEAM_WORLD, &copies[round], &source, 1, round % npes);
        CHECK_EQ(copies[round], pattern(round, round % npes, 0));
    }
    shmem_team_destroy(teams[0]);
    shmem_team_destroy(teams[1]);
}

TEST_CASE(collectives_give_every_pe_the_same_rounding)
{
    static const size_t lengths[] = {1, 100, 20000};
    double *source = (double *)arena[HEAP], *first = source + 20000, *again = first + 20000;
    double *theirs = (double *)arena[GLOBALS];
    for (size_t n = 0; n < COUNT(lengths); n++) {
        for (size_t i = 0; i < lengths[n]; i++)
            source[i] = (double)pattern(me, 0, (long)i) / (double)(1L << (me * 7 + i) % 40) / 3;
        shmem_barrier_all();
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, first, source, lengths[n]);
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, again, source, lengths[n]);
        shmem_barrier_all();
        shmem_double_get(theirs, first, lengths[n], right);
        long digest = 0;
        for (size_t i = 0; i < lengths[n]; i++) {
            long bits;
            CHECK(first[i] == again[i] && first[i] == theirs[i]);
            digest = pattern(0, 0, digest ^ *(long *)memcpy(&bits, &first[i], sizeof bits));
        }
        if (me == 0)
            printf("the sums' bits: %lx\n", digest); /* for comparing one run with another */
    }
}

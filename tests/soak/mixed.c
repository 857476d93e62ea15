/* Mixes most kinds of calls for SECONDS, checks their data, and fails if any PE holds more memory,
 * descriptors, mappings or threads in the second half than in the first. */
#include <dirent.h>
#include <shmemx.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/check.h"
#include "tests/support/status.h"

enum { MIB = 1 << 20, WORDS = 1 << 16, PERIODS = 10, PSYNCS = 64 };

static int me, npes, left, right;

static void transfers(shmem_ctx_t ctx, long *block, size_t words, long round)
{
    static long source[WORDS], copy[WORDS], counter;
    static uint64_t arrived;
    for (size_t i = 0; i < words; i++)
        source[i] = round + me + (long)i;
    shmem_ctx_long_put_signal_nbi(ctx, block, source, words, &arrived, 1, SHMEM_SIGNAL_ADD, right);
    for (int i = 0; i < 100; i++)
        shmem_ctx_long_atomic_inc(ctx, &counter, (me + i) % npes);
    shmem_ctx_quiet(ctx);
    shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, (uint64_t)round + 1);
    shmem_ctx_long_get_nbi(ctx, copy, block, words, right);
    shmem_ctx_quiet(ctx);
    CHECK(memcmp(copy, source, words * sizeof *copy) == 0);
    shmem_ctx_long_iget(ctx, copy, block, 1, 2, words / 2, right);
    CHECK(copy[words / 2 - 1] == source[words - 2]);
    shmem_barrier_all();
    CHECK_EQ(block[words - 1], round + left + (long)words - 1);
    CHECK_EQ(counter, 100 * (round + 1));
}

static void collectives(shmem_team_t team, long *block, size_t words, long round)
{
    static long sums[WORDS], syncs[PSYNCS][SHMEM_REDUCE_SYNC_SIZE], work[WORDS];
    for (size_t i = 0; i < words; i++)
        block[i] = round;
    shmem_long_sum_reduce(team, sums, block, words);
    CHECK_EQ(sums[words - 1], round * npes);
    shmem_sync(team);
    shmem_long_broadcast(team, sums, block, words, (int)(round % npes));
    CHECK_EQ(sums[words - 1], round);
    shmem_sync(team);
    shmem_long_sum_to_all(sums, block, (int)words, 0, 0, npes, work, syncs[round % PSYNCS]);
    CHECK_EQ(sums[words - 1], round * npes);
    shmem_sync(team);
    shmem_long_alltoall(team, sums, block, words / (size_t)npes);
    CHECK(words < (size_t)npes || sums[0] == round);
}

static void count_under_lock(long round)
{
    static long lock, count;
    shmem_set_lock(&lock);
    shmem_long_p(&count, shmem_long_g(&count, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    CHECK(me != 0 || count == (round + 1) * npes);
}

static void large_block_and_child(void)
{
    char *block = shmem_calloc(200, MIB);
    for (size_t i = 0; i < 200; i++)
        CHECK_EQ(shmem_long_atomic_fetch_inc((long *)&block[i * MIB], right), 0);
    shmem_free(block);
    int status = -1;
    pid_t child = fork();
    if (!child)
        _exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void one_round(long round)
{
    size_t words = (size_t)2 << round % 16;
    long *block = shmem_realloc(shmem_malloc(8), words * sizeof *block);
    shmem_team_t team;
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team), 0);
    CHECK_EQ(shmem_team_create_ctx(team, round % 3 ? 0 : SHMEM_CTX_PRIVATE, &ctx), 0);
    transfers(ctx, block, words, round);
    shmem_sync(team);
    collectives(team, block, words, round);
    count_under_lock(round);
    shmem_ctx_destroy(ctx);
    shmem_team_destroy(team);
    shmem_free(block);
    if (round % 50 == 0)
        large_block_and_child();
}

static long count_mappings(void)
{
    long count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    for (int c; (c = getc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

static long count_descriptors(void)
{
    long count = -3; /* ".", ".." and the folder's own */
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* The slack is for pools that grow a step when traffic happens to bunch. */
static const struct {
    const char *name;
    long slack;
} measures[] = {{"private KiB", 4096},
                {"shared KiB", 4096},
                {"descriptors", 0},
                {"mappings", 8},
                {"threads", 0}};
enum { MEASURES = COUNT(measures) };

static void measure(long *mine, long round)
{
    static long now[MEASURES], most[MEASURES];
    long values[] = {status_number("RssAnon:"), status_number("RssShmem:"), count_descriptors(),
                     count_mappings(), status_number("Threads:")};
    for (size_t i = 0; i < MEASURES; i++) {
        now[i] = values[i];
        mine[i] = values[i] > mine[i] ? values[i] : mine[i];
    }
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, most, now, MEASURES);
    if (me != 0)
        return;
    printf("round %8ld", round);
    for (size_t i = 0; i < MEASURES; i++)
        printf(", %s %ld", measures[i].name, most[i]);
    printf("\n");
    fflush(stdout);
}

static bool before(double deadline)
{
    static int mine, all;
    mine = shmemx_wtime() < deadline;
    shmem_int_min_reduce(SHMEM_TEAM_WORLD, &all, &mine, 1);
    return all;
}

int main(int argc, char **argv)
{
    shmem_init();
    double seconds = argc == 2 ? strtod(argv[1], NULL) : 0, start = shmemx_wtime();
    CHECK_THAT(seconds > 0, "usage: mixed SECONDS");
    me = shmem_my_pe();
    npes = shmem_n_pes();
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;

    long round = 0, halves[2][MEASURES] = {0};
    for (int period = 0; period < PERIODS; period++) {
        while (before(start + seconds * (period + 1) / PERIODS))
            one_round(round++);
        measure(halves[period >= PERIODS / 2], round);
    }
    for (size_t i = 0; i < MEASURES; i++)
        CHECK_THAT(halves[1][i] <= halves[0][i] + measures[i].slack, "%s rose from %ld to %ld",
                   measures[i].name, halves[0][i], halves[1][i]);
    shmem_finalize();
    return 0;
}

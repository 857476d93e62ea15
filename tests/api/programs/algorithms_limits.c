/* What collectives use, and what happens when that runs out or is misused. */
#include <pthread.h>
#include <shmemx.h>
#include <stdint.h>
#include <unistd.h>

#include "tests/support/check.h"
#include "tests/support/status.h"

static _Thread_local unsigned long allocations;

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

#if defined(SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MEMORY_IS_INSTRUMENTED
void __sanitizer_malloc_hook(const volatile void *block, size_t bytes);
__attribute__((no_sanitize("address", "thread"))) void
__sanitizer_malloc_hook(const volatile void *block, size_t bytes)
{
    (void)block;
    (void)bytes;
    allocations++;
}
#else
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

void *malloc(size_t bytes)
{
    allocations++;
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    allocations++;
    return __libc_calloc(count, bytes);
}

void *realloc(void *old, size_t bytes)
{
    allocations++;
    return __libc_realloc(old, bytes);
}
#endif

enum { LONGS = 1 << 18 };
static long source[LONGS], dest[LONGS];
static int me, npes;

static void each_collective(shmem_team_t team, int root)
{
    for (size_t nelems = 1; nelems <= 10000; nelems *= 100) {
        shmem_team_sync(team);
        shmem_long_broadcast(team, dest, source, nelems, root);
        shmem_long_collect(team, dest, source, nelems + (size_t)me);
        shmem_long_fcollect(team, dest, source, nelems);
        shmem_long_alltoall(team, dest, source, nelems);
        shmem_long_alltoalls(team, dest, source, 2, 3, nelems);
        shmem_long_sum_reduce(team, dest, source, nelems);
        shmem_long_sum_inscan(team, dest, source, nelems);
        shmem_long_sum_exscan(team, dest, source, nelems);

        shmemx_req_h request;
        shmemx_long_sum_reduce_nb(team, dest, source, nelems, &request);
        shmemx_req_wait(&request);
        shmemx_long_alltoall_nb(team, dest, source, nelems, &request);
        shmemx_req_wait(&request);
    }
}

static void repeats_allocate_nothing(void)
{
    shmem_team_t team;
    unsigned long before = allocations;
    CHECK(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team));
    each_collective(team, 0);
    CHECK_THAT(allocations > before, "the library's allocations are not being counted");
    before = allocations;
    for (int i = 0; i < 10; i++)
        each_collective(team, i % npes);
    CHECK_EQ(allocations - before, 0);
    shmem_team_destroy(team);
}

/* While the others sleep, the root would make all its broadcasts, and they would have to store
 * them. Each PE's count of finished calls shows how far it got. */
static void root_cannot_run_away(void)
{
    static long finished;
    for (long i = 0; i < 2000; i++) {
        if (me == npes - 1 && i % 1000 == 0) {
            usleep(30000);
            CHECK_THAT(shmem_long_atomic_fetch(&finished, 0) <= i + 64, "the root ran ahead");
        }
        source[0] = i;
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, 0);
        CHECK_EQ(dest[0], i);
        shmem_long_atomic_set(&finished, i + 1, me);
    }
}

static void check_sums(shmem_team_t team, long *in, long *out, long salt)
{
    long size = shmem_team_n_pes(team);
    for (size_t nelems = 1; nelems <= 4096; nelems *= 8) {
        for (size_t i = 0; i < nelems; i++)
            in[i] = salt + (long)i + shmem_team_my_pe(team);
        shmem_long_sum_reduce(team, out, in, nelems);
        for (size_t i = 0; i < nelems; i++)
            CHECK_EQ(2 * out[i], size * (2 * (salt + (long)i) + size - 1));
    }
}

/* PE 0 is in more teams than the others, so members get slots of different places and sizes. The
 * second lap reuses slots whose flags stand at different counts. */
static void slots_differ_and_are_reused(void)
{
    enum { TEAMS = 60 };
    shmem_team_t teams[TEAMS];
    for (int lap = 0; lap < 2; lap++) {
        for (size_t i = 0; i < TEAMS; i++) {
            int size = (i + lap) % 3 ? 1 : npes;
            CHECK(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, size, NULL, 0, &teams[i]));
            for (size_t calls = 0; teams[i] != SHMEM_TEAM_INVALID && calls <= i % 2; calls++)
                check_sums(teams[i], source, dest, (long)i);
        }
        for (size_t i = 0; i < TEAMS; i++)
            shmem_team_destroy(teams[i]);
    }
}

/* A middle PE of 32 is in more active sets than have slots, and an outer one is not. */
static void active_sets_outnumber_slots(void)
{
    static long sync_words[2][SHMEM_REDUCE_SYNC_SIZE], work[2][SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    for (int start = 0; start <= me; start++) {
        for (int end = me; end < npes; end++) {
            source[0] = me;
            shmem_long_sum_to_all(dest, source, 1, start, 0, end - start + 1, work[end % 2],
                                  sync_words[end % 2]);
            CHECK_EQ(2 * dest[0], (start + end) * (end - start + 1));
        }
    }
}

/* Every call has a fresh pSync. PE 0 is in more sets than the others, so it is full before them.
 * The second lap uses each set again, twice in a row, whether it was kept or not. */
static void fresh_syncs_keep_little(void)
{
    enum { SETS = 6000, LONG_CALLS = 20, FULL = 2500 };
    static long sync_words[SETS + SHMEM_SYNC_SIZE];
    long at_start __attribute__((unused)) = status_number("RssAnon:"), when_full = 0;
    for (int i = 0; me == 0 && i < 100; i++)
        shmem_barrier(0, 0, 1, sync_words + i);
    for (int i = 0; i < SETS; i++) {
        source[0] = me + i;
        shmem_long_sum_to_all(dest, source, i < LONG_CALLS ? LONGS : 1, 0, 0, npes, NULL,
                              sync_words + i);
        long sum = npes * (npes - 1) / 2 + npes * i;
        CHECK_EQ(dest[0], sum);
        when_full = i == FULL ? status_number("RssAnon:") : when_full;
    }
#ifndef MEMORY_IS_INSTRUMENTED
    CHECK_THAT(when_full < at_start + 16384, "it grew by %ld KiB", when_full - at_start);
    long at_end = status_number("RssAnon:");
    CHECK_THAT(at_end < when_full + 512, "it grew by %ld KiB", at_end - when_full);
#endif
    for (int i = 0; i < 2 * SETS; i += i % 2 ? 59 : 1) {
        source[0] = me + i;
        shmem_broadcast64(dest, source, 1, i % npes, 0, 0, npes, sync_words + i / 2);
        CHECK(me == i % npes || dest[0] == i % npes + i);
    }
}

struct worker {
    pthread_t thread;
    shmem_team_t team;
    long *buffers;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (long i = 0; i < 30; i++)
        check_sums(worker->team, worker->buffers, worker->buffers + 4096,
                   i + (worker->buffers - source));
    return NULL;
}

static void threads_use_different_teams(void)
{
    struct worker workers[3];
    for (size_t i = 0; i < COUNT(workers); i++) {
        CHECK(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &workers[i].team));
        workers[i].buffers = source + i * 8192;
    }
    for (size_t i = 0; i < COUNT(workers); i++)
        CHECK(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    for (size_t i = 0; i < COUNT(workers); i++)
        pthread_join(workers[i].thread, NULL);
}

static void mistake_in_count(void)
{
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, me ? 5000 : 1);
}

/* Each PE's own share fits the heap, but not all together. */
static void mistake_in_room(void)
{
    size_t bytes = (size_t)48 << 20;
    char *block = shmem_malloc(bytes);
    shmem_collectmem(SHMEM_TEAM_WORLD, block + bytes / 2, block, bytes / 2);
}

int main(int argc, char **argv)
{
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    RUN_CASES(argc, argv, CASE(repeats_allocate_nothing), CASE(root_cannot_run_away),
              CASE(slots_differ_and_are_reused), CASE(active_sets_outnumber_slots),
              CASE(fresh_syncs_keep_little), CASE(threads_use_different_teams),
              CASE(mistake_in_count), CASE(mistake_in_room));
    shmem_finalize();
}

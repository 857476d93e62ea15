/* More PEs on a host than are mapped at start-up. Two threads meet each neighbour at once or, with
 * an argument, the PEs use only small collectives. */
#include <pthread.h>

#include "tests/support/check.h"

enum { THREADS = 2, HEAP_BYTES = 128 << 20 };

static long global, *first, *grown;

/* Shared mappings of such a size: the views of the neighbours' segments, and perhaps this PE's own.
 */
static int mappings(size_t least, size_t most)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    int count = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        unsigned long start = strtoul(line, &rest, 16);
        size_t bytes = strtoul(rest + 1, NULL, 16) - start;
        count += bytes >= least && bytes <= most && strstr(line, " rw-s ");
    }
    fclose(maps);
    return count;
}

static void *add_to_all(void *word)
{
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        shmem_long_atomic_inc(word, pe);
    return NULL;
}

static void reach_all(long *word)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, add_to_all, word) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_barrier_all();
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        CHECK_EQ(shmem_long_g(word, pe), THREADS * shmem_n_pes());
        CHECK_EQ(*(long *)shmem_ptr(word, pe), THREADS * shmem_n_pes());
    }
}

static void small_collectives(void)
{
    enum { WORDS = 3, MOST_PES = 64 };
    static long words[WORDS], all[MOST_PES * WORDS];
    int me = shmem_my_pe(), npes = shmem_n_pes();
    for (long round = 0; round < 5; round++) {
        for (int i = 0; i < WORDS; i++)
            words[i] = round + me * WORDS + i;
        shmem_long_fcollect(SHMEM_TEAM_WORLD, all, words, WORDS);
        for (int i = 0; i < npes * WORDS; i++)
            CHECK_EQ(all[i], round + i);
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, words, words, WORDS);
        for (int i = 0; i < WORDS; i++)
            CHECK_EQ(2 * words[i], 2 * npes * (round + i) + WORDS * npes * (npes - 1));
        shmem_barrier_all();
    }
    int scratch_segments = mappings(1 << 20, 16 << 20);
    CHECK(me == 0 ? scratch_segments >= npes - 1 : scratch_segments < npes / 2);
}

int main(int argc, char **argv)
{
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0}), 0);
    if (argc > 1 && strcmp(argv[1], "crowd") == 0) {
        small_collectives();
        shmem_finalize();
        return 0;
    }
    first = shmem_calloc(1, sizeof *first);
    CHECK(mappings(HEAP_BYTES, HEAP_BYTES) < shmem_n_pes() - 1);
    reach_all(first);
    CHECK(mappings(HEAP_BYTES, HEAP_BYTES) >= shmem_n_pes() - 1);
    reach_all(&global);
    grown = shmem_calloc(200 << 20, 1);
    reach_all(grown);
    shmem_finalize();
    return 0;
}

/* More PEs on a host than are mapped at start-up. Two threads meet each neighbour at once. */
#include <pthread.h>

#include "tests/support/check.h"

enum { THREADS = 2 };

static long global, *first, *grown;

/* Mappings of a segment's size are this PE's heap, and its views of the neighbours'. */
static int heaps_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    int count = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        unsigned long start = strtoul(line, &rest, 16);
        count += strtoul(rest + 1, NULL, 16) - start == 128 << 20 && strstr(line, " rw-s ");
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

int main(void)
{
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0}), 0);
    first = shmem_calloc(1, sizeof *first);
    CHECK(heaps_mapped() < shmem_n_pes());
    reach_all(first);
    CHECK_EQ(heaps_mapped(), shmem_n_pes());
    reach_all(&global);
    grown = shmem_calloc(200 << 20, 1);
    reach_all(grown);
    shmem_finalize();
    return 0;
}

/* The symmetric heap's allocator. */
#include "row.h"

static unsigned long run_malloc(struct trial t)
{
    unsigned long granted = 0;

    for (long i = 0; i < t.reps; i++) {
        void *block = shmem_malloc(t.nelems * sizeof(long));

        granted += block != NULL;
        shmem_free(block);
    }
    return granted;
}

static void barrier(struct trial t)
{
    (void)t;
    shmem_barrier_all();
}

/* After all that, the next block must still be symmetric, up to its last word. */
static bool check_malloc(struct trial t, unsigned long result)
{
    long *block = shmem_malloc(t.nelems * sizeof(long));
    bool symmetric = block && ring_delivers(t, &block[t.nelems - 1], barrier);

    shmem_free(block);
    return symmetric && result == (unsigned long)t.reps;
}

static const struct row rows[] = {
    {"malloc", "shmem_malloc, then shmem_free", ALL_PES, .sized = true, .run = run_malloc,
     .check = check_malloc},
};

const struct family family_alloc = {"alloc", ROWS(rows)};

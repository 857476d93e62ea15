/* A histogram whose bins are dealt out to the PEs, filled with one atomic increment a sample. It is
 * checked against the other way to make one: count locally, then add up with a reduction.
 *
 *     oshrun -n 4 histogram [SAMPLES_A_PE]
 */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { BINS = 1024 };

static long bins[BINS]; /* bin i counts on PE i % npes */
static long expected[BINS];

/* The sum of two dice, so that the middle bins are contended. */
static int sample(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (int)((*state >> 32) % (BINS / 2) + (*state >> 48) % (BINS / 2));
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long samples = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
    if (argc > 2 || samples < 1 || samples > 1000000000 || (end && *end)) {
        fprintf(stderr, "usage: histogram [SAMPLES_A_PE (1 to 1000000000)]\n");
        return 2;
    }

    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    uint64_t state = (uint64_t)me;
    double start = shmemx_wtime();
    for (long i = 0; i < samples; i++) {
        int bin = sample(&state);
        shmem_long_atomic_inc(&bins[bin], bin % npes);
        expected[bin]++;
    }
    shmem_barrier_all(); /* completes every PE's increments */
    double seconds = shmemx_wtime() - start;

    static long wrong;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, expected, expected, BINS);
    for (int bin = 0; bin < BINS; bin++)
        wrong += bins[bin] != (bin % npes == me ? expected[bin] : 0);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("histogram: %ld samples on %d PEs: %.4f s, %s\n", samples * npes, npes, seconds,
               wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong != 0;
}

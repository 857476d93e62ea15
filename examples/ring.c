/* A message goes round a ring of PEs, and each adds one to every word. A put with a signal delivers
 * the data and then the news of it, so no barrier is needed.
 *
 *     oshrun -n 4 ring [LAPS]
 */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 32 };

static long inbox[WORDS];
static uint64_t arrivals;

int main(int argc, char **argv)
{
    char *end = NULL;
    long laps = argc > 1 ? strtol(argv[1], &end, 10) : 1000;
    if (argc > 2 || laps < 1 || laps > 1000000000 || (end && *end)) {
        fprintf(stderr, "usage: ring [LAPS (1 to 1000000000)]\n");
        return 2;
    }

    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    for (int i = 0; i < WORDS; i++)
        inbox[i] = i;
    shmem_barrier_all();

    static long wrong;
    double start = shmemx_wtime();
    for (long lap = 0; lap < laps; lap++) {
        /* PE 0 has the message at the start, so it is one arrival behind. */
        shmem_signal_wait_until(&arrivals, SHMEM_CMP_EQ, (uint64_t)lap + (me != 0));
        long message[WORDS];
        for (int i = 0; i < WORDS; i++) {
            wrong += inbox[i] != i + lap * npes + me;
            message[i] = inbox[i] + 1;
        }
        shmem_long_put_signal(inbox, message, WORDS, &arrivals, 1, SHMEM_SIGNAL_ADD,
                              (me + 1) % npes);
    }
    shmem_signal_wait_until(&arrivals, SHMEM_CMP_EQ, (uint64_t)laps);
    double seconds = shmemx_wtime() - start;

    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("ring: %ld laps of %d PEs: %.2f us a hop, %s\n", laps, npes,
               1e6 * seconds / (double)(laps * npes), wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong != 0;
}

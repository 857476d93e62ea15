/* MPI and OpenSHMEM in one program: atomics scatter values over the PEs, and MPI adds up what was
 * sent and what arrived.
 *
 *     OSHMEM_CC=mpicc oshcc mpi_scatter.c -o mpi_scatter && oshrun -n 4 mpi_scatter [VALUES_A_PE]
 */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

static long received;

int main(int argc, char **argv)
{
    char *end = NULL;
    long values = argc > 1 ? strtol(argv[1], &end, 10) : 100000;
    if (argc > 2 || values < 1 || values > 1000000000 || (end && *end)) {
        fprintf(stderr, "usage: mpi_scatter [VALUES_A_PE (1 to 1000000000)]\n");
        return 2;
    }

    /* MPI starts first and ends last. */
    MPI_Init(&argc, &argv);
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();

    /* Neither standard says that ranks are PE numbers; in this communicator they are. */
    MPI_Comm pes;
    MPI_Comm_split(MPI_COMM_WORLD, 0, me, &pes);

    long *sent = calloc((size_t)npes, sizeof *sent), expected;
    if (!sent) {
        fprintf(stderr, "mpi_scatter: out of memory\n");
        return 1;
    }
    for (long i = 0; i < values; i++) {
        long value = (i * 31 + me) % 1009;
        shmem_long_atomic_add(&received, value, (int)(value % npes));
        sent[value % npes] += value;
    }
    shmem_barrier_all(); /* MPI's barrier would not complete the atomics */

    MPI_Reduce_scatter_block(sent, &expected, 1, MPI_LONG, MPI_SUM, pes);
    int wrong = received != expected;
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, pes);
    if (me == 0)
        printf("mpi_scatter: %ld values on %d PEs: %s\n", values * npes, npes,
               wrong ? "WRONG" : "verified");

    free(sent);
    MPI_Comm_free(&pes);
    shmem_finalize();
    MPI_Finalize();
    return wrong;
}

/* Makes UCX report that a NIC does the atomics of the first few PEs, and sees which way they go.
 * There is no NIC, so this tests only the choice. The argument is the number of such PEs. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "tests/support/check.h"

static long nics;
static atomic_int ucx_atomics;

/* These two come before UCX's own. */
void ucp_worker_print_info(void *worker, FILE *stream);
void *ucp_atomic_op_nbx(void *endpoint, int op, const void *operand, size_t count, uint64_t address,
                        void *key, const void *params);

void ucp_worker_print_info(void *worker, FILE *stream)
{
    (void)worker;
    const char *rank = getenv("PMIX_RANK");
    CHECK(rank);
    fprintf(stream, "# atomics: %s\n", strtol(rank, NULL, 10) < nics ? "0:rc_mlx5/mlx5_0:1" : "");
}

void *ucp_atomic_op_nbx(void *endpoint, int op, const void *operand, size_t count, uint64_t address,
                        void *key, const void *params)
{
    __typeof__(ucp_atomic_op_nbx) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "ucp_atomic_op_nbx");
    ucx_atomics++;
    return real(endpoint, op, operand, count, address, key, params);
}

int main(int argc, char **argv)
{
    static long counter, lock, guarded;
    CHECK(argc == 2);
    nics = strtol(argv[1], NULL, 10);
    shmem_init();
    int npes = shmem_n_pes();
    for (int pe = 0; pe < npes; pe++) {
        shmem_long_atomic_inc(&counter, pe);
        shmem_long_atomic_fetch_inc(&counter, pe);
    }
    shmem_quiet();
    /* A NIC's atomics may run only if no CPU does any. */
    CHECK_EQ(ucx_atomics, nics == npes ? 2 * npes : 0);

    for (int pe = 0; pe < npes; pe++) {
        shmem_set_lock(&lock);
        shmem_long_p(&guarded, shmem_long_g(&guarded, pe) + 1, pe);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    CHECK_EQ(counter, 2 * npes);
    CHECK_EQ(guarded, npes);
    shmem_finalize();
}

/* A program as the headers of release 1.0.0 compiled it: plain calls, with numbers for handles. */
#include <stddef.h>

void shmem_init(void);
void shmem_finalize(void);
int shmem_my_pe(void);
int shmem_team_n_pes(void *team);
void shmem_long_p(long *dest, long value, int pe);
void shmem_ctx_long_atomic_add(void *ctx, long *dest, long value, int pe);
void shmem_long_wait_until(long *ivar, int cmp, long value);
int shmem_long_sum_reduce(void *team, long *dest, const long *source, size_t nreduce);

int main(void)
{
    static long put, added, sum;
    void *const world = (void *)1, *const default_ctx = (void *)1;
    const int equal = 1;

    shmem_init();
    int npes = shmem_team_n_pes(world), right = (shmem_my_pe() + 1) % npes;
    shmem_long_p(&put, 5, right);
    shmem_ctx_long_atomic_add(default_ctx, &added, 7, right);
    shmem_long_wait_until(&put, equal, 5);
    shmem_long_wait_until(&added, equal, 7);
    shmem_long_sum_reduce(world, &sum, &added, 1);
    shmem_finalize();
    return sum != 7L * npes;
}

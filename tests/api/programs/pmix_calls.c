/* Counts the library's calls of PMIx, by standing in for them. Each PE prints one line. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "tests/support/check.h"

static atomic_int fences, reads, addresses;

/* A read that finds nothing was only a turn of a wait, whose length depends on the machine. */
int PMIx_Get(const void *owner, const char *key, const void *info, size_t count, void *value)
{
    int status =
        ((__typeof__(&PMIx_Get))dlsym(RTLD_NEXT, "PMIx_Get"))(owner, key, info, count, value);
    if (status == 0)
        ++*(strstr(key, "address") ? &addresses : &reads);
    return status;
}

int PMIx_Fence_nb(const void *pes, size_t n, const void *info, size_t count, void *done, void *data)
{
    fences++;
    return ((__typeof__(&PMIx_Fence_nb))dlsym(RTLD_NEXT, "PMIx_Fence_nb"))(pes, n, info, count,
                                                                           done, data);
}

static void grow_and_split(void)
{
    int me = shmem_my_pe(), npes = shmem_n_pes();
    long *block = shmem_malloc(200 << 20);
    CHECK(block);
    shmem_long_p(block, me, (me + 1) % npes);
    shmem_barrier_all();
    CHECK_EQ(*block, (me + npes - 1) % npes);
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team), 0);
    shmem_team_destroy(team);
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), start_fences = fences, start_reads = reads;
    grow_and_split();
    CHECK_EQ(fences, start_fences);
    CHECK_EQ(reads, start_reads);
    shmem_finalize();
    printf("PE %d: %d fences, %d reads, %d addresses\n", me, fences, reads, addresses);
    return 0;
}

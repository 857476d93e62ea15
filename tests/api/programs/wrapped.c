/* A profiling tool in small: it replaces some routines, and reaches the library by their twins. */
#include <pshmem.h>

#include "tests/support/check.h"

static int inits, puts_made, barriers, quiets;

void shmem_init(void)
{
    inits++;
    pshmem_init();
}

void shmem_long_put(long *dest, const long *source, size_t nelems, int pe)
{
    puts_made++;
    pshmem_long_put(dest, source, nelems, pe);
}

void shmem_barrier_all(void)
{
    barriers++;
    pshmem_barrier_all();
}

void shmem_quiet(void)
{
    quiets++;
    pshmem_quiet();
}

int main(void)
{
    shmem_init();
    long *words = (long *)shmem_calloc(3, sizeof(long)), value = 7;
    int right = (shmem_my_pe() + 1) % shmem_n_pes();
    shmem_long_put(&words[0], &value, 1, right);
    shmem_put(&words[1], &value, 1, right);
    pshmem_long_put(&words[2], &value, 1, right);
    shmem_barrier_all();
    CHECK(words[0] == 7 && words[1] == 7 && words[2] == 7);
    shmem_free(words);
    shmem_finalize();

    /* The tool sees the program's calls, and none that the library makes for itself. */
    CHECK_EQ(inits, 1);
    CHECK_EQ(puts_made, 2);
    CHECK_EQ(barriers, 1);
    CHECK_EQ(quiets, 0);
    return 0;
}

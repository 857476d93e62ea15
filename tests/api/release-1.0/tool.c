/* A profiling tool to preload, built when the library had no versions. It reaches one routine by
 * its twin, and one through the loader. */
#include <dlfcn.h>
#include <stdio.h>

void shmem_long_p(long *dest, long value, int pe);
void pshmem_long_p(long *dest, long value, int pe);
void shmem_finalize(void);

static int puts_made;

void shmem_long_p(long *dest, long value, int pe)
{
    puts_made++;
    pshmem_long_p(dest, value, pe);
}

void shmem_finalize(void)
{
    printf("the tool saw %d put\n", puts_made);
    ((void (*)(void))dlsym(RTLD_NEXT, "shmem_finalize"))();
}

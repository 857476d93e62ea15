/* ring [BYTES [MARK [FILE]]]: passes MARK round the PEs through a block of that size and a global,
 * and prints the components in use. With FILE, it goes on until that exists. */
#include <shmemx.h>
#include <unistd.h>

#include "tests/support/check.h"

static long global, stop;

int main(int argc, char **argv)
{
    size_t count = (argc > 1 ? strtoul(argv[1], NULL, 10) : 8) / sizeof(long);
    long mark = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    long *block = shmem_malloc(count * sizeof(long));
    if (me == 0) {
        printf("%s %s%s\n", shmemx_component_name("spml"), shmemx_component_name("sshmem"),
               block ? "" : " NULL");
        fflush(stdout);
    }
    for (; block && !stop; mark += 1000) {
        shmem_long_p(&block[count - 1], mark + next, next);
        shmem_long_p(&global, mark + next, next);
        shmem_barrier_all();
        CHECK_EQ(block[count - 1], mark + me);
        CHECK_EQ(global, mark + me);
        global = argc < 4 || access(argv[3], F_OK) == 0;
        shmem_long_max_reduce(SHMEM_TEAM_WORLD, &stop, &global, 1);
        shmem_barrier_all();
        usleep(stop ? 0 : 1000);
    }
    shmem_finalize();
    return 0;
}

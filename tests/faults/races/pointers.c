/* Access through shmem_ptr. */
#include <stdatomic.h>

#include "cases.h"

CASE(store_through_a_pointer, "byte 8 of PE 1's block")
{
    long *block = shmem_calloc(2, sizeof *block), *theirs = shmem_ptr(block, 1);
    if (me == 0)
        theirs[1] = 1; /* RACE */
    if (repaired)
        shmem_sync_all();
    if (me == 1)
        keep(block[1]); /* RACE */
    shmem_free(block);
}

CASE(flag_through_a_pointer, "nothing orders the two PEs")
{
    static long data;
    static atomic_int flag;
    if (me == 0) {
        *(long *)shmem_ptr(&data, 1) = 1; /* RACE */
        atomic_fetch_add((atomic_int *)shmem_ptr(&flag, 1), 1);
    } else if (me == 2) {
        while (repaired && !atomic_load((atomic_int *)shmem_ptr(&flag, 1)))
            continue;
        keep(shmem_long_g(&data, 1)); /* RACE */
    }
}

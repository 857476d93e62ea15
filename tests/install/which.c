/* Says whose header it was built with, and whose library it runs on. It is C and C++. */
#include <shmem.h>
#include <stdio.h>

int main(void)
{
    static int from = -1;
    char library[SHMEM_MAX_NAME_LEN];

    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    shmem_int_p(&from, me, (me + 1) % npes);
    shmem_barrier_all();
    shmem_info_get_name(library);
    if (me == 0)
        printf("header %s, library %s, put from PE %d\n", SHMEM_VENDOR_STRING, library, from);
    fflush(stdout);
    shmem_finalize();
    return 0;
}

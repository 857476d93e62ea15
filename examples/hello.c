/* Each PE writes its number into the next PE's memory, and says who wrote into its own.
 *
 *     oshrun -n 4 hello
 */
#include <shmem.h>
#include <stdio.h>

static int greeter = -1; /* a global variable is symmetric: every PE can reach every copy */

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();

    shmem_int_p(&greeter, me, (me + 1) % npes);
    shmem_barrier_all();
    printf("Hello from PE %d of %d, greeted by PE %d\n", me, npes, greeter);

    shmem_finalize();
    return greeter != (me + npes - 1) % npes;
}

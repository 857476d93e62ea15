/* Large blocks come from mmap. UCX hooks that, and so takes a lock while malloc holds its own. */
#include <malloc.h>
#include <shmem.h>
#include <stdlib.h>

static long words[1000];

int main(void)
{
    shmem_init();
    mallopt(M_MMAP_THRESHOLD, 1 << 17);
    for (int i = 0; i < 1000; i++) {
        void *volatile blocks[] = {malloc(1 << 20), calloc(1, 1 << 20), aligned_alloc(64, 1 << 20),
                                   realloc(malloc(8), 1 << 20)};
        for (int j = 0; j < 4; j++)
            free(blocks[j]);
        shmem_long_p(&words[i], i, 0);
    }
    shmem_finalize();
    return 0;
}

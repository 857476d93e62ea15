#include <shmemx.h>
#include <vector>

#include "tests/support/check.h"

int main()
{
    static long word;
    shmem_init();
    int right = (shmem_my_pe() + 1) % shmem_n_pes();
    word = shmem_my_pe() + 10;
    shmem_barrier_all();

    std::vector<long> got(50);
    shmemx_forall(got.size(), [&](size_t i) {
        try {
            throw shmem_g(&word, right);
        } catch (long value) {
            got[i] = value;
        }
    });
    for (long value : got)
        CHECK_EQ(value, right + 10);
    shmem_finalize();
}

/* PE 0 ends with status 0 in the middle of shmem_init. */
#include <dlfcn.h>
#include <unistd.h>

#include "tests/support/check.h"

int ucp_worker_create(void *context, const void *parameters, void *worker)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "0") == 0)
        _exit(0);
    return ((__typeof__(&ucp_worker_create))dlsym(RTLD_NEXT, "ucp_worker_create"))(
        context, parameters, worker);
}

int main(void)
{
    shmem_init();
    FAIL("shmem_init returned without PE 0");
}

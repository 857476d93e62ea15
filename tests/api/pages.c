/* Freed memory goes back to the kernel, and a core dump holds only what the PE used. */
#include <unistd.h>

#include "tests/support/job.h"

static const struct job_result *run(const char *name, const char *const *settings)
{
    return job_ok(JOB(.program = "api/pages", .args = LIST(name), .npes = 2, .env = settings));
}

static void pages_return(const char *const *settings)
{
    run("free_returns", settings);
    run("serve_again", settings);
}

Test(pages, return_with_ucx)
{
    pages_return(LIST("SHMEM_SSHMEM=ucx"));
}

Test(pages, return_with_mmap)
{
    pages_return(LIST("SHMEM_SSHMEM=mmap"));
}

Test(pages, return_with_sysv)
{
    pages_return(LIST("SHMEM_SSHMEM=sysv"));
}

Test(pages, return_from_private_memory)
{
    pages_return(LIST("SHMEM_SSHMEM=ucx", "UCX_TLS=tcp,self"));
}

Test(pages, return_after_realloc)
{
    run("realloc_returns", NULL);
}

Test(pages, return_after_many_small_blocks)
{
    run("small_blocks", NULL);
}

Test(pages, stay_when_locked)
{
    run("locked", NULL);
}

Test(pages, stay_for_a_loop)
{
    run("a_loop", NULL);
}

Test(segments, last_until_a_block_exceeds_the_hosts_memory)
{
    job_expect_err(run("growing_block", NULL), " exceeds ");
}

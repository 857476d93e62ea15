/* Small operations over TCP: their records, and when a batch leaves. */
#include "tests/support/job.h"

Test(batches, over_tcp_with_the_progress_thread)
{
    job_expect_silent(job_ok(JOB(.program = "api/batches", .npes = 2,
                                 .env = LIST("SHMEM_DIRECT=0", "UCX_TLS=tcp,self"))));
}

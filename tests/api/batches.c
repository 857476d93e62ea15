/* Small operations over TCP: their records, and when a batch leaves. */
#include "tests/support/job.h"

Test(batches, over_tcp_with_the_progress_thread)
{
    job_expect_silent(job_ok(JOB(.program = "api/batches", .npes = 2,
                                 .env = LIST("SHMEM_DIRECT=0", "UCX_TLS=tcp,self"))));
}

Test(batches, a_mistake_amid_a_series_is_named)
{
    static const char *const mistakes[][2] = {{"address", "symmetric"},
                                              {"pe", "target PE 257 does not exist"},
                                              {"alignment", "aligned"},
                                              {"buffer", "dest is NULL"}};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        job_fails(JOB(.program = "api/batches", .npes = 2,
                      .env = LIST("SHMEM_DIRECT=0", "UCX_TLS=tcp,self",
                                  job_format("MISTAKE=%s", mistakes[i][0]))),
                  mistakes[i][1]);
}

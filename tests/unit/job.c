/* The harness itself: every other test trusts it. */
#include "tests/support/job.h"

#include <signal.h>
#include <stdlib.h>

Test(job, returns_status_and_both_streams)
{
    const struct job_result *result =
        job_run(JOB(.shell = "cat; echo wrong >&2; exit 3", .input = "right"));
    cr_expect_eq(result->status, 3);
    cr_expect_str_eq(result->out, "right");
    cr_expect_str_eq(result->err, "wrong\n");
}

Test(job, sees_only_the_settings_given)
{
    setenv("SHMEM_DIRECT", "0", 1);
    const struct job_result *result =
        job_ok(JOB(.shell = "echo \"$SHMEM_DIRECT/$SHMEM_SPML/$UCX_NET_DEVICES/$HOME\"",
                   .env = LIST("SHMEM_SPML=a b", "HOME")));
    cr_expect_str_eq(result->out, "/a b/lo/\n");
}

Test(job, can_be_signalled_while_it_runs)
{
    /* Not a shell, which catches SIGINT and can lose one that comes just before an exec. */
    struct job_result *running =
        job_start(JOB(.argv = LIST("tail", "-f", job_file("text", "ready\n"))));
    job_await(running, "ready");
    kill(running->pid, SIGINT);
    job_expect_status(job_wait(running), 128 + SIGINT);
}

Test(job, test_hosts_are_separate)
{
    const struct job_result *result =
        job_ok(JOB(.shell = "echo $HOSTS; $TESTHOSTS_AGENT host2 hostname", .hosts = "1+2"));
    cr_expect_str_eq(result->out, "host1:1,host2:2\nhost2\n");
}

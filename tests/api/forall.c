/* shmemx_forall on each route, and its mistakes. */
#include <signal.h>

#include "tests/support/job.h"

#define NATIVE "SHMEM_DIRECT=0"

Test(forall, on_one_host_with_threads)
{
    job_ok(JOB(.program = "api/forall", .npes = 3));
}

Test(forall, through_ucx_with_threads)
{
    job_ok(JOB(.program = "api/forall", .npes = 2, .env = LIST(NATIVE)));
}

Test(forall, between_hosts_with_threads)
{
    job_ok(JOB(.program = "api/forall", .hosts = "2+1"));
}

Test(forall, many_threads_leave_the_program_its_mappings)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    cr_skip_test("a sanitizer adds mappings of its own to each stack");
#endif
    job_ok(JOB(.program = "api/forall", .npes = 1, .args = LIST("-", "threads")));
}

Test(forall, takes_a_lambda)
{
    job_ok(JOB(.program = "api/forall_lambda", .npes = 2, .env = LIST(NATIVE)));
}

#define MISBEHAVING(how, ...) \
    JOB(.program = "api/forall", .npes = 2, .args = LIST("-", how), .env = LIST(__VA_ARGS__))

Test(forall, names_a_collective_inside_it)
{
    for (const char *const *how = LIST("barrier", "malloc", "finalize"); *how; how++)
        job_expect_err(
            job_fails(MISBEHAVING(*how, NATIVE), "cannot be called inside shmemx_forall"),
            job_format("shmem_%s", *how));
}

Test(forall, names_an_overflow_and_the_setting_cures_it)
{
    for (const char *const *how = LIST("recursion", "frame"); *how; how++) {
        job_fails(MISBEHAVING(*how, "SHMEM_DIRECT=1"),
                  "overflowed its stack of 256 KiB; raise SHMEM_FORALL_STACK_SIZE");
        job_ok(MISBEHAVING(*how, NATIVE, "SHMEM_FORALL_STACK_SIZE=2m"));
    }
}

Test(forall, names_a_lock_that_is_never_cleared)
{
    job_fails(MISBEHAVING("unreleased", NATIVE), "a lock that another has set and not cleared");
}

Test(forall, leaves_other_endings_as_they_are)
{
    job_ok(MISBEHAVING("exit", NATIVE));
#ifndef __SANITIZE_ADDRESS__ /* which reports a crash in its own way */
    job_expect_status(job_run(MISBEHAVING("crash", NATIVE)), 128 + SIGSEGV);
#endif
}

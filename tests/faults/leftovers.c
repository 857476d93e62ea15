/* However a job ends it leaves nothing, and while it runs it lets nobody in. */
#include <unistd.h>

#include "tests/faults/expect.h"

/* `end ARGS` runs a job in which PE 1 does as ARGS say, and prints its status and its remnants. */
#define END                                                                                     \
    "end() { sh -c 'OSHRUN_PID=$$ exec \"$@\"' sh oshrun -n 3 $options \"$ENDINGS\" $1 reduce " \
    "$2; "                                                                                      \
    "echo $?; leftovers; }; "

static void expect_output(const struct job_result *result, const char *expected)
{
    cr_expect_str_eq(result->out, expected, "stdout should be\n%s%s", expected,
                     job_describe(result));
}

#define NOTHING_LEFT(component)                                                                 \
    Test(component, leaves_nothing_when_a_pe_ends_the_job)                                      \
    {                                                                                           \
        expect_output(run_isolated(END "options='--mca sshmem " #component "'; end reduce; "    \
                                       "end raise 11; end raise 15; end raise 9"),              \
                      "0\n139\n143\n137\n");                                                    \
    }                                                                                           \
    Test(component, leaves_nothing_when_oshrun_gets_a_signal)                                   \
    {                                                                                           \
        expect_output(run_isolated(END "options='--mca sshmem " #component "'; "                \
                                       "end signal_oshrun 15; end signal_oshrun 9"),            \
                      "143\n137\n");                                                            \
    }                                                                                           \
    Test(component, leaves_nothing_after_ctrl_c)                                                \
    {                                                                                           \
        job_need_command("script");                                                             \
        expect_output(                                                                          \
            run_isolated("mkfifo /tmp/up; { read -r _ </tmp/up; printf '\\3'; } | script -qec " \
                         "'exec oshrun -n 3 --mca sshmem " #component " \"$ENDINGS\" announce " \
                         "reduce >/tmp/up' /dev/null >&2; echo $?; rm /tmp/up; leftovers"),     \
            "130\n");                                                                           \
    }
NOTHING_LEFT(ucx)
NOTHING_LEFT(mmap)
NOTHING_LEFT(sysv)

Test(leftovers, none_when_ucx_carries_the_data)
{
    expect_output(run_isolated(END "export SHMEM_DIRECT=0; end reduce; end raise 9"), "0\n137\n");
}

Test(leftovers, would_be_seen)
{
    const struct job_result *result = run_isolated(
        "ipcmk -M 1 >&2; touch /dev/shm/a /tmp/b; sleep 60 & "
        "until grep -qx sleep /proc/$!/comm; do sleep .01; done; seq() { echo 1; }; leftovers");
    for (const char *const *line =
             LIST("process sleep", "segment *", "file /dev/shm/a", "file /tmp/b");
         *line; line++)
        cr_expect_eq(count_lines(result->out, *line), 1, "%s", job_describe(result));
}

static void expect_clean_hosts(const char *ending, const char *status)
{
    const char *script = job_format(
        "sh -c 'OSHRUN_PID=$$ exec oshrun -x OSHRUN_PID --host $HOSTS \"$0\" %s' '%s'; echo $?; "
        "while grep -qsxE 'endings|orted|prted|mpirun|prterun' /proc/[0-9]*/comm; do sleep .05; "
        "done; for host in host1 host2; do \"$TESTHOSTS_AGENT\" $host "
        "'find /dev/shm $TMPDIR -mindepth 1; sed 1d /proc/sysvipc/shm'; done",
        ending, job_program("faults/endings"));
    expect_output(job_run(JOB(.hosts = "1+2", .shell = script)), status);
}

Test(hosts, are_clean_after_a_normal_end)
{
    expect_clean_hosts("reduce reduce", "0\n");
}

Test(hosts, are_clean_after_a_pe_is_killed)
{
    expect_clean_hosts("raise reduce 9", "137\n");
}

Test(hosts, are_clean_after_oshrun_is_killed)
{
    expect_clean_hosts("signal_oshrun reduce 9", "137\n");
}

/* ---- Nobody let in ---- */

Test(two_jobs, do_not_meet)
{
    const char *stop = job_format("%s/stop", job_scratch());
    struct job_result *jobs[2];
    for (int i = 0; i < 2; i++)
        jobs[i] = job_start(
            JOB(.program = "faults/ring", .npes = 2, .args = LIST("8", i ? "500" : "0", stop)));
    job_await(jobs[0], "ucx ucx");
    job_await(jobs[1], "ucx ucx");
    job_fails(JOB(.program = "faults/endings", .npes = 2, .args = LIST("raise", "barrier", "9")),
              "SIGKILL");
    job_file("stop", "");
    for (int i = 0; i < 2; i++) {
        job_expect_status(job_wait(jobs[i]), 0);
        job_expect_silent(jobs[i]);
    }
}

Test(a_job, runs_without_root)
{
    if (geteuid() != 0)
        cr_skip_test("every other test shows this");
    /* The build folder may be closed to other users. */
    expect_output(run_isolated("mkdir /tmp/copy; cp -a \"$BUILD/lib/.\" \"$BUILD/bin/oshrun\" "
                               "\"$RING\" /tmp/copy; chmod -R a+rX /tmp/copy; cd /tmp/copy; "
                               "for name in ucx mmap sysv; do LD_LIBRARY_PATH=$PWD "
                               "setpriv --reuid 65534 --regid 65534 --clear-groups "
                               "./oshrun -n 2 --mca sshmem $name ./ring; done"),
                  "ucx ucx\nucx mmap\nucx sysv\n");
}

/* Prints the modes of the job's segments and memory files, and the addresses that it listens on. */
static const char inspection[] =
    "mkfifo /tmp/up; for name in ucx mmap sysv; do "
    "oshrun -n 2 --mca sshmem $name \"$ENDINGS\" announce compute >/tmp/up & read -r _ </tmp/up; "
    "{ awk 'NR > 1 { print substr($3, length($3) - 2) }' /proc/sysvipc/shm; "
    "find /proc/[0-9]*/fd -lname '/memfd:isomer*' -exec stat -Lc %a {} +; "
    "ss -Hltnp | awk '/pid=/ { sub(/:[0-9]*$/, \"\", $4); print $4 }'; } | sort -u | xargs; "
    "kill $!; wait; done";

Test(a_job, keeps_its_memory_to_its_user_and_its_port_to_its_host)
{
    job_need_command("ss");
    expect_output(run_isolated(job_format("unset UCX_NET_DEVICES; %s", inspection)),
                  "127.0.0.1 600\n127.0.0.1 600\n127.0.0.1 600\n");
}

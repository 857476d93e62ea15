#include "tools/oshrun/handover.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "base/settings.h"
#include "diagnose/status.h"
#include "tools/oshrun/environment.h"
#include "tools/oshrun/launcher.h"
#include "tools/oshrun/process.h"

/* The library's watchdog reports a timeout, but it runs only from shmem_init on. */
#define FOR_THE_WATCHDOG (3 * BASE_SECOND)
#define FOR_THE_LAUNCHER_TO_END (4 * BASE_SECOND)

struct watch {
    pid_t launcher;
    int status; /* ours, once we have asked the launcher to end */
    uint64_t deadline;
};

static void end_launcher(struct watch *watch, int number, int status)
{
    if (watch->status) /* a second signal would make mpirun leave without cleaning up */
        return;
    if (number)
        kill(watch->launcher, number);
    watch->status = status;
    watch->deadline = base_now_ns() + FOR_THE_LAUNCHER_TO_END;
}

static void heed(struct watch *watch, struct oshrun_signal signal)
{
    if (signal.number == SIGUSR1)
        base_warn("the PEs of a job under another launcher report only at --timeout");
    else if (signal.number == SIGUSR2)
        kill(watch->launcher, SIGUSR2);
    else if (signal.number) /* all launchers take SIGTERM to mean the end, but not SIGINT */
        end_launcher(watch, signal.pass_on ? SIGTERM : 0, 128 + signal.number);
}

static int await_launcher(pid_t launcher, const char *name)
{
    uint64_t timeout_ns = (uint64_t)base_setting_number(BASE_SETTING_TIMEOUT);
    struct watch watch = {
        .launcher = launcher,
        .deadline = timeout_ns ? base_now_ns() + timeout_ns + FOR_THE_WATCHDOG : OSHRUN_NEVER,
    };
    int how;
    while (waitpid(launcher, &how, WNOHANG) != launcher) {
        heed(&watch, oshrun_wait(watch.deadline));
        if (base_now_ns() < watch.deadline)
            continue;
        if (watch.status)
            return watch.status;
        base_warn("timeout: the job is still running after %g s", (double)timeout_ns / BASE_SECOND);
        end_launcher(&watch, SIGTERM, DIAGNOSE_EXIT_TIMEOUT);
    }
    if (watch.status || WIFEXITED(how))
        return watch.status ? watch.status : WEXITSTATUS(how);
    base_warn("%s was killed by %s", name, oshrun_signal_text(WTERMSIG(how)));
    return 128 + WTERMSIG(how);
}

static int run(const char *path, const struct command *command)
{
    oshrun_become_supervisor();
    pid_t launcher = oshrun_spawn(&(struct oshrun_child){
        .path = path,
        .arguments = command->words,
        .environment = environ,
        .streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
    });
    int status = launcher < 0 ? 0 : await_launcher(launcher, command->words[0]);
    int error = launcher < 0 ? errno : oshrun_exec_error();
    oshrun_sweep();
    if (!error)
        return status;
    base_warn("cannot run %s: %s", path, strerror(error));
    return command_failure_status(error);
}

int oshrun_hand_over(struct oshrun_options *options, const struct oshrun_hosts *hosts)
{
    char *path;
    const char *why = oshrun_launcher_find(options, &path);
    if (why)
        base_fatal("%s", why);

    /* Only the PEs know their host's cores, and launchers would give each just one. */
    setenv("SHMEM_BIND", oshrun_launcher_binds(options) ? "0" : "1", 0);
    if (options->launcher == OSHRUN_PRTERUN) {
        oshrun_environment_keep_mpi_whole();
        /* PRRTE 3 forks on other threads, and waits for ever for a PE that ends before its thread
         * has noted the process id. */
        setenv("PRTE_MCA_odls_base_max_threads", "0", 0);
    }
    struct command exports = {0}, command = {0};
    oshrun_environment_exports(options, &exports);
    oshrun_launcher_command(options, hosts, &exports, &command);
    int status = 0;
    if (options->dry_run)
        command_print(&command, stdout);
    else
        status = run(path, &command);
    command_free(&command);
    command_free(&exports);
    free(path);
    return status;
}

#include "tools/oshrun/job.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "base/message.h"
#include "base/settings.h"
#include "tools/oshrun/output.h"
#include "tools/oshrun/process.h"
#include "tools/oshrun/server.h"

/* How long PEs get to end by themselves. The job is over as soon as they have. */
#define AFTER_FAILURE (250 * BASE_MS) /* PE 0 may be about to print the usage */
#define AFTER_GLOBAL_EXIT (500 * BASE_MS)
#define FOR_LAST_WORDS (2 * BASE_SECOND) /* the PE that reports an error or exits for all */
#define AFTER_USERS_SIGNAL (3 * BASE_SECOND)
#define AFTER_SIGTERM BASE_SECOND
#define FOR_STRAGGLERS BASE_SECOND /* a PE's own children, while they hold its output */
#define LOOK_INTERVAL (50 * BASE_MS)

struct job {
    const char *program;
    struct diagnose_status *page;
    pid_t *pids; /* 0 once reaped */
    int running;
    FILE *notes;
    uint64_t timeout_at;

    bool any_began;   /* some PE that has ended had called shmem_init */
    int early_leaver; /* a PE that exited with 0 before shmem_init, or -1 */

    bool has_status, ending, interrupted;
    int status;
    char verdict[BASE_REASON_BYTES]; /* printed last, after the PEs' own output */

    /* Once ending: when the PEs get SIGTERM, when the spared one does, and when all are killed. */
    uint64_t term_at, term_spared_at, kill_at;
    int spared;
};

static void set_status(struct job *job, int status)
{
    if (!job->has_status)
        job->status = status;
    job->has_status = true;
}

static BASE_PRINTF(2, 3) void set_verdict(struct job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*job->verdict)
        vsnprintf(job->verdict, sizeof job->verdict, format, arguments);
    va_end(arguments);
}

static void signal_pe(const struct job *job, int pe, int number)
{
    if (pe >= 0 && pe < job->page->count && job->pids[pe] > 0)
        kill(job->pids[pe], number);
}

static void signal_all_but(const struct job *job, int spared, int number)
{
    for (int pe = 0; pe < job->page->count; pe++)
        if (pe != spared)
            signal_pe(job, pe, number);
}

static void end_job(struct job *job, int status, uint64_t grace_ns, int spared)
{
    uint64_t now = base_now_ns();
    set_status(job, status);
    job->ending = true;
    job->spared = spared;
    job->term_at = now + grace_ns;
    job->term_spared_at = spared < 0 ? job->term_at : now + FOR_LAST_WORDS;
    job->kill_at = job->term_spared_at + AFTER_SIGTERM;
}

/* The library announces an error or a global exit on the page before the PE aborts or exits. */
static void heed_requests(struct job *job)
{
    int pe, status;
    bool aborted = oshrun_server_aborted(&pe, &status);
    if (job->ending)
        return;
    if (job->page->exiting) {
        end_job(job, job->page->exit_status & 0xff, AFTER_GLOBAL_EXIT, job->page->exiter - 1);
    } else if (job->page->reporter) {
        end_job(job, 1, 0, job->page->reporter - 1);
    } else if (aborted) {
        set_verdict(job, "PE %d aborted the job with status %d", pe, status);
        end_job(job, status & 0xff, AFTER_FAILURE, pe);
    }
}

static void judge_exit(struct job *job, int pe, pid_t pid, int how, enum diagnose_pe_state state)
{
    int number = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
    int status = number ? 128 + number : WEXITSTATUS(how);
    if (!status) {
        if (state == DIAGNOSE_PE_STARTING && job->early_leaver < 0)
            job->early_leaver = pe;
        return;
    }

    if (oshrun_exec_error()) {
        int error = oshrun_exec_error();
        set_verdict(job, "cannot run %s: %s%s", job->program, strerror(error),
                    error == ENOENT    ? "; its interpreter is missing"
                    : error == ENOEXEC ? "; it is not a program for this machine, or lacks #!"
                                       : "");
        status = command_failure_status(error);
    } else if (number == SIGPIPE && oshrun_output_error()) {
        status = oshrun_output_error() == EPIPE ? status : 1; /* the output's fault, not the PE's */
    } else if (number) {
        set_verdict(job, "PE %d (process %d) was killed by %s%s", pe, (int)pid,
                    oshrun_signal_text(number),
                    number == SIGKILL ? "; if no one sent it, memory may have run out"
                    : WCOREDUMP(how)  ? "; it dumped core"
                                      : "");
    } else if (state != DIAGNOSE_PE_FINALIZED) {
        set_verdict(job, "PE %d exited with status %d%s", pe, status,
                    state == DIAGNOSE_PE_STARTING ? "" : " before shmem_finalize");
    }

    if (state == DIAGNOSE_PE_FINALIZED)
        set_status(job, status);
    else
        end_job(job, status, AFTER_FAILURE, -1);
}

static void reap(struct job *job)
{
    int how;
    for (pid_t pid; (pid = oshrun_reap(&how, WNOHANG)) > 0;) {
        int pe = 0;
        while (pe < job->page->count && job->pids[pe] != pid)
            pe++;
        if (pe == job->page->count)
            continue; /* an orphan of some PE */
        job->pids[pe] = 0;
        job->running--;

        struct diagnose_status_slot *slot = &job->page->slots[pe];
        enum diagnose_pe_state state = (enum diagnose_pe_state)slot->state;
        job->any_began |= state != DIAGNOSE_PE_STARTING;
        heed_requests(job);
        if (!job->ending)
            judge_exit(job, pe, pid, how, state);
        /* The others would explain the same end again, each in its own way. */
        if (!job->ending)
            slot->state = DIAGNOSE_PE_GONE;
    }
}

/* A PE that has gone cannot join the PMIx fence in which shmem_init, or MPI_Init, waits. */
static void check_early_leaver(struct job *job)
{
    if (job->ending || job->early_leaver < 0)
        return;
    enum oshrun_client leaver = oshrun_server_client(job->early_leaver);
    bool began = job->any_began, connected = false;
    for (int pe = 0; pe < job->page->count; pe++) {
        if (job->pids[pe]) {
            began |= job->page->slots[pe].state != DIAGNOSE_PE_STARTING;
            connected |= oshrun_server_client(pe) == OSHRUN_CLIENT_CONNECTED;
        }
    }
    if (!began && (!connected || leaver == OSHRUN_CLIENT_FINALIZED))
        return;
    set_verdict(job, "PE %d exited without calling %s, which other PEs call; every PE must call it",
                job->early_leaver,
                began                            ? "shmem_init"
                : leaver == OSHRUN_CLIENT_ABSENT ? "shmem_init or MPI_Init"
                                                 : "MPI_Finalize");
    end_job(job, 1, AFTER_FAILURE, -1);
}

static void check_timeout(struct job *job)
{
    if (job->ending || !job->running || base_now_ns() < job->timeout_at)
        return;
    fprintf(job->notes, "oshrun: timeout: the job is still running after %g s\n",
            (double)base_setting_number(BASE_SETTING_TIMEOUT) / BASE_SECOND);
    diagnose_status_report(job->page, job->notes);
    job->has_status = false;
    end_job(job, DIAGNOSE_EXIT_TIMEOUT, 0, -1);
}

static void interrupt(struct job *job, struct oshrun_signal signal)
{
    if (signal.pass_on && !job->interrupted)
        signal_all_but(job, -1, signal.number);
    uint64_t kill_at = base_now_ns() + (signal.number == SIGKILL ? 0 : AFTER_USERS_SIGNAL);
    job->kill_at = job->ending ? BASE_MIN(job->kill_at, kill_at) : kill_at;
    job->term_at = job->term_spared_at = OSHRUN_NEVER;
    job->ending = job->interrupted = true;
    set_status(job, 128 + signal.number);
}

static void wait_until(struct job *job, uint64_t deadline_ns)
{
    struct oshrun_signal signal = oshrun_wait(deadline_ns);
    if (signal.number == SIGUSR1) {
        if (job->running)
            diagnose_status_report(job->page, job->notes);
    } else if (signal.number == SIGUSR2) {
        signal_all_but(job, -1, SIGUSR2);
    } else if (signal.number) {
        interrupt(job, signal);
    }
}

/* Sends the signals that are due, and returns when the next is. */
static uint64_t press(struct job *job)
{
    uint64_t now = base_now_ns();
    /* A PE that is flushing its output to a slow reader is not stuck. */
    if (job->page->exiting && !job->interrupted && job->term_at != OSHRUN_NEVER &&
        oshrun_output_busy())
        end_job(job, job->status, AFTER_GLOBAL_EXIT, job->spared);
    if (now >= job->term_at) {
        signal_all_but(job, job->spared, SIGTERM);
        job->term_at = OSHRUN_NEVER;
    }
    if (now >= job->term_spared_at) {
        signal_pe(job, job->spared, SIGTERM);
        job->term_spared_at = OSHRUN_NEVER;
    }
    if (now >= job->kill_at) {
        signal_all_but(job, -1, SIGKILL);
        job->kill_at = OSHRUN_NEVER;
    }
    return BASE_MIN(BASE_MIN(job->term_at, job->term_spared_at), job->kill_at);
}

static uint64_t next_deadline(struct job *job)
{
    if (job->ending)
        return press(job);
    uint64_t look_at = job->early_leaver < 0 ? OSHRUN_NEVER : base_now_ns() + LOOK_INTERVAL;
    return BASE_MIN(look_at, job->timeout_at);
}

/* Waits for the last output. Only a signal makes oshrun give up on a reader that takes none. */
static void drain(struct job *job)
{
    oshrun_output_finish();
    uint64_t sweep_at = base_now_ns() + (job->ending ? AFTER_FAILURE : FOR_STRAGGLERS);
    while (!oshrun_output_done() && base_now_ns() < sweep_at) {
        wait_until(job, sweep_at);
        if (oshrun_output_busy() && !job->ending)
            sweep_at = base_now_ns() + FOR_STRAGGLERS;
    }
    oshrun_sweep();

    while (!oshrun_output_done() && !job->interrupted)
        wait_until(job, OSHRUN_NEVER);
    uint64_t give_up_at = base_now_ns() + AFTER_SIGTERM;
    while (!oshrun_output_done() && base_now_ns() < give_up_at)
        wait_until(job, give_up_at);
}

int oshrun_supervise(const char *program, struct diagnose_status *page, pid_t *pids)
{
    uint64_t timeout_ns = (uint64_t)base_setting_number(BASE_SETTING_TIMEOUT);
    struct job job = {
        .program = program,
        .page = page,
        .pids = pids,
        .notes = oshrun_output_start(),
        .timeout_at = timeout_ns ? base_now_ns() + timeout_ns : OSHRUN_NEVER,
        .early_leaver = -1,
    };
    for (int pe = 0; pe < page->count; pe++)
        job.running += pids[pe] > 0;

    while (job.running) {
        wait_until(&job, next_deadline(&job));
        heed_requests(&job);
        reap(&job);
        check_early_leaver(&job);
        check_timeout(&job);
    }
    drain(&job);

    int error = oshrun_output_error();
    if (error && error != EPIPE) {
        set_verdict(&job, "cannot write the job's output: %s", strerror(error));
        job.status = job.status ? job.status : 1;
    }
    if (*job.verdict && oshrun_output_done()) {
        oshrun_output_end_line();
        base_warn("%s", job.verdict);
    }
    return job.status;
}

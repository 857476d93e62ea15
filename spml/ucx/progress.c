/* The progress thread is in one of three states:
 *
 *   standing back  The program waits in the library and drives UCX itself. The thread only looks
 *                  now and then whether that is still so. It does not watch UCX's descriptor, so
 *                  a message wakes nobody, and a round trip costs what it would without it.
 *   watching       The program is outside, but has just used the network. The thread serves
 *                  messages as they come, and sends batches as they age.
 *   asleep         Only a message, or the program's next use of the network, wakes it. */
#include "spml/ucx/progress.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/message.h"
#include "host/limits.h"
#include "spml/ucx/link.h"
#include "spml/ucx/log.h"

#define SHORTEST_TICK_NS (200 * BASE_US)
#define LONGEST_TICK_NS BASE_MS
/* Each look takes the core from the program for some microseconds. One that drives at least this
 * often is hardly ever outside, and is looked at less. */
#define BUSY_DRIVE_NS (4 * BASE_US)
#define LONGEST_BUSY_TICK_NS (4 * BASE_MS)
#define FOREVER UINT64_MAX

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint queued; /* threads that wait for the lock */

static struct {
    pthread_t id;
    pid_t process; /* 0 when there is no thread */
    int wake_fd, ucx_fd;
    atomic_bool stopping;
    /* Hints from the program, which order nothing. */
    atomic_uint program_drives;        /* since the thread last looked; roughly */
    _Atomic uint64_t program_sleep_ns; /* how long a wait is sleeping, or 0 */
    /* These two need the lock. */
    bool program_locked; /* since the thread last looked */
    bool asleep;
} thread;

void spml_lock(void)
{
    if (pthread_mutex_trylock(&lock) == 0)
        return;
    queued++;
    pthread_mutex_lock(&lock);
    queued--;
}

/* What the program did under the lock may have left work that no event will announce. */
void spml_unlock(void)
{
    bool wake = thread.asleep;
    thread.asleep = false;
    thread.program_locked = true;
    pthread_mutex_unlock(&lock);
    if (wake)
        eventfd_write(thread.wake_fd, 1);
}

/* For those who poll: they would starve a thread that has something to post. */
static bool try_lock(void)
{
    return !queued && pthread_mutex_trylock(&lock) == 0;
}

bool spml_drive(void)
{
    bool worked = ucp_worker_progress(spml_worker.handle) != 0;
    spml_stream_flush();
    if (worked) /* before the room that it made goes to a sender that never pauses */
        spml_batches_ship_overdue();
    return worked;
}

bool spml_progress(void)
{
    unsigned drives = atomic_load_explicit(&thread.program_drives, memory_order_relaxed);
    atomic_store_explicit(&thread.program_drives, drives + 1, memory_order_relaxed);
    if (!try_lock())
        return false;
    bool worked = spml_batches_ship();
    worked |= spml_drive();
    spml_unlock();
    return worked;
}

/* Either descriptor may be -1. */
static void wait_for(int wake_fd, int ucx_fd, uint64_t ns)
{
    struct pollfd fds[] = {{.fd = wake_fd, .events = POLLIN}, {.fd = ucx_fd, .events = POLLIN}};
    struct timespec timeout = base_timespec(ns);
    eventfd_t ignored;
    if (ppoll(fds, BASE_COUNT(fds), ns == FOREVER ? NULL : &timeout, NULL) > 0 && fds[0].revents)
        eventfd_read(wake_fd, &ignored);
}

/* Whether UCX is idle, and its descriptor will announce the next work. */
static bool arm(void)
{
    return !spml_drive() && ucp_worker_arm(spml_worker.handle) == UCS_OK;
}

void spml_sleep(uint64_t ns)
{
    spml_lock();
    bool armed = arm();
    spml_unlock();
    if (!armed) {
        sched_yield();
        return;
    }
    atomic_store_explicit(&thread.program_sleep_ns, ns, memory_order_relaxed);
    wait_for(-1, thread.ucx_fd, ns);
    atomic_store_explicit(&thread.program_sleep_ns, 0, memory_order_relaxed);
}

/* Does the work that is due, then waits for more. */
static void serve_once(void)
{
    if (!try_lock()) {
        wait_for(thread.wake_fd, -1, SHORTEST_TICK_NS);
        return;
    }
    uint64_t timeout_ns = spml_batches_ship_aged();
    if (!timeout_ns)
        timeout_ns = thread.program_locked ? SHORTEST_TICK_NS : FOREVER;
    bool worked = spml_drive();
    bool armed = !worked && ucp_worker_arm(spml_worker.handle) == UCS_OK;
    thread.program_locked = false;
    thread.asleep = armed && timeout_ns == FOREVER;
    pthread_mutex_unlock(&lock);

    if (armed)
        wait_for(thread.wake_fd, thread.ucx_fd, timeout_ns);
    else if (!worked)
        sched_yield();
}

static void *serve(void *unused)
{
    uint64_t tick_ns = SHORTEST_TICK_NS / 2; /* it doubles before each use */
    while (!thread.stopping) {
        uint64_t sleep_ns = atomic_load_explicit(&thread.program_sleep_ns, memory_order_relaxed);
        unsigned drives = atomic_exchange_explicit(&thread.program_drives, 0, memory_order_relaxed);
        if (drives || sleep_ns) {
            bool busy = drives * BUSY_DRIVE_NS >= tick_ns;
            tick_ns = BASE_MIN(2 * tick_ns, busy ? LONGEST_BUSY_TICK_NS : LONGEST_TICK_NS);
            wait_for(thread.wake_fd, -1, BASE_MAX(tick_ns, sleep_ns));
        } else {
            tick_ns = SHORTEST_TICK_NS / 2;
            serve_once();
        }
    }
    return unused;
}

void spml_progress_start(void)
{
    if (thread.process)
        return;
    ucs_status_t status = ucp_worker_get_efd(spml_worker.handle, &thread.ucx_fd);
    if (status != UCS_OK)
        base_fatal("UCX cannot wake a sleeping PE: %s", ucs_status_string(status));
    thread.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (thread.wake_fd < 0)
        base_fatal("cannot start the progress thread: %s", base_explain_errno(errno));
    thread.stopping = false;
    thread.process = getpid();
    base_thread_start(&thread.id, "shmem-progress", serve, NULL);
}

static void ask_to_stop(void)
{
    thread.stopping = true;
    eventfd_write(thread.wake_fd, 1);
}

void spml_progress_stop(void)
{
    if (!thread.process)
        return;
    ask_to_stop();
    pthread_join(thread.id, NULL);
    close(thread.wake_fd);
    thread.asleep = false;
    thread.process = 0;
}

/* A PE that exits with UCX open must not leave the thread in it while its destructors run. The
 * priority puts this after the runtime's destructor, which may finalize, and so join the thread. */
__attribute__((destructor(101))) static void stop_at_exit(void)
{
    if (thread.process != getpid())
        return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    spml_log_hush();
    ask_to_stop();
    pthread_timedjoin_np(thread.id, NULL, &deadline);
}

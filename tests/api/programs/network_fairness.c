/* A stream of non-blocking transfers must not hold anything else back for good. PE 0 streams to PE
 * 1 over a slow link, until PE 1 has answered a flag. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/check.h"

enum { BYTES = 256 * 1024, BYTES_PER_SECOND = 40 << 20 };
/* In transfers: enough to fill every buffer on the way, and many times that. */
enum { AHEAD = 40, MOST = 600 };

static char *remote;
static long flag, done;
static atomic_int transfers;
static shmem_ctx_t other;

/* The kernel paces TCP, so the sender is always ahead, as on a real network. */
static void slow_down_sockets(void)
{
    unsigned rate = BYTES_PER_SECOND, buffer_bytes = 128 * 1024;
    for (int fd = 3; fd < 256; fd++) {
        setsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &rate, sizeof rate);
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    }
}

static void *set_flag(void *after_quiet)
{
    while (transfers < AHEAD)
        usleep(100);
    if (*(bool *)after_quiet)
        shmem_quiet();
    shmem_ctx_long_atomic_set(*(bool *)after_quiet ? SHMEM_CTX_DEFAULT : other, &flag, 1, 1);
    return NULL;
}

static void stream(bool gets, bool after_quiet)
{
    static char local[BYTES];
    flag = done = 0;
    transfers = 0;
    shmem_barrier_all();
    if (shmem_my_pe() == 1) {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
        shmem_long_atomic_set(&done, 1, 0);
        return;
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, set_flag, &after_quiet) == 0);
    for (; !atomic_load((_Atomic long *)&done); transfers++) {
        CHECK_THAT(transfers < MOST, "no answer after %d transfers", MOST);
        if (gets)
            shmem_getmem_nbi(local, remote, BYTES, 1);
        else
            shmem_putmem_nbi(remote, local, BYTES, 1);
    }
    pthread_join(thread, NULL);
}

static void another_context_beside_puts(void)
{
    stream(false, false);
}

static void another_context_beside_gets(void)
{
    stream(true, false);
}

static void quiet_beside_puts(void)
{
    stream(false, true);
}

int main(int argc, char **argv)
{
    int provided;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0 && shmem_n_pes() == 2);
    remote = shmem_malloc(BYTES);
    CHECK(remote && shmem_ctx_create(0, &other) == 0);
    slow_down_sockets();
    RUN_CASES(argc, argv, CASE(another_context_beside_puts), CASE(another_context_beside_gets),
              CASE(quiet_beside_puts));
    shmem_finalize();
}

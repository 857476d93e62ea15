/* What an operation on the native route may not do, and how many UCX workers contexts get. Every
 * worker here is deaf: its descriptor announces nothing, as on a transport that has none. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/support/check.h"

static int me, workers;
static long *words;
static uint64_t signal_word;

/* These come before UCX's and libc's own. */
int ucp_worker_get_efd(void *worker, int *fd);
int ucp_worker_get_efd(void *worker, int *fd)
{
    (void)worker;
    workers++;
    *fd = eventfd(0, EFD_CLOEXEC);
    return 0;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* which replace them too */
static _Thread_local long costly_calls;
void *__libc_malloc(size_t bytes);
void *__libc_realloc(void *old, size_t bytes);

void *malloc(size_t bytes)
{
    costly_calls++;
    return __libc_malloc(bytes);
}

void *realloc(void *old, size_t bytes)
{
    costly_calls++;
    return __libc_realloc(old, bytes);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static int (*_Atomic real)(pthread_mutex_t *);
    if (!real)
        real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    costly_calls++;
    return real(mutex);
}

/* The mutex is back for a while whenever the progress thread has looked in. */
static void usual_operation_takes_no_mutex_and_no_malloc(void)
{
    long fewest = 1;
    for (int round = 0; round < 2000 && fewest && me == 0; round++) {
        costly_calls = 0;
        shmem_long_p(words, 1, 1);
        shmem_fence();
        shmem_long_atomic_add(words, 1, 1);
        shmem_long_put_signal_nbi(words + 1, words, 1, (uint64_t *)words + 2, 1, SHMEM_SIGNAL_ADD,
                                  1);
        shmem_long_get_nbi(words + 3, words, 1, 1);
        shmem_quiet();
        CHECK_EQ(shmem_long_atomic_fetch_inc(words, 1), 2);
        CHECK_EQ(shmem_long_g(words, 1), 3);
        fewest = costly_calls;
    }
    CHECK(me != 0 || fewest == 0);
}
#define LIBC_CASES CASE(usual_operation_takes_no_mutex_and_no_malloc),
#else
#define LIBC_CASES
#endif

static void a_deaf_pe_outside_the_library_still_serves(void)
{
    static _Atomic long counter;
    while (me == 1 && counter < 20)
        usleep(1000);
    for (long i = 0; i < 20 && me == 0; i++) {
        usleep(i % 5 ? 0 : 20000); /* until the target's thread sleeps */
        CHECK_EQ(shmem_long_atomic_fetch_inc((long *)&counter, 1), i);
    }
}

static void private_contexts_share_a_bounded_pool(void)
{
    enum { CONTEXTS = 12 };
    shmem_ctx_t contexts[CONTEXTS];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < CONTEXTS; i++) {
            CHECK(shmem_ctx_create(i % 2 ? SHMEM_CTX_PRIVATE : SHMEM_CTX_SERIALIZED,
                                   &contexts[i]) == 0);
            shmem_ctx_long_p(contexts[i], words + i, round + i, 1 - me);
            CHECK_EQ(workers, round || i >= 8 ? 9 : i + 2);
        }
        for (int i = 0; i < CONTEXTS; i++)
            shmem_ctx_destroy(contexts[i]);
        shmem_barrier_all();
        for (int i = 0; i < CONTEXTS; i++)
            CHECK_EQ(words[i], round + i);
        shmem_barrier_all();
    }
}

/* The target is stopped, so over TCP nothing that takes a round trip could return. */
static void fence_and_signal_do_not_wait(void)
{
    static long process, one = 1;
    process = getpid();
    words[0] = words[1] = 0;
    shmem_barrier_all();
    if (me == 0) {
        pid_t target = (pid_t)shmem_long_g(&process, 1);
        shmem_long_g(words, 1); /* fetches the key */
        CHECK(kill(target, SIGSTOP) == 0);
        for (long i = 1; i <= 50; i++) {
            shmem_long_put_signal_nbi(words + 1, &one, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, 1);
            shmem_long_p(words, 2 * i, 1);
            shmem_fence();
            shmem_long_atomic_inc(words, 1);
            shmem_fence();
        }
        CHECK(kill(target, SIGCONT) == 0);
    }
    shmem_barrier_all();
    CHECK(me == 0 || (words[0] == 101 && words[1] == 1 && signal_word == 50));
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    words = shmem_calloc(16, sizeof *words);
    CHECK(words && shmem_n_pes() == 2);
    RUN_CASES(argc, argv, LIBC_CASES CASE(a_deaf_pe_outside_the_library_still_serves),
              CASE(private_contexts_share_a_bounded_pool), CASE(fence_and_signal_do_not_wait));
    shmem_finalize();
}

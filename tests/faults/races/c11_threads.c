/* The threads of C11. */
#include <threads.h>

#include "cases.h"

static long remote;

static void run_beside(thrd_start_t other, void (*own)(long *))
{
    long buffer = 0;
    thrd_t thread;
    thrd_create(&thread, other, &buffer);
    own(&buffer);
    thrd_join(thread, NULL);
    keep(buffer);
}

/* The lines that race stand in the helpers above each case. */

static mtx_t mutex, another;

static int get_under_the_mutex(void *buffer)
{
    mtx_lock(&mutex);
    shmem_long_get(buffer, &remote, 1, 1); /* RACE */
    mtx_unlock(&mutex);
    return 0;
}

static void read_under_a_mutex(long *buffer)
{
    while (mtx_trylock(repaired ? &mutex : &another) != thrd_success)
        thrd_yield();
    keep(*buffer); /* RACE */
    mtx_unlock(repaired ? &mutex : &another);
}

CASE(two_c11_mutexes, "nothing orders the two threads")
{
    mtx_init(&mutex, mtx_plain);
    mtx_init(&another, mtx_plain);
    run_beside(get_under_the_mutex, read_under_a_mutex);
}

static mtx_t guard;
static cnd_t changed;
static bool started;

static int start_a_get(void *buffer)
{
    shmem_long_get_nbi(buffer, &remote, 1, 1); /* RACE */
    mtx_lock(&guard);
    started = true;
    cnd_signal(&changed);
    mtx_unlock(&guard);
    return 0;
}

static void finish_the_get(long *buffer)
{
    while (!started)
        cnd_wait(&changed, &guard);
    mtx_unlock(&guard);
    if (repaired)
        shmem_quiet();
    keep(*buffer); /* RACE */
    shmem_quiet();
}

CASE(quiet_for_another_c11_thread, "an _nbi call uses its buffer")
{
    mtx_init(&guard, mtx_plain);
    cnd_init(&changed);
    mtx_lock(&guard); /* so that this thread has to wait */
    run_beside(start_a_get, finish_the_get);
}

static once_flag once = ONCE_FLAG_INIT;
static long copy;

static void get_the_copy(void)
{
    shmem_long_get(&copy, &remote, 1, 1); /* RACE */
}

static int get_once(void *unused)
{
    (void)unused;
    call_once(&once, get_the_copy);
    return 0;
}

static void read_the_copy(long *unused)
{
    (void)unused;
    if (repaired)
        call_once(&once, get_the_copy);
    keep(copy); /* RACE */
}

CASE(read_without_call_once, "nothing orders the two threads")
{
    run_beside(get_once, read_the_copy);
}

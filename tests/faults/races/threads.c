/* POSIX threads. */
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "cases.h"

static long remote;

static void run_beside(void *(*other)(void *), void (*own)(long *))
{
    long buffer = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, other, &buffer);
    own(&buffer);
    pthread_join(thread, NULL);
    keep(buffer);
}

/* The lines that race stand in the helpers above each case. */

static void *get_until_joined(void *buffer)
{
    shmem_long_get(buffer, &remote, 1, 1); /* RACE */
    return NULL;
}

static void read_unless_repaired(long *buffer)
{
    if (!repaired)
        keep(*buffer); /* RACE */
}

CASE(read_before_the_join, "private memory*nothing orders the two threads")
{
    run_beside(get_until_joined, read_unless_repaired);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *put_under_the_mutex(void *buffer)
{
    static long copies[3];
    pthread_mutex_lock(&mutex);
    shmem_long_put(&copies[me], buffer, 1, 1); /* RACE */
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void write_under_a_mutex(long *buffer)
{
    static pthread_mutex_t another = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(repaired ? &mutex : &another);
    *buffer = 1; /* RACE */
    pthread_mutex_unlock(repaired ? &mutex : &another);
}

CASE(two_mutexes, "nothing orders the two threads")
{
    run_beside(put_under_the_mutex, write_under_a_mutex);
}

static pthread_barrier_t barrier;
static long inbox;

static void *put_before_the_barrier(void *unused)
{
    if (me == 0)
        shmem_long_p(&inbox, 1, 1); /* RACE */
    if (repaired)
        pthread_barrier_wait(&barrier);
    return unused;
}

static void read_after_the_barrier(long *unused)
{
    (void)unused;
    if (repaired)
        pthread_barrier_wait(&barrier);
    shmem_barrier_all();
    if (me == 1)
        keep(inbox); /* RACE */
}

CASE(barrier_in_another_thread, "nothing orders the two PEs")
{
    pthread_barrier_init(&barrier, NULL, 2);
    run_beside(put_before_the_barrier, read_after_the_barrier);
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool started;

static void *start_a_get(void *buffer)
{
    shmem_long_get_nbi(buffer, &remote, 1, 1); /* RACE */
    pthread_mutex_lock(&mutex);
    started = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void finish_the_get(long *buffer)
{
    pthread_mutex_lock(&mutex);
    while (!started)
        pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
    if (repaired)
        shmem_quiet();
    keep(*buffer); /* RACE */
    shmem_quiet();
}

CASE(quiet_for_another_thread, "an _nbi call uses its buffer")
{
    run_beside(start_a_get, finish_the_get);
}

static sem_t turn;
static atomic_bool done;

static void *get_in_turn(void *buffer)
{
    sem_wait(&turn);
    shmem_long_get(buffer, &remote, 1, 1); /* RACE */
    done = true;
    return NULL;
}

static void write_around_the_turn(long *buffer)
{
    *buffer = 1;
    sem_post(&turn);
    while (repaired && !done)
        continue;
    *buffer = 2; /* RACE */
}

CASE(semaphore_and_atomic, "nothing orders the two threads")
{
    sem_init(&turn, 0, 0);
    run_beside(get_in_turn, write_around_the_turn);
}

static void *get_before_the_end(void *buffer)
{
    shmem_long_get(buffer, &remote, 1, 1); /* RACE */
    return NULL;
}

CASE(join_with_a_deadline, "nothing orders the two threads")
{
    long buffer = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, get_before_the_end, &buffer);
    if (!repaired)
        keep(buffer); /* RACE */
    pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &(struct timespec){.tv_sec = INT_MAX});
    keep(buffer);
}

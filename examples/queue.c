/* Work queues served by threads. Each PE has a queue of tasks; a thread empties its own PE's, then
 * steals from the others. Each thread has a context, so that it never waits for another's puts.
 *
 *     oshcc -pthread queue.c -o queue && oshrun -n 4 queue [TASKS_A_PE]
 */
#include <pthread.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 3 };

static long tasks, next_task;
static long *results;

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "queue: cannot get %s\n", what);
    shmem_global_exit(1);
    abort();
}

/* The length of a Collatz sequence, which varies from task to task. */
static long solve(int pe, long task)
{
    long length = 1;
    for (uint64_t n = (uint64_t)(pe * tasks + task + 1); n != 1; length++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return length;
}

static void *work(void *unused)
{
    shmem_ctx_t ctx;
    if (shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) != 0)
        fail("a context");
    for (int i = 0; i < shmem_n_pes(); i++) {
        int pe = (shmem_my_pe() + i) % shmem_n_pes();
        /* Adding, where a put would do, lets the check see a task that was done twice. */
        for (long task; (task = shmem_ctx_long_atomic_fetch_inc(ctx, &next_task, pe)) < tasks;)
            shmem_ctx_long_atomic_add(ctx, &results[task], solve(pe, task), pe);
    }
    shmem_ctx_destroy(ctx); /* completes the additions */
    return unused;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    tasks = argc > 1 ? strtol(argv[1], &end, 10) : 100000;
    if (argc > 2 || tasks < 1 || tasks > 1000000000 || (end && *end)) {
        fprintf(stderr, "usage: queue [TASKS_A_PE (1 to 1000000000)]\n");
        return 2;
    }

    int provided;
    if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) || provided < SHMEM_THREAD_MULTIPLE)
        fail("SHMEM_THREAD_MULTIPLE");
    results = shmem_calloc((size_t)tasks, sizeof *results);
    if (!results)
        fail("the memory");

    double start = shmemx_wtime();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            fail("a thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_barrier_all();
    double seconds = shmemx_wtime() - start;

    static long wrong;
    for (long task = 0; task < tasks; task++)
        wrong += results[task] != solve(shmem_my_pe(), task);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (shmem_my_pe() == 0)
        printf("queue: %ld tasks on %d PEs of %d threads: %.4f s, %s\n", tasks * shmem_n_pes(),
               shmem_n_pes(), THREADS, seconds, wrong ? "WRONG" : "verified");

    shmem_free(results);
    shmem_finalize();
    return wrong != 0;
}

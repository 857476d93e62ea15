/* Threads of PE 0, each putting through a private context. A time is for one put of any thread. */
#include "row.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MAX_THREADS = 4 };

struct worker {
    pthread_t thread;
    shmem_ctx_t ctx;
    long *dest;
};

/* Worker 0 is the main thread. Threads and contexts are made and ended outside the timed part. */
static struct worker workers[MAX_THREADS];
static int worker_count;
static struct trial shared;
static pthread_barrier_t gate;

static void give_up(const char *what, const char *why)
{
    fprintf(stderr, "oshbench: cannot make a %s: %s\n", what, why);
    shmem_global_exit(1);
}

static void make_context(struct worker *worker)
{
    if (shmem_ctx_create(SHMEM_CTX_PRIVATE, &worker->ctx) != 0)
        give_up("private context", "shmem_ctx_create failed");
}

static void put_series(struct trial t, shmem_ctx_t ctx, long *dest)
{
    pthread_barrier_wait(&gate);
    for (long i = 0; i < t.reps; i++) {
        long slot = i & (SLOTS - 1);

        shmem_ctx_long_p(ctx, &dest[slot], t.stamp + slot, t.last);
    }
    shmem_ctx_quiet(ctx);
    pthread_barrier_wait(&gate);
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    make_context(worker);
    pthread_barrier_wait(&gate);
    put_series(shared, worker->ctx, worker->dest);
    shmem_ctx_destroy(worker->ctx);
    return NULL;
}

/* Two pages apart, or one thread's prefetching would take lines from the next. */
static long *slots_of(struct trial t, int worker)
{
    return &t.dest[(size_t)worker * 2 * SLOTS];
}

static void start_workers(struct trial t, int count)
{
    worker_count = count;
    if (t.me != 0)
        return;
    shared = t;
    pthread_barrier_init(&gate, NULL, (unsigned)count);
    make_context(&workers[0]);
    for (int i = 1; i < count; i++) {
        workers[i].dest = slots_of(t, i);

        int error = pthread_create(&workers[i].thread, NULL, work, &workers[i]);

        if (error)
            give_up("thread", strerror(error));
    }
    pthread_barrier_wait(&gate);
}

static unsigned long run_puts(struct trial t)
{
    put_series(t, workers[0].ctx, slots_of(t, 0));
    return 0;
}

static void end_workers(void)
{
    for (int i = 1; i < worker_count; i++)
        pthread_join(workers[i].thread, NULL);
    shmem_ctx_destroy(workers[0].ctx);
    pthread_barrier_destroy(&gate);
}

static bool check_puts(struct trial t, unsigned long result)
{
    (void)result;
    if (t.me == 0)
        end_workers();
    for (int i = 0; t.me == t.last && i < worker_count; i++)
        for (size_t slot = 0; slot < slots_used(t); slot++)
            if (slots_of(t, i)[slot] != t.stamp + (long)slot)
                return false;
    return true;
}

static const char *unfit_threads(struct trial t)
{
    int level;

    (void)t;
    shmem_query_thread(&level);
    return level == SHMEM_THREAD_MULTIPLE ? NULL : "the library lacks SHMEM_THREAD_MULTIPLE";
}

#define THREAD_COUNTS(X) X(1) X(2) X(4)

#define PREPARE(count)                          \
    static void prepare_##count(struct trial t) \
    {                                           \
        start_workers(t, count);                \
    }
THREAD_COUNTS(PREPARE)

/* clang-format off */
#define ROW(count)                                                                            \
    {"p-" #count, "a series of ctx_long_p from each of " #count " threads, then one quiet",   \
     .copies = 2 * count, .operations = count, .unfit = unfit_threads,                        \
     .prepare = prepare_##count, .run = run_puts, .check = check_puts},
/* clang-format on */
static const struct row rows[] = {THREAD_COUNTS(ROW)};

const struct family family_threads = {
    "threads", ROWS(rows), .threaded = true,
    .only_by_name = "they need SHMEM_THREAD_MULTIPLE, which can slow the other rows"};

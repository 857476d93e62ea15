/* OpenMP as gcc compiles it: calls to libgomp, which offers tools nothing else to hold on to. */
#include <string.h>

#include "instrument/instrument.h"

typedef void body_function(void *);

/* ---- Parallel regions ---- */

struct region {
    void *reductions; /* libgomp expects the first word of `data` here */
    body_function *body;
    void *data;
    char start, end, barrier, ordered, tasks; /* objects to release and acquire */
};

static struct region outermost;
static BASE_THREAD_LOCAL struct region *current = &outermost;

static void run_in(struct region *region, body_function *body, void *data)
{
    struct region *outer = current;
    current = region;
    body(data);
    current = outer;
}

static void run_region(void *argument)
{
    struct region *region = argument;
    instrument_enter_program();
    instrument_acquire(&region->start);
    run_in(region, region->body, region->data);
    instrument_release(&region->end);
}

static void end_region(struct region *region)
{
    instrument_acquire(&region->end);
    instrument_acquire(&region->tasks);
}

#define LIST(...) __VA_ARGS__
#define PARALLEL(name, parameters, ...)                                                     \
    INSTRUMENT(void, GOMP_parallel##name, body_function *body, void *data, LIST parameters) \
    {                                                                                       \
        struct region region = {.body = body, .data = data};                                \
        instrument_release(&region.start);                                                  \
        INSTRUMENT_NEXT(GOMP_parallel##name)(run_region, &region, __VA_ARGS__);             \
        end_region(&region);                                                                \
    }
#define LOOP(schedule)                                                                      \
    PARALLEL(_loop_##schedule,                                                              \
             (unsigned threads, long from, long to, long step, long chunk, unsigned flags), \
             threads, from, to, step, chunk, flags)
#define RUNTIME_LOOP(schedule)                                                                    \
    PARALLEL(_loop_##schedule, (unsigned threads, long from, long to, long step, unsigned flags), \
             threads, from, to, step, flags)

PARALLEL(, (unsigned threads, unsigned flags), threads, flags)
PARALLEL(_sections, (unsigned threads, unsigned count, unsigned flags), threads, count, flags)
LOOP(static)
LOOP(dynamic)
LOOP(guided)
LOOP(nonmonotonic_dynamic)
LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)

INSTRUMENT(unsigned, GOMP_parallel_reductions, body_function *body, void *data, unsigned threads,
           unsigned flags)
{
    struct region region = {.reductions = *(void **)data, .body = body, .data = data};
    instrument_release(&region.start);
    threads = INSTRUMENT_NEXT(GOMP_parallel_reductions)(run_region, &region, threads, flags);
    end_region(&region);
    return threads;
}

INSTRUMENT(unsigned, GOMP_sections_next, void)
{
    static BASE_THREAD_LOCAL bool ran_one;
    if (ran_one)
        instrument_finish_task();
    unsigned section = INSTRUMENT_NEXT(GOMP_sections_next)();
    ran_one = section != 0;
    return section;
}

INSTRUMENT(unsigned, GOMP_sections_start, unsigned count)
{
    unsigned section = INSTRUMENT_NEXT(GOMP_sections_start)(count);
    if (section)
        instrument_finish_task();
    return section;
}

/* ---- Barriers ---- */

static void leave_barrier(void)
{
    instrument_acquire(&current->barrier);
    instrument_acquire(&current->tasks);
}

/* The second barrier keeps a fast thread's next release from a slow thread's acquire. */
#define BARRIER(name)                          \
    INSTRUMENT(void, name, void)               \
    {                                          \
        instrument_release(&current->barrier); \
        INSTRUMENT_NEXT(name)();               \
        leave_barrier();                       \
        INSTRUMENT_NEXT(GOMP_barrier)();       \
    }
BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

#define BARRIER_WITH_RESULT(Result, name)        \
    INSTRUMENT(Result, name, void)               \
    {                                            \
        instrument_release(&current->barrier);   \
        Result result = INSTRUMENT_NEXT(name)(); \
        leave_barrier();                         \
        return result;                           \
    }
BARRIER_WITH_RESULT(bool, GOMP_barrier_cancel)
BARRIER_WITH_RESULT(bool, GOMP_loop_end_cancel)
BARRIER_WITH_RESULT(bool, GOMP_sections_end_cancel)
BARRIER_WITH_RESULT(void *, GOMP_single_copy_start)

INSTRUMENT(void, GOMP_single_copy_end, void *data)
{
    instrument_release(&current->barrier);
    INSTRUMENT_NEXT(GOMP_single_copy_end)(data);
}

/* ---- Mutual exclusion ---- */

#define EXCLUSION(name, object, parameter, argument)    \
    INSTRUMENT(void, GOMP_##name##_start, parameter)    \
    {                                                   \
        INSTRUMENT_NEXT(GOMP_##name##_start)(argument); \
        instrument_acquire(object);                     \
    }                                                   \
    INSTRUMENT(void, GOMP_##name##_end, parameter)      \
    {                                                   \
        instrument_release(object);                     \
        INSTRUMENT_NEXT(GOMP_##name##_end)(argument);   \
    }
static char critical_lock, atomic_lock;
EXCLUSION(critical, &critical_lock, void, )
EXCLUSION(critical_name, lock, void **lock, lock)
EXCLUSION(atomic, &atomic_lock, void, )
EXCLUSION(ordered, &current->ordered, void, )

/* ---- Tasks ---- */

/* Whoever waits for some tasks of a region acquires all that have ended. */

enum { TASKLOOP_NOGROUP = 1 << 11, TASK_DEPENDS = 1 << 3, TASK_DETACHES = 1 << 13 };

/* libgomp copies a task's data, so this stands before each copy. */
struct task {
    /* Where libgomp expects the start of the data: a loop's bounds and reductions, or the handle
     * of a detached task. */
    uint64_t words[3];
    struct region *region;
    body_function *body;
    void (*copy)(void *, void *);
    void *data;
    long bytes, alignment, offset;
    bool is_loop, depends, detaches;
};

static struct task describe_task(body_function *body, void *data, void (*copy)(void *, void *),
                                 long bytes, long alignment)
{
    struct task task = {
        .region = current, .body = body, .copy = copy, .data = data, .bytes = bytes};
    task.alignment = BASE_MAX(alignment, (long)_Alignof(struct task));
    task.offset = (long)base_round_up(sizeof task, (size_t)task.alignment);
    if (bytes)
        memcpy(task.words, data, BASE_MIN((size_t)bytes, sizeof task.words));
    return task;
}

static void copy_task(void *copy, void *original)
{
    struct task *task = memcpy(copy, original, sizeof *task);
    if (task->detaches && task->bytes)
        memcpy(task->data, task->words, sizeof(void *));
    if (task->copy)
        task->copy((char *)task + task->offset, task->data);
    else if (task->bytes)
        memcpy((char *)task + task->offset, task->data, (size_t)task->bytes);
    instrument_release(task);
}

static void run_task(void *argument)
{
    struct task *task = argument;
    char *data = (char *)task + task->offset;
    if (task->is_loop)
        memcpy(data, task->words, 2 * sizeof *task->words);
    instrument_acquire(task);
    if (task->depends)
        instrument_acquire(&task->region->tasks);
    run_in(task->region, task->body, data);
    instrument_release(&task->region->tasks);
    instrument_finish_task();
}

INSTRUMENT(void, GOMP_task, body_function *body, void *data, void (*copy)(void *, void *),
           long bytes, long alignment, bool deferred, unsigned flags, void **depend, int priority,
           void *detach)
{
    struct task task = describe_task(body, data, copy, bytes, alignment);
    task.depends = flags & TASK_DEPENDS;
    task.detaches = flags & TASK_DETACHES;
    __typeof__(&GOMP_task) next = INSTRUMENT_NEXT(GOMP_task);
    next(run_task, &task, copy_task, task.offset + bytes, task.alignment, deferred, flags, depend,
         priority, detach);
    instrument_offer_task();
}

#define TASKLOOP(name, T)                                                                     \
    INSTRUMENT(void, name, body_function *body, void *data, void (*copy)(void *, void *),     \
               long bytes, long alignment, unsigned flags, unsigned long count, int priority, \
               T from, T to, T step)                                                          \
    {                                                                                         \
        struct task task = describe_task(body, data, copy, bytes, alignment);                 \
        task.is_loop = true;                                                                  \
        __typeof__(&name) next = INSTRUMENT_NEXT(name);                                       \
        next(run_task, &task, copy_task, task.offset + bytes, task.alignment, flags, count,   \
             priority, from, to, step);                                                       \
        if (!(flags & TASKLOOP_NOGROUP))                                                      \
            instrument_acquire(&current->tasks);                                              \
    }
TASKLOOP(GOMP_taskloop, long)
TASKLOOP(GOMP_taskloop_ull, unsigned long long)

#define TASK_WAIT(name, parameter, argument) \
    INSTRUMENT(void, name, parameter)        \
    {                                        \
        INSTRUMENT_NEXT(name)(argument);     \
        instrument_acquire(&current->tasks); \
    }
TASK_WAIT(GOMP_taskwait, void, )
TASK_WAIT(GOMP_taskgroup_end, void, )
TASK_WAIT(GOMP_taskwait_depend, void **depend, depend)

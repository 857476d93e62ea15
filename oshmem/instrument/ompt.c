/* OpenMP as clang compiles it. libomp tells of regions, barriers and tasks through the standard's
 * interface for tools, whose numbers stand here because gcc has no omp-tools.h. */
#include "instrument/instrument.h"

enum callback {
    PARALLEL_BEGIN = 3,
    PARALLEL_END = 4,
    TASK_CREATE = 5,
    TASK_SCHEDULE = 6,
    IMPLICIT_TASK = 7,
    SYNC_REGION = 23,
};
enum { SCOPE_BEGIN = 1, SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, TASK_COMPLETE = 1 };

/* libomp keeps one word for us with each region and task. A region is named by the address of the
 * word of the task that began it, and its objects are the bytes from there. A task's word holds
 * its region's name, with flags in the low bits. */
typedef uintptr_t word;
enum object { START, EVEN_BARRIER, ODD_BARRIER, TASKS, ORDERED, OWN_START };
enum flag { ODD = 1, DEPENDS = 2, FLAGS = 7 };

static BASE_THREAD_LOCAL word current_region;

static const void *object_of(word task, enum object object)
{
    return (const void *)((task & ~(word)FLAGS) + object);
}

static void parallel_begin(word *parent, const void *frame, word *region)
{
    (void)frame;
    *region = (word)parent;
    instrument_release(object_of(*region, START));
}

static void parallel_end(const word *region, const word *parent)
{
    for (enum object object = EVEN_BARRIER; object <= TASKS; object++)
        instrument_acquire(object_of(*region, object));
    current_region = *parent;
}

static void implicit_task(int scope, const word *region, word *task)
{
    if (scope != SCOPE_BEGIN || !region)
        return;
    current_region = *task = *region;
    instrument_enter_program();
    instrument_acquire(object_of(*region, START));
}

/* Barriers alternate between two objects, which keeps a fast thread's next release from a slow
 * thread's acquire. A worker's last barrier ends with no region, when the next one begins. */
static void sync_region(int kind, int scope, const word *region, word *task)
{
    bool is_barrier = kind != SYNC_TASKWAIT && kind != SYNC_TASKGROUP;
    const void *barrier = object_of(*task, *task & ODD ? ODD_BARRIER : EVEN_BARRIER);
    if (scope == SCOPE_BEGIN) {
        if (is_barrier)
            instrument_release(barrier);
    } else if (region) {
        instrument_acquire(object_of(*task, TASKS));
        if (is_barrier) {
            instrument_acquire(barrier);
            *task ^= ODD;
        }
    }
}

static void task_create(const word *parent, const void *frame, word *task, int flags, int depends)
{
    (void)frame, (void)flags;
    *task = (parent ? *parent & ~(word)FLAGS : 0) | (depends ? DEPENDS : 0);
    instrument_release(object_of((word)task, OWN_START));
}

/* Whoever waits for some tasks of a region acquires all that have ended. */
static void task_schedule(const word *before, int status, const word *next)
{
    if (status == TASK_COMPLETE) {
        instrument_release(object_of(*before, TASKS));
        instrument_finish_task();
    } else {
        instrument_release(object_of((word)before, OWN_START)); /* it may go on elsewhere */
    }
    if (!next)
        return;
    instrument_acquire(object_of((word)next, OWN_START));
    if (*next & DEPENDS)
        instrument_acquire(object_of(*next, TASKS));
}

typedef void any_function(void);

/* Each callback declares only the leading arguments that it uses. */
static int initialize(any_function *(*look_up)(const char *name))
{
    int (*set)(enum callback, any_function *) =
        (int (*)(enum callback, any_function *))look_up("ompt_set_callback");
    set(PARALLEL_BEGIN, (any_function *)parallel_begin);
    set(PARALLEL_END, (any_function *)parallel_end);
    set(IMPLICIT_TASK, (any_function *)implicit_task);
    set(SYNC_REGION, (any_function *)sync_region);
    set(TASK_CREATE, (any_function *)task_create);
    set(TASK_SCHEDULE, (any_function *)task_schedule);
    return 1;
}

static void finalize(void)
{
}

INSTRUMENT(void *, ompt_start_tool, unsigned version, const char *runtime)
{
    static struct {
        any_function *initialize, *finalize;
        word data;
    } tool = {(any_function *)initialize, finalize, 0};
    (void)version, (void)runtime;
    return &tool;
}

/* The interface tells of a lock's release only afterwards, which is too late. So these are the
 * compiler's own calls. */

#define LIST(...) __VA_ARGS__
#define TAKES(name, object, parameters, ...)                \
    INSTRUMENT(void, name, void *location, LIST parameters) \
    {                                                       \
        INSTRUMENT_NEXT(name)(location, __VA_ARGS__);       \
        instrument_acquire(object);                         \
    }
#define GIVES(name, object, parameters, ...)                \
    INSTRUMENT(void, name, void *location, LIST parameters) \
    {                                                       \
        instrument_release(object);                         \
        INSTRUMENT_NEXT(name)(location, __VA_ARGS__);       \
    }
TAKES(__kmpc_critical, lock, (int thread, void *lock), thread, lock)
TAKES(__kmpc_critical_with_hint, lock, (int thread, void *lock, unsigned hint), thread, lock, hint)
GIVES(__kmpc_end_critical, lock, (int thread, void *lock), thread, lock)
TAKES(__kmpc_ordered, object_of(current_region, ORDERED), (int thread), thread)
GIVES(__kmpc_end_ordered, object_of(current_region, ORDERED), (int thread), thread)

/* libomp reuses the memory of tasks without free. */
INSTRUMENT(void *, __kmpc_omp_task_alloc, void *location, int thread, int flags, size_t bytes,
           size_t shared_bytes, void *body)
{
    void *task =
        INSTRUMENT_NEXT(__kmpc_omp_task_alloc)(location, thread, flags, bytes, shared_bytes, body);
    instrument_forget(task, bytes);
    return task;
}

INSTRUMENT(int, __kmpc_omp_task, void *location, int thread, void *task)
{
    int result = INSTRUMENT_NEXT(__kmpc_omp_task)(location, thread, task);
    instrument_offer_task();
    return result;
}

/* The start and end of threads, and initialisation that one thread does for all. */
#include <errno.h>
#include <stdlib.h>
#include <threads.h>

#include "instrument/instrument.h"

struct start {
    void *(*body)(void *);
    thrd_start_t c11_body;
    void *argument;
};

BASE_THREAD_LOCAL bool instrument_in_program;
static BASE_THREAD_LOCAL struct start *own_start;

static bool saw_thread_start(void)
{
    return own_start && instrument_in_program;
}

struct races_link RACES_LINK = {.saw_thread_start = saw_thread_start,
                                .in_malloc = instrument_in_malloc};

void instrument_enter_program(void)
{
    if (instrument_in_program)
        return;
    static atomic_flag entered = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&entered))
        RACES_LINK.has_threads = true;
    instrument_in_program = true;
    if (!own_start)
        return;
    instrument_acquire(own_start);

    /* The stack may have been another thread's. */
    pthread_attr_t attributes;
    void *stack;
    size_t bytes;
    if (instrument_hooks() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &bytes);
        pthread_attr_destroy(&attributes);
        instrument_forget(stack, bytes);
    }
}

/* As a key's destructor it follows C++'s thread_local destructors, however the thread ends. */
static void end_thread(void *start)
{
    instrument_release((void *)pthread_self());
    instrument_in_program = false;
    own_start = NULL;
    free(start);
}

static pthread_key_t end_key;

static void make_end_key(void)
{
    pthread_key_create(&end_key, end_thread);
}

/* NULL if there is no memory. */
static struct start *spawn(struct start wanted)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    INSTRUMENT_NEXT(pthread_once)(&once, make_end_key);
    struct start *start = malloc(sizeof *start);
    if (!start)
        return NULL;
    *start = wanted;
    const struct races_hooks *hooks = instrument_hooks();
    if (hooks && instrument_in_program)
        hooks->spawn(start);
    return start;
}

static void *run_thread(void *start)
{
    pthread_setspecific(end_key, own_start = start);
    return own_start->body(own_start->argument);
}

static int run_c11_thread(void *start)
{
    pthread_setspecific(end_key, own_start = start);
    return own_start->c11_body(own_start->argument);
}

INSTRUMENT_PUBLIC int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*body)(void *), void *argument)
{
    struct start *start = spawn((struct start){.body = body, .argument = argument});
    int error =
        start ? INSTRUMENT_NEXT(pthread_create)(thread, attributes, run_thread, start) : EAGAIN;
    if (error)
        free(start);
    return error;
}

/* libc's C11 routines reach its POSIX ones by inner names, and so pass ours. */
INSTRUMENT_PUBLIC int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    struct start *start = spawn((struct start){.c11_body = body, .argument = argument});
    int error = start ? INSTRUMENT_NEXT(thrd_create)(thread, run_c11_thread, start) : thrd_nomem;
    if (error)
        free(start);
    return error;
}

static int joined(pthread_t thread, int error)
{
    if (!error)
        instrument_acquire((void *)thread);
    return error;
}

INSTRUMENT_PUBLIC int pthread_join(pthread_t thread, void **result)
{
    return joined(thread, INSTRUMENT_NEXT(pthread_join)(thread, result));
}

INSTRUMENT_PUBLIC int pthread_tryjoin_np(pthread_t thread, void **result)
{
    return joined(thread, INSTRUMENT_NEXT(pthread_tryjoin_np)(thread, result));
}

INSTRUMENT_PUBLIC int pthread_timedjoin_np(pthread_t thread, void **result,
                                           const struct timespec *deadline)
{
    return joined(thread, INSTRUMENT_NEXT(pthread_timedjoin_np)(thread, result, deadline));
}

INSTRUMENT_PUBLIC int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                           const struct timespec *deadline)
{
    return joined(thread, INSTRUMENT_NEXT(pthread_clockjoin_np)(thread, result, clock, deadline));
}

INSTRUMENT_PUBLIC int thrd_join(thrd_t thread, int *result)
{
    return joined(thread, INSTRUMENT_NEXT(thrd_join)(thread, result));
}

static BASE_THREAD_LOCAL struct once {
    const void *control;
    void (*body)(void);
} pending_once;

static void run_once(void)
{
    struct once once = pending_once;
    once.body();
    instrument_release(once.control);
}

INSTRUMENT_PUBLIC int pthread_once(pthread_once_t *control, void (*body)(void))
{
    pending_once = (struct once){control, body};
    int error = INSTRUMENT_NEXT(pthread_once)(control, run_once);
    instrument_acquire(control);
    return error;
}

INSTRUMENT_PUBLIC void call_once(once_flag *control, void (*body)(void))
{
    pending_once = (struct once){control, body};
    INSTRUMENT_NEXT(call_once)(control, run_once);
    instrument_acquire(control);
}

/* C++'s local statics. The compiler's own code polls the guard's first byte. */
INSTRUMENT(int, __cxa_guard_acquire, char *guard)
{
    int first = INSTRUMENT_NEXT(__cxa_guard_acquire)(guard);
    INSTRUMENT_ACCESS(poll, guard, 1, NULL);
    return first;
}

INSTRUMENT(void, __cxa_guard_release, char *guard)
{
    INSTRUMENT_ACCESS(set_flag, guard, 1, NULL);
    INSTRUMENT_NEXT(__cxa_guard_release)(guard);
}

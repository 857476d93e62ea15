#include "instrument/instrument.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static const struct races_hooks *hooks_of_thread(void)
{
    return instrument_in_program ? instrument_hooks() : NULL;
}

void instrument_release(const volatile void *object)
{
    const struct races_hooks *hooks = hooks_of_thread();
    if (hooks)
        hooks->release(object);
}

void instrument_acquire(const volatile void *object)
{
    const struct races_hooks *hooks = hooks_of_thread();
    if (hooks)
        hooks->acquire(object);
}

void instrument_forget(const void *address, size_t bytes)
{
    const struct races_hooks *hooks = hooks_of_thread();
    if (hooks)
        hooks->forget(address, bytes, NULL, NULL);
}

void *instrument_next(_Atomic(void *) *cache, const char *name)
{
    /* Relaxed: every thread finds the same address, and the code there was loaded long before. */
    void *next = atomic_load_explicit(cache, memory_order_relaxed);
    if (next)
        return next;
    /* Before glibc 2.36, dlsym gives x86-64 the condition variables of 2002. */
    if (strncmp(name, "pthread_cond_", strlen("pthread_cond_")) == 0)
        next = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (!next)
        next = dlsym(RTLD_NEXT, name);
    atomic_store_explicit(cache, next, memory_order_relaxed);
    return next;
}

static void pause_at_first(atomic_uint *times, uint64_t ns)
{
    enum { TIMES = 8 };
    if (!instrument_hooks() || *times >= TIMES)
        return;
    ++*times;
    int error = errno;
    struct timespec pause = base_timespec(ns);
    nanosleep(&pause, NULL);
    errno = error;
}

void instrument_offer_task(void)
{
    static atomic_uint times;
    pause_at_first(&times, 5 * BASE_MS);
}

void instrument_finish_task(void)
{
    static atomic_uint times;
    pause_at_first(&times, 20 * BASE_MS);
}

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

void *instrument_next(struct instrument_next *next)
{
    /* Relaxed: every thread finds the same address, and the code there was loaded long before. */
    void *address = atomic_load_explicit(&next->address, memory_order_relaxed);
    if (address)
        return address;
    /* Before glibc 2.36, dlsym gives x86-64 the condition variables of 2002. */
    if (strncmp(next->name, "pthread_cond_", strlen("pthread_cond_")) == 0)
        address = dlvsym(RTLD_NEXT, next->name, "GLIBC_2.3.2");
    if (!address)
        address = dlsym(RTLD_NEXT, next->name);
    atomic_store_explicit(&next->address, address, memory_order_relaxed);
    return address;
}

/* The finder calls these routines under its own lock. A look-up there would wait for the loader's
 * lock, whose holder may call free, which waits for the finder's. */
__attribute__((constructor)) static void find_all_early(void)
{
    extern BASE_HIDDEN struct instrument_next first[] __asm__("__start_isomer_nexts"),
        end[] __asm__("__stop_isomer_nexts");
    for (struct instrument_next *next = first; next < end; next++)
        instrument_next(next);
    dlerror(); /* of an OpenMP runtime that the program lacks */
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

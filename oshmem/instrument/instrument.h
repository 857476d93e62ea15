/* libshmem_check, which `oshcc --check` links into a program. It receives the calls that compilers
 * emit for ThreadSanitizer, stands in front of the routines that synchronise threads, and passes
 * both to the race finder. While that is off, it passes nothing. */
#ifndef INSTRUMENT_H
#define INSTRUMENT_H

#include "base/util.h"
#include "diagnose/races/hooks.h"

#define INSTRUMENT_PUBLIC __attribute__((visibility("default")))

/* Begins the definition of an exported function that no header declares. */
#define INSTRUMENT(Result, name, ...)           \
    INSTRUMENT_PUBLIC Result name(__VA_ARGS__); \
    Result name(__VA_ARGS__)

extern INSTRUMENT_PUBLIC struct races_link RACES_LINK;

/* Whether this thread has run the program's code. The threads of UCX and PMIx never do. */
extern BASE_HIDDEN BASE_THREAD_LOCAL bool instrument_in_program;
void instrument_enter_program(void);

bool instrument_in_malloc(void);

BASE_INLINE const struct races_hooks *instrument_hooks(void)
{
    /* Acquire pairs with the store in races_program_start. */
    return atomic_load_explicit(&RACES_LINK.hooks, memory_order_acquire);
}

/* For use in the function that the program called. */
#define INSTRUMENT_ACCESS(hook, address, bytes, what)                        \
    do {                                                                     \
        const struct races_hooks *hooks_ = instrument_hooks();               \
        if (hooks_)                                                          \
            hooks_->hook(address, bytes, what, __builtin_return_address(0)); \
    } while (0)

void instrument_release(const volatile void *object);
void instrument_acquire(const volatile void *object);
void instrument_forget(const void *address, size_t bytes);

/* The definition that ours hides. The linker gathers these into one array. */
struct instrument_next {
    const char *name;
    _Atomic(void *) address;
};
void *instrument_next(struct instrument_next *next);
#define INSTRUMENT_NEXT(name)                                         \
    __extension__({                                                   \
        static struct instrument_next next_                           \
            __attribute__((section("isomer_nexts"))) = {#name, NULL}; \
        (__typeof__(&name))instrument_next(&next_);                   \
    })

/* One thread often runs all the tasks or sections of a small program, which hides their races. So
 * the first few times that a thread has made or finished one, it lets another take the next. */
void instrument_offer_task(void);
void instrument_finish_task(void);

#endif

/* What the race finder learns from a program built with `oshcc --check`. Such a program is linked
 * with libshmem_check (oshmem/instrument), which defines the one variable below. */
#ifndef DIAGNOSE_RACES_HOOKS_H
#define DIAGNOSE_RACES_HOOKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* `what` is NULL, or the routine that makes the access, for a report. */
typedef void races_access_hook(const volatile void *address, size_t bytes, const char *what,
                               const void *caller);

struct races_hooks {
    /* Each comes before its access. A volatile or atomic one is a `poll` or a `set_flag`. */
    races_access_hook *load, *store, *poll, *set_flag;
    /* The memory is given back, so its next user needs no order with its last. With a `what`, that
     * also counts as a store. */
    races_access_hook *forget;
    /* What a thread did before a release is ordered before what follows a later acquire of the same
     * object. An object is only a number, and is never read. */
    void (*release)(const volatile void *object);
    void (*acquire)(const volatile void *object);
    void (*spawn)(const volatile void *object); /* the release before a thread is created */
};

struct races_link {
    _Atomic(const struct races_hooks *) hooks; /* set by the race finder while it runs */
    atomic_bool has_threads;                   /* more than one has run the program's code */
    atomic_bool sees_malloc;                   /* no other allocator stands in front */
    bool (*saw_thread_start)(void);            /* these two speak of the calling thread */
    bool (*in_malloc)(void);
};

/* A change to these structs needs a new number here. */
#define RACES_LINK isomer_check_1

#endif

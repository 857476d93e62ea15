/* A PE's life: start-up, shut-down and exit. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <stdatomic.h>

#include "base/select.h"

struct runtime_state {
    atomic_int depth; /* initialisations not yet finalized */
    atomic_int thread_level;
    bool ever_started;
    bool threads_anywhere; /* some PE started with SHMEM_THREAD_MULTIPLE */
    bool checking;         /* SHMEM_CHECK */
};
extern BASE_HIDDEN struct runtime_state runtime;

static inline bool runtime_running(void)
{
    /* Acquire pairs with the store that ends runtime_start. */
    return atomic_load_explicit(&runtime.depth, memory_order_acquire) > 0;
}

/* For the library's constructor, while the process still has one thread. Tools need not call it. */
void runtime_load(void);

/* Collective and counted. A failure ends the job with a message. */
void runtime_start(int thread_level);
void runtime_stop(void);

/* An on_exit handler that finalizes for a program that ends well without having done so. */
void runtime_stop_on_exit(int status, void *unused);

_Noreturn void runtime_global_exit(int status);

/* spml, sshmem, scoll and topo; then NULL. */
extern const struct base_framework *const runtime_frameworks[];

/* Visits every setting, the priorities included, once base_settings_load has run. */
typedef void runtime_setting_visitor(const struct base_setting *setting,
                                     const struct base_value *value, void *argument);
void runtime_each_setting(runtime_setting_visitor *visit, void *argument);

/* While running: the name of the component in use, or NULL where there is no single choice. */
const char *runtime_selected(const struct base_framework *framework);

/* While running: NULL, or why the component could not serve this job, whatever the user's list. */
const char *runtime_refusal(const struct base_framework *framework,
                            const struct base_component *component);

#endif

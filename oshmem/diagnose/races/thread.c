#include "diagnose/races/thread.h"

#include <stdlib.h>

#include "diagnose/races/flags.h"

struct races_link *races_link;
atomic_bool races_threaded;
BASE_THREAD_LOCAL struct races_running races_running;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static pthread_key_t thread_end;

static void free_runs(void *runs)
{
    if (races_enter_turn())
        races_leave();
    races_running.runs = NULL;
    free(runs);
}

static void enter_first_time(struct races_running *self)
{
    static bool has_key;
    bool is_new = races_link && races_link->saw_thread_start();
    self->thread = is_new ? races_new_thread() : races_first_thread();
    races_threaded |= is_new;
    if (races_link && (has_key || (has_key = !pthread_key_create(&thread_end, free_runs))))
        pthread_setspecific(thread_end, self->runs = base_calloc(1, sizeof *self->runs));
}

struct races_thread *races_enter(void)
{
    struct races_running *self = &races_running;
    if (self->inside || (races_link && races_link->in_malloc()))
        return NULL;
    self->inside = true;
    pthread_mutex_lock(&lock);
    if (!self->thread)
        enter_first_time(self);
    if (self->runs)
        races_runs_record(self->runs, self->thread);
    if (!races_link) {
        races_assume_polling(self->thread);
    } else if (self->polled) {
        races_observe(self->thread, races_locate(self->polled), self->polled_bytes);
        self->polled = NULL;
    }
    return self->thread;
}

struct races_thread *races_enter_turn(void)
{
    struct races_thread *thread = races_enter();
    if (!thread)
        return NULL;
    /* Relaxed: the lock covers the writers, and a reader may be late. */
    atomic_store_explicit(&thread->turn, thread->turn + 1, memory_order_relaxed);
    if (races_running.runs)
        races_runs_end(races_running.runs);
    return thread;
}

void races_leave(void)
{
    pthread_mutex_unlock(&lock);
    races_running.inside = false;
}

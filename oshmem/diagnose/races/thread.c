#include "diagnose/races/thread.h"

#include "diagnose/races/flags.h"

struct races_link *races_link;
atomic_bool races_threaded;
BASE_THREAD_LOCAL struct races_running races_running;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

struct races_thread *races_enter(void)
{
    struct races_running *self = &races_running;
    if (self->inside)
        return NULL;
    self->inside = true;
    pthread_mutex_lock(&lock);
    if (!self->thread) {
        bool is_new = races_link && races_link->saw_thread_start();
        self->thread = is_new ? races_new_thread() : races_first_thread();
        races_threaded |= is_new;
    }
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
    if (thread) /* relaxed: the lock covers the writers, and a reader may be late */
        atomic_store_explicit(&thread->turn, thread->turn + 1, memory_order_relaxed);
    return thread;
}

void races_leave(void)
{
    pthread_mutex_unlock(&lock);
    races_running.inside = false;
}

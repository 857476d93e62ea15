/* Locks, condition variables, semaphores and barriers of POSIX and C11 threads. */
#include <semaphore.h>
#include <threads.h>

#include "instrument/instrument.h"

#define TAKES(name, parameters, ...)                    \
    INSTRUMENT_PUBLIC int name parameters               \
    {                                                   \
        int error = INSTRUMENT_NEXT(name)(__VA_ARGS__); \
        if (!error)                                     \
            instrument_acquire(lock);                   \
        return error;                                   \
    }

#define GIVES(name, Lock)                   \
    INSTRUMENT_PUBLIC int name(Lock *lock)  \
    {                                       \
        instrument_release(lock);           \
        return INSTRUMENT_NEXT(name)(lock); \
    }

#define UNTIMED(prefix, verb, Lock)          \
    TAKES(prefix##verb, (Lock * lock), lock) \
    TAKES(prefix##try##verb, (Lock * lock), lock)

#define EVERY_FORM(prefix, verb, Lock)                                                           \
    UNTIMED(prefix, verb, Lock)                                                                  \
    TAKES(prefix##timed##verb, (Lock * lock, const struct timespec *end), lock, end)             \
    TAKES(prefix##clock##verb, (Lock * lock, clockid_t clock, const struct timespec *end), lock, \
          clock, end)

EVERY_FORM(pthread_mutex_, lock, pthread_mutex_t)
GIVES(pthread_mutex_unlock, pthread_mutex_t)
EVERY_FORM(pthread_rwlock_, rdlock, pthread_rwlock_t)
EVERY_FORM(pthread_rwlock_, wrlock, pthread_rwlock_t)
GIVES(pthread_rwlock_unlock, pthread_rwlock_t)
UNTIMED(pthread_spin_, lock, pthread_spinlock_t)
GIVES(pthread_spin_unlock, pthread_spinlock_t)
EVERY_FORM(sem_, wait, sem_t)
GIVES(sem_post, sem_t)
UNTIMED(mtx_, lock, mtx_t)
TAKES(mtx_timedlock, (mtx_t * lock, const struct timespec *end), lock, end)
GIVES(mtx_unlock, mtx_t)

#define WAITS(name, parameters, ...)                          \
    INSTRUMENT_PUBLIC int name parameters                     \
    {                                                         \
        instrument_release(lock);                             \
        int error = INSTRUMENT_NEXT(name)(cond, __VA_ARGS__); \
        instrument_acquire(lock);                             \
        return error;                                         \
    }
WAITS(pthread_cond_wait, (pthread_cond_t * cond, pthread_mutex_t *lock), lock)
WAITS(pthread_cond_timedwait,
      (pthread_cond_t * cond, pthread_mutex_t *lock, const struct timespec *end), lock, end)
WAITS(pthread_cond_clockwait,
      (pthread_cond_t * cond, pthread_mutex_t *lock, clockid_t clock, const struct timespec *end),
      lock, clock, end)
WAITS(cnd_wait, (cnd_t * cond, mtx_t *lock), lock)
WAITS(cnd_timedwait, (cnd_t * cond, mtx_t *lock, const struct timespec *end), lock, end)

/* The second round keeps a fast thread's next release from a slow thread's acquire. */
INSTRUMENT_PUBLIC int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    instrument_release(barrier);
    INSTRUMENT_NEXT(pthread_barrier_wait)(barrier);
    instrument_acquire(barrier);
    return INSTRUMENT_NEXT(pthread_barrier_wait)(barrier);
}

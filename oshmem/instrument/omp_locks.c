/* OpenMP's lock routines, which are the same in every runtime. */
#include "instrument/instrument.h"

#define LOCK(kind)                                          \
    INSTRUMENT(void, omp_set_##kind, void *lock)            \
    {                                                       \
        INSTRUMENT_NEXT(omp_set_##kind)(lock);              \
        instrument_acquire(lock);                           \
    }                                                       \
    INSTRUMENT(int, omp_test_##kind, void *lock)            \
    {                                                       \
        int taken = INSTRUMENT_NEXT(omp_test_##kind)(lock); \
        if (taken)                                          \
            instrument_acquire(lock);                       \
        return taken;                                       \
    }                                                       \
    INSTRUMENT(void, omp_unset_##kind, void *lock)          \
    {                                                       \
        instrument_release(lock);                           \
        INSTRUMENT_NEXT(omp_unset_##kind)(lock);            \
    }
LOCK(lock)
LOCK(nest_lock)

/* Counts this PE's calls, while a profile is wanted. Each thread has counters of its own. */
#ifndef PROFILE_RECORD_H
#define PROFILE_RECORD_H

#include "diagnose/profile/part.h"

/* Changes only in start-up and shut-down. The gates are shut while it is set. */
extern BASE_HIDDEN bool profile_recording;

/* The PE's clock runs between these two. Counts add up over a second start. */
void profile_start(int n_pes);
void profile_stop(void);

/* All that was recorded, to free. Calls that other threads make meanwhile may count in part. */
struct profile_part *profile_take_part(void);

/* The rest is for use while recording, and concerns the call of base_routine and base_caller. */

void profile_enter(enum profile_activity activity);
void profile_leave(void);

/* The call's data, and each PE that it goes to or comes from. */
void profile_count_message(size_t bytes);
void profile_count_traffic(int pe, size_t bytes);
void profile_count_round_trip(enum profile_trip trip);

/* ---- Calls on the direct path, for which all of the above would take many times as long ---- */

/* Only some calls of a site are timed, as record.c explains. */
enum { PROFILE_WARM_UPS = 4 };

struct profile_site {
    const void *caller;
    const char *name;
    uint32_t untimed;  /* calls to come in the present gap */
    uint32_t gap;      /* how many untimed calls the next sample stands for, or 0 */
    uint32_t warm_ups; /* timed calls to come before that sample */
    bool had_long_sample;
    uint64_t off_core_ns; /* if so, the thread's count at the end of the last gap */
    struct profile_routine routine;
    struct profile_site *next;
};

/* One thread's. When the thread ends, the next new one carries on with it. */
struct profile_recorder {
    struct profile_site *buckets[1 << 8];
    struct profile_tally traffic[PROFILE_GROUPS], sizes[PROFILE_SIZES];
    uint32_t group_size, random;

    struct profile_site *timed; /* the call that is being timed */
    uint64_t entered_ns, left_ns, last_call_ns, timed_calls;
    uint64_t unclaimed_ns; /* time between timed calls that no estimate has taken yet */
    struct profile_recorder *next;
    bool taken;
};

extern BASE_HIDDEN BASE_THREAD_LOCAL struct profile_recorder *profile_recorder;

BASE_INLINE struct profile_site **profile_bucket(struct profile_recorder *recorder,
                                                 const void *caller)
{
    return &recorder->buckets[(uintptr_t)caller / 4 % BASE_COUNT(recorder->buckets)];
}

BASE_INLINE void profile_tally(struct profile_tally *tally, size_t bytes)
{
    tally->count++;
    tally->bytes += bytes;
}

BASE_INLINE struct profile_tally *profile_size_class(struct profile_recorder *recorder,
                                                     size_t bytes)
{
    return &recorder->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0];
}

/* Counts a whole call on the job's `pe`, or returns false if it must be entered and timed. */
BASE_INLINE bool profile_count_untimed(const char *routine, const void *caller, int pe,
                                       size_t bytes)
{
    struct profile_recorder *recorder = profile_recorder;
    struct profile_site *site = recorder ? *profile_bucket(recorder, caller) : NULL;
    while (site && BASE_UNLIKELY(site->caller != caller || site->name != routine))
        site = site->next;
    if (BASE_UNLIKELY(!site || !site->untimed))
        return false;
    site->untimed--;
    site->routine.calls++;
    site->routine.bytes += bytes;
    profile_tally(profile_size_class(recorder, bytes), bytes);
    uint32_t size = recorder->group_size;
    profile_tally(&recorder->traffic[size == 1 ? (uint32_t)pe : (uint32_t)pe / size], bytes);
    return true;
}

#endif

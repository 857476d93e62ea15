/* Counts this PE's calls, while a profile is wanted. Each thread has counters of its own. */
#ifndef PROFILE_RECORD_H
#define PROFILE_RECORD_H

#include "diagnose/profile/part.h"

/* Changes only in start-up and shut-down. The gates are shut while it is set. */
extern BASE_HIDDEN bool profile_recording;

/* The PE's clock runs between these two. Counts add up over a second start. */
void profile_start(int n_pes);
void profile_stop(void);

/* All that was recorded, to free. For the thread that made the last call. */
struct profile_part *profile_take_part(void);

/* The rest is for use while recording. */

/* Around one call. `routine` must last as long as the process. */
void profile_enter(const char *routine, enum profile_activity activity);
void profile_leave(void);

/* The call's data, and each PE that it goes to or comes from. */
void profile_count_message(size_t bytes);
void profile_count_traffic(int pe, size_t bytes);

#endif

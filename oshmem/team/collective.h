/* The program's collectives: the checks of their arguments, and the hand-over to scoll. */
#ifndef TEAM_COLLECTIVE_H
#define TEAM_COLLECTIVE_H

#include "team/active_set.h"

/* `call` is NULL for SCOLL_SYNC. A mistake in it ends the job. */
void team_collective(struct team *team, enum scoll_operation operation, struct scoll_call *call);

/* How far this PE's buffers reach. A collect's `dest` counts only this PE's part. */
struct team_extent {
    size_t dest_bytes, source_bytes;
};

/* The checks alone. */
struct team_extent team_check_call(const struct team *team, enum scoll_operation operation,
                                   const struct scoll_call *call);

#endif

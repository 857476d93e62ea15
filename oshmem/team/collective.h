/* The program's collectives: their checks, and the hand-over to scoll. */
#ifndef TEAM_COLLECTIVE_H
#define TEAM_COLLECTIVE_H

#include "team/active_set.h"

/* `call` is NULL for SCOLL_SYNC. A mistake in it ends the job. */
void team_collective(struct team *team, enum scoll_operation operation, struct scoll_call *call);
void team_collective_on_set(struct team_active_set set, enum scoll_operation operation,
                            struct scoll_call *call);

#endif

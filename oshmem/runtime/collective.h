/* The program's collectives: their checks, and the hand-over to scoll. */
#ifndef RUNTIME_COLLECTIVE_H
#define RUNTIME_COLLECTIVE_H

#include "runtime/active_set.h"

/* `call` is NULL for SCOLL_SYNC. A mistake in it ends the job. */
void runtime_collective(struct runtime_team *team, enum scoll_operation operation,
                        struct scoll_call *call);
void runtime_collective_on_set(struct runtime_active_set set, enum scoll_operation operation,
                               struct scoll_call *call);

#endif

/* Under SHMEM_CHECK, every collective starts by checking that all members make the same call. */
#ifndef RUNTIME_CHECK_H
#define RUNTIME_CHECK_H

#include "runtime/active_set.h"

/* Collective calls that are not one scoll operation. */
enum runtime_step {
    RUNTIME_STEP_HEAP = SCOLL_OPERATIONS,
    RUNTIME_STEP_SPLIT,
    RUNTIME_STEP_DESTROY
};

void runtime_check_step(struct runtime_team *team, enum runtime_step step);
void runtime_check_collective(struct runtime_team *team, enum scoll_operation operation,
                              const struct scoll_call *call);

/* Also checks pSync's contents. Call it before the set's own team is looked up. */
void runtime_check_active_set(struct runtime_active_set set, enum scoll_operation operation,
                              const struct scoll_call *call);

#endif

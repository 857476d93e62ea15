/* Under SHMEM_CHECK, every collective starts by checking that all members make the same call. */
#ifndef DIAGNOSE_CHECK_H
#define DIAGNOSE_CHECK_H

#include "team/active_set.h"

/* Collective calls that are not one scoll operation. */
enum diagnose_step {
    DIAGNOSE_STEP_HEAP = SCOLL_OPERATIONS,
    DIAGNOSE_STEP_SPLIT,
    DIAGNOSE_STEP_DESTROY
};

void diagnose_check_step(struct team *team, enum diagnose_step step);
void diagnose_check_collective(struct team *team, enum scoll_operation operation,
                               const struct scoll_call *call);

/* Also checks pSync's contents. Call it before the set's own team is looked up. */
void diagnose_check_active_set(struct team_active_set set, enum scoll_operation operation,
                               const struct scoll_call *call);

#endif

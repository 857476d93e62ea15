/* The deprecated collectives' active sets. Each becomes a team at its first use, and stays one. */
#ifndef RUNTIME_ACTIVE_SET_H
#define RUNTIME_ACTIVE_SET_H

#include "runtime/team.h"

struct runtime_active_set {
    int start, log_stride, size;
    const long *sync; /* never written: it only tells apart sets that threads use at once */
};

/* Collective over the set at its first use. A bad set ends the job. `sync` may be NULL only for
 * the library's own use. */
struct runtime_team *runtime_active_set_team(struct runtime_active_set set);

/* Once all PEs have met. */
void runtime_active_sets_stop(void);

#endif

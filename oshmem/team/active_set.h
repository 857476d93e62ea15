/* The deprecated collectives' active sets. Each becomes a team at its first use, and stays one. */
#ifndef TEAM_ACTIVE_SET_H
#define TEAM_ACTIVE_SET_H

#include "team/team.h"

struct team_active_set {
    int start, log_stride, size;
    const long *sync; /* never written: it only tells apart sets that threads use at once */
};

/* Collective over the set at its first use. A bad set ends the job. `sync` may be NULL only for
 * the library's own use. */
struct team *team_active_set_team(struct team_active_set set);

/* Once all PEs have met. */
void team_active_sets_stop(void);

#endif

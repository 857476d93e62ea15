/* The one way in which PEs agree on something. */
#ifndef TEAM_AGREE_H
#define TEAM_AGREE_H

#include "team/team.h"

enum { TEAM_MAX_VALUES = 4 };

/* A member sets `mine`, and learns the extremes of what all have set. */
struct team_value {
    uint64_t mine, least, most;
};

static inline bool team_all_equal(struct team_value value)
{
    return value.least == value.most;
}

/* Collective. `refusal` is NULL for yes. Returns NULL if all said yes, and else the same reason on
 * all: that of the lowest PE that refused. The values are filled in either way.
 *
 * It costs one reduction, and a second if someone refuses. Before collectives work `team` is NULL,
 * which stands for the whole job, and the reductions go through the launcher: see rte_max. */
const char *team_agree(struct team *team, const char *refusal, struct team_value *values,
                       size_t count);

#endif

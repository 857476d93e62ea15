/* What dominates a profile, in words. */
#ifndef PROFILE_VERDICT_H
#define PROFILE_VERDICT_H

#include "diagnose/profile/report.h"

struct profile_verdict {
    char text[1024];
    int straggler; /* a PE, or -1 */
};

/* `sum` adds up the job's parts, and has its routines in descending order of time. `sites`
 * has them by line. */
struct profile_verdict profile_judge(const struct profile_job *job, const struct profile_part *sum,
                                     const struct profile_part *sites);

#endif

/* Agreement through the launcher, for the steps that come before collectives work or that change
 * what they run on. Each round costs one fence. */
#ifndef JOB_VOTE_H
#define JOB_VOTE_H

#include <stddef.h>

/* Called with what each PE that did not refuse has passed. */
typedef void job_tally(int pe, const void *data, void *argument);

/* Collective. `refusal` is NULL for yes. Returns NULL if all said yes, else the same PE's reason on
 * all. `tally` may be NULL. */
const char *job_vote(const char *refusal, const void *data, size_t bytes, job_tally *tally,
                     void *argument);

#endif

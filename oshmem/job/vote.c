#include "job/vote.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "rte/rte.h"

/* A ballot is the data followed by a 0, or a reason followed by a 1. */
static char *ballot_of(const char *refusal, const void *data, size_t *bytes)
{
    if (refusal) {
        data = refusal;
        *bytes = strlen(refusal) + 1;
    }
    char *ballot = base_calloc(*bytes + 1, 1);
    if (data)
        memcpy(ballot, data, *bytes);
    ballot[(*bytes)++] = refusal != NULL;
    return ballot;
}

const char *job_vote(const char *refusal, const void *data, size_t bytes, job_tally *tally,
                     void *argument)
{
    static unsigned rounds;
    char key[32];
    snprintf(key, sizeof key, "vote%u", rounds++);
    char *mine = ballot_of(refusal, data, &bytes);
    rte_publish(key, mine, bytes);
    rte_fence();

    const char *first = NULL;
    int first_pe = -1, refusals = 0;
    for (int pe = 0; pe < rte_job.n_pes; pe++) {
        size_t length = bytes;
        char *ballot = pe == rte_job.pe ? mine : rte_fetch(pe, key, &length);
        if (!ballot[length - 1]) {
            if (tally)
                tally(pe, ballot, argument);
        } else if (!refusals++) {
            first_pe = pe;
            first = base_reason("%s", ballot);
        }
        if (ballot != mine)
            free(ballot);
    }
    free(mine);
    if (!refusals)
        return NULL;
    return refusals == rte_job.n_pes ? first : base_reason("on PE %d, %s", first_pe, first);
}

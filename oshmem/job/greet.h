/* The first round of start-up: the PEs check that they belong together, and learn of each other. */
#ifndef JOB_GREET_H
#define JOB_GREET_H

#include "base/util.h"
#include "host/memfile.h"

struct job_greeting {
    /* What this PE brings; afterwards, what holds for the job. */
    bool threads;          /* on any PE */
    size_t heap_alignment; /* on every PE */

    bool crowded;                 /* this PE's cores have more PEs than there are cores */
    struct host_memfile *globals; /* of each PE of this host; the caller frees the array */
};

/* Collective. Different programs or conflicting settings end the job. */
void job_greet(struct job_greeting *greeting);

#endif

/* The first round of start-up: the PEs check that they belong together, and learn of each other. */
#ifndef RUNTIME_GREET_H
#define RUNTIME_GREET_H

#include "base/memfile.h"
#include "base/util.h"

struct runtime_greeting {
    /* What this PE brings; afterwards, what holds for the job. */
    bool threads;          /* on any PE */
    size_t heap_alignment; /* on every PE */

    bool crowded;                 /* this PE's cores have more PEs than there are cores */
    struct base_memfile *globals; /* of each PE of this host; the caller frees the array */
};

/* Collective. Different programs or conflicting settings end the job. */
void runtime_greet(struct runtime_greeting *greeting);

#endif

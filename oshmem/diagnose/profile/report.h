/* A whole job's profile, as a page or as JSON. docs/profiling.md describes both. */
#ifndef PROFILE_REPORT_H
#define PROFILE_REPORT_H

#include <stdio.h>

#include "diagnose/profile/part.h"

struct profile_job {
    const char *command; /* the program and its arguments, each ending in a NUL */
    size_t command_bytes;
    int n_pes;
    struct profile_part **parts; /* for each PE */
    const int *host_of;          /* for each PE, from 0 in order of first appearance */
};

void profile_write_json(FILE *out, const struct profile_job *job);
void profile_write_page(FILE *out, const struct profile_job *job);

#endif

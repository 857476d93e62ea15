/* SHMEM_CHECK: the checks that cost too much to make on every call. A mistake ends the job. */
#ifndef DIAGNOSE_CHECK_H
#define DIAGNOSE_CHECK_H

#include "diagnose/event.h"

/* Before the call acts. It fills in a collective's `extent`. */
void diagnose_check(struct diagnose_event *event);

/* Its collective part: all members must be making the same call. */
void diagnose_compare_members(const struct diagnose_event *event);

#endif

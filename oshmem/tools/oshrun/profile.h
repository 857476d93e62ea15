/* Keeps a job's profile as a draft until the job is known to have succeeded. */
#ifndef OSHRUN_PROFILE_H
#define OSHRUN_PROFILE_H

#include <stdbool.h>

/* Checks the file, and tells the PEs of it through the environment. Returns NULL or a reason. */
const char *oshrun_profile_prepare(const char *name, bool dry_run);

/* Puts the draft in the file's place, or removes it. It does nothing if there is none. */
void oshrun_profile_settle(bool job_succeeded);

#endif

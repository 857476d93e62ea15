/* Watches the PEs of this host, decides when the job is over, and says why. */
#ifndef OSHRUN_JOB_H
#define OSHRUN_JOB_H

#include <sys/types.h>

#include "diagnose/status.h"

/* `pids` has an entry for each slot of the page. Returns the job's status once no process is left
 * and all output is written. */
int oshrun_supervise(const char *program, struct diagnose_status *page, pid_t *pids);

#endif

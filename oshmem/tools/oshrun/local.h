/* A job on this host alone, which oshrun runs itself. */
#ifndef OSHRUN_LOCAL_H
#define OSHRUN_LOCAL_H

#include "tools/oshrun/options.h"

/* Starts the PEs and returns the job's status. It fills in options->pes if that is 0. */
int oshrun_run_here(struct oshrun_options *options);

#endif

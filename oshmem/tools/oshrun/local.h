/* A job on this host alone, which oshrun runs itself. */
#ifndef OSHRUN_LOCAL_H
#define OSHRUN_LOCAL_H

#include <hwloc.h>

#include "tools/oshrun/options.h"

/* Starts the PEs and returns the job's status. */
int oshrun_run_here(const struct oshrun_options *options, hwloc_topology_t topology);

#endif

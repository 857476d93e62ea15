/* The environment that the PEs inherit from oshrun. */
#ifndef OSHRUN_ENVIRONMENT_H
#define OSHRUN_ENVIRONMENT_H

#include "tools/oshrun/options.h"

/* Applies the options to this process's environment and folder, then loads and checks the
 * settings. Returns NULL or a reason. */
const char *oshrun_environment_prepare(const struct oshrun_options *options);

/* Adds the names of the variables that must reach the PEs of other hosts. */
void oshrun_environment_exports(const struct oshrun_options *options, struct command *names);

/* Under a launcher that it does not know, Open MPI 4 would make each process its own world. */
void oshrun_environment_keep_mpi_whole(void);

#endif

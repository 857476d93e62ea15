/* The PMIx server of a job on one host. */
#ifndef OSHRUN_SERVER_H
#define OSHRUN_SERVER_H

#include <hwloc.h>

#include "tools/command.h"

enum oshrun_client { OSHRUN_CLIENT_ABSENT, OSHRUN_CLIENT_CONNECTED, OSHRUN_CLIENT_FINALIZED };

/* These return NULL or a reason. */
const char *oshrun_server_start(int pes, hwloc_topology_t topology);

/* Expects the PE, and makes the environment with which it will find the server. */
const char *oshrun_server_admit(int pe, struct command *environment);

enum oshrun_client oshrun_server_client(int pe);

/* Whether a PE has called PMIx_Abort, and the first that did. The call wakes the supervisor. */
bool oshrun_server_aborted(int *pe, int *status);

#endif

/* Isomer's extensions to OpenSHMEM. */
#ifndef ISOMER_SHMEMX_H
#define ISOMER_SHMEMX_H

#include "shmem.h"

#define SHMEMX_ISOMER 1

/* The PEs of this host, whether or not they can load and store each other's memory. */
#define SHMEMX_TEAM_NODE ISOMER_CAST(shmem_team_t, 3L)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Seconds since some moment in the past, on a clock that never steps back. */
double shmemx_wtime(void);

/* The component in use for "spml", for "sshmem" (the default heap's) or for "scoll" (the world
 * team's barrier). NULL for any other word. */
const char *shmemx_component_name(const char *framework);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

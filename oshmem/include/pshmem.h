/* The profiling interface: every routine of shmem.h again, with a p before its name. A tool defines
 * shmem_long_put itself and calls pshmem_long_put. */
#ifndef ISOMER_PSHMEM_H
#define ISOMER_PSHMEM_H

#include "shmem.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define ISOMER_NAME(name) p##name
#include "isomer/routines.h"
#undef ISOMER_NAME

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

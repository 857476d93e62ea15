/* Which cores each PE of this host gets. */
#ifndef OSHRUN_BINDING_H
#define OSHRUN_BINDING_H

#include <hwloc.h>

#include "tools/oshrun/options.h"

/* The part of this host that oshrun itself may run on. Returns NULL or a reason. */
const char *oshrun_topology_load(hwloc_topology_t *topology);

/* The number of PEs when the user names none. */
int oshrun_default_pes(hwloc_topology_t topology, const struct oshrun_layout *layout);

/* Sets `cpus` for PE `index` of this host's `count`; empty means not bound. Returns NULL or a
 * reason. */
const char *oshrun_binding(hwloc_topology_t topology, const struct oshrun_layout *layout, int index,
                           int count, hwloc_cpuset_t cpus);

/* Writes the line of --report-bindings. */
void oshrun_binding_report(int fd, int pe, hwloc_const_cpuset_t cpus);

#endif

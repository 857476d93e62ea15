/* Sharing a host's cores among its PEs. */
#ifndef HOST_CORES_H
#define HOST_CORES_H

#include <hwloc.h>

/* Sets `cpus` to share `index` of `count` of the cores, or other units, inside `part`. Neighbours
 * get neighbouring units, and a share has at least one. */
void host_share_of(hwloc_topology_t topology, hwloc_const_cpuset_t part, hwloc_obj_type_t unit,
                   int index, int count, hwloc_cpuset_t cpus);

/* Binds this process to its share of the cores it may use, unless PEs outnumber them. */
void host_bind_to_share(int index, int count);

#endif

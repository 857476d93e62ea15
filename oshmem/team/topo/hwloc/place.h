#ifndef TOPO_HWLOC_PLACE_H
#define TOPO_HWLOC_PLACE_H

#include <hwloc.h>

#include "team/topo/topo.h"

/* The NUMA node and last-level cache that hold all of `cpus`. The host is left as -1. */
struct topo_place topo_place_of(hwloc_topology_t machine, hwloc_const_cpuset_t cpus);

#endif

/* The collective steps that make a team with a grid or a graph. */
#ifndef RUNTIME_TOPOLOGY_H
#define RUNTIME_TOPOLOGY_H

#include "runtime/team.h"
#include "topo/topo.h"

/* Both are collective over `parent`. They return false on all PEs if any PE passes NULL, which
 * stands for bad arguments, or if the arguments differ. A PE that is left over gets no *child. */

/* Takes over `shape`. */
bool runtime_topology_create(struct runtime_team *parent, struct topo_shape *shape, bool reorder,
                             struct runtime_team **child);

/* `parent` has a grid, unless `keep` is NULL. */
bool runtime_subgrid_create(struct runtime_team *parent, const int *keep,
                            struct runtime_team **child);

#endif

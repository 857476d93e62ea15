/* The collective steps that make a team with a grid or a graph. */
#ifndef TEAM_TOPOLOGY_H
#define TEAM_TOPOLOGY_H

#include "team/team.h"
#include "team/topo/topo.h"

/* Both are collective over `parent`. They return false on all PEs if any PE passes NULL, which
 * stands for bad arguments, or if the arguments differ. A PE that is left over gets no *child. */

/* Takes over `shape`. */
bool team_topology_create(struct team *parent, struct topo_shape *shape, bool reorder,
                          struct team **child);

/* `parent` has a grid, unless `keep` is NULL. */
bool team_subgrid_create(struct team *parent, const int *keep, struct team **child);

#endif

/* topo/hwloc halves the machine again and again. A bisector halves the shape to match. */
#ifndef TOPO_HWLOC_BISECT_H
#define TOPO_HWLOC_BISECT_H

#include "team/topo/topo.h"

/* Some nodes, in ascending order, that must be divided between two sets of PEs. */
struct topo_part {
    const int *nodes;
    int count;
    const bool *may_cut;     /* may_cut[k]: the first set can have k PEs */
    int first_cut, even_cut; /* the least such k, and the most even */
};

struct topo_bisector {
    void *(*open)(const struct topo_shape *shape);
    /* Sets first[i] for the nodes[i] that go to the first set, and clears it for the rest. */
    void (*bisect)(void *state, const struct topo_part *part, bool *first);
    void (*close)(void *state);
};

extern const struct topo_bisector topo_grid_bisector, topo_graph_bisector;

#endif

/* The measure of a mapping: how many links it stretches across hosts, NUMA nodes and caches. */
#include "team/topo/topo.h"

static void count_link(struct topo_cuts *cuts, const struct topo_place *a,
                       const struct topo_place *b)
{
    for (int level = 0; level < TOPO_LEVELS; level++) {
        if (a->at[level] != b->at[level]) {
            cuts->at[level]++;
            return;
        }
    }
}

struct topo_cuts topo_count_cuts(const struct topo_request *request, const int *pe_of_node)
{
    const struct topo_shape *shape = request->shape;
    const struct topo_place *places = request->places;
    struct topo_cuts cuts = {{0}};
    for (int node = 0; node < shape->nodes; node++) {
        const struct topo_place *here = &places[pe_of_node[node]];
        if (shape->kind == TOPO_GRAPH) {
            for (int e = shape->first_edge[node]; e < shape->first_edge[node + 1]; e++)
                count_link(&cuts, here, &places[pe_of_node[shape->edges[e]]]);
            continue;
        }
        for (int d = 0; d < shape->ndims; d++) {
            int next = topo_grid_step(shape, node, d, 1);
            if (next >= 0)
                count_link(&cuts, here, &places[pe_of_node[next]]);
        }
    }
    return cuts;
}

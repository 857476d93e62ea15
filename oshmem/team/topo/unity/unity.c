/* Keeps the parent's order: node i is PE i. */
#include "team/topo/topo.h"

static void keep_order(const struct topo_request *request, int *pe_of_node)
{
    for (int node = 0; node < request->shape->nodes; node++)
        pe_of_node[node] = node;
}

const struct topo_component topo_unity = {
    .base = {.name = "unity", .default_priority = 0},
    .map_grid = keep_order,
    .map_graph = keep_order,
};

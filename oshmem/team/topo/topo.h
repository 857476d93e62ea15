/* Grids and graphs, and their mapping onto PEs. Nothing here is collective: a mapping depends only
 * on its arguments, so PEs that pass the same ones get the same answer. */
#ifndef TOPO_H
#define TOPO_H

#include "base/select.h"

enum topo_kind { TOPO_GRID, TOPO_GRAPH };

/* One allocation, released with free(). Node i is PE i of the team that has the shape. */
struct topo_shape {
    enum topo_kind kind;
    int nodes;
    /* A grid, row-major. A step along dimension d adds strides[d] to a node's number. */
    int ndims, *dims, *periodic, *strides;
    /* A graph. Node i's neighbours are edges[first_edge[i]] up to edges[first_edge[i + 1]]. */
    int *first_edge, *edges;
    size_t count; /* of `numbers`, which the pointers above point into */
    int numbers[];
};

/* These check a user's arguments, and return NULL or a reason. `room` is the most nodes allowed. */
const char *topo_dims_create(int nodes, int ndims, int *dims);
const char *topo_grid_create(int ndims, const int *dims, const int *periodic, int room,
                             struct topo_shape **grid);
const char *topo_graph_create(int nodes, const int *index, const int *edges, int room,
                              struct topo_shape **graph);

/* Equal for equal shapes. */
uint64_t topo_shape_hash(const struct topo_shape *shape);

static inline int topo_grid_coord(const struct topo_shape *grid, int node, int dim)
{
    return node / grid->strides[dim] % grid->dims[dim];
}

/* Both wrap around periodic dimensions, and give -1 beyond an open edge. */
int topo_grid_node(const struct topo_shape *grid, const int *coords);
int topo_grid_step(const struct topo_shape *grid, int node, int dim, int64_t displacement);

/* The grid through `node` along the dimensions that `keep` marks. */
struct topo_shape *topo_subgrid(const struct topo_shape *grid, const int *keep);
/* The node of `grid` that is node `subnode` of that sub-grid. */
int topo_subgrid_node(const struct topo_shape *grid, const int *keep, int node, int subnode);

enum topo_level { TOPO_HOST, TOPO_NUMA, TOPO_CACHE, TOPO_LEVELS };

/* Where a PE runs. Numbers are only compared, and -1 says that the PE is not bound to one. */
struct topo_place {
    int at[TOPO_LEVELS];
};

/* The first call loads hwloc's view of this host. */
struct topo_place topo_own_place(int host);

struct topo_request {
    const struct topo_shape *shape;
    int n_pes;                       /* at least shape->nodes */
    const struct topo_place *places; /* one for each PE, if the component `needs_places` */
};

/* Gives each node a different PE. */
typedef void topo_mapping(const struct topo_request *request, int *pe_of_node);

struct topo_component {
    struct base_component base;
    bool needs_places;
    topo_mapping *map_grid, *map_graph;
};

extern const struct base_framework topo_framework;

/* The component for a new shape, or NULL with *why when the user's list leaves none. */
const struct topo_component *topo_select(bool reorder, const char **why);

/* The PE of each node, to free. */
int *topo_map(const struct topo_component *component, const struct topo_request *request);

/* Counts the links whose ends first differ at each level. A grid has a link from each node to the
 * next in each dimension, and a graph one for each entry of `edges`. */
struct topo_cuts {
    int64_t at[TOPO_LEVELS];
};
struct topo_cuts topo_count_cuts(const struct topo_request *request, const int *pe_of_node);

#endif

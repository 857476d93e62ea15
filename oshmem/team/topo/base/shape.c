/* Grids and graphs: making them from a user's arguments, and finding one's way in them. */
#include "base/message.h"
#include "team/topo/topo.h"

static struct topo_shape *new_shape(enum topo_kind kind, size_t count)
{
    struct topo_shape *shape = base_calloc(1, sizeof *shape + count * sizeof(int));
    shape->kind = kind;
    shape->count = count;
    return shape;
}

/* From the dimensions that `keep` marks, or from all when it is NULL. */
static struct topo_shape *new_grid(int ndims, const int *dims, const int *periodic, const int *keep)
{
    int kept = 0;
    for (int d = 0; d < ndims; d++)
        kept += !keep || keep[d];
    struct topo_shape *grid = new_shape(TOPO_GRID, 3 * (size_t)kept);
    grid->ndims = kept;
    grid->dims = grid->numbers;
    grid->periodic = grid->dims + kept;
    grid->strides = grid->periodic + kept;
    grid->nodes = 1;
    for (int d = ndims - 1; d >= 0; d--) {
        if (keep && !keep[d])
            continue;
        kept--;
        grid->dims[kept] = dims[d];
        grid->periodic[kept] = periodic[d] != 0;
        grid->strides[kept] = grid->nodes;
        grid->nodes *= dims[d];
    }
    return grid;
}

const char *topo_grid_create(int ndims, const int *dims, const int *periodic, int room,
                             struct topo_shape **grid)
{
    if (ndims < 0)
        return base_reason("ndims is %d; it cannot be negative", ndims);
    if (ndims > 0 && (!dims || !periodic))
        return dims ? "periodic is NULL" : "dims is NULL";
    int64_t nodes = 1;
    for (int d = 0; d < ndims; d++) {
        if (dims[d] < 1)
            return base_reason("dims[%d] is %d; it must be at least 1", d, dims[d]);
        nodes *= dims[d];
        if (nodes > room)
            return base_reason("the grid needs more than the parent's %d PEs", room);
    }
    *grid = new_grid(ndims, dims, periodic, NULL);
    return NULL;
}

const char *topo_graph_create(int nodes, const int *index, const int *edges, int room,
                              struct topo_shape **graph)
{
    if (nodes < 0 || nodes > room)
        return base_reason("nnodes is %d; the parent has %d PEs", nodes, room);
    if (nodes > 0 && !index)
        return "index is NULL";
    int nedges = 0;
    for (int i = 0; i < nodes; i++) {
        if (index[i] < nedges)
            return base_reason("index[%d] is %d; a running total cannot fall below %d", i, index[i],
                               nedges);
        nedges = index[i];
    }
    if (nedges > 0 && !edges)
        return "edges is NULL";
    for (int i = 0; i < nedges; i++)
        if (edges[i] < 0 || edges[i] >= nodes)
            return base_reason("edges[%d] is %d; the nodes are 0 to %d", i, edges[i], nodes - 1);

    struct topo_shape *made = new_shape(TOPO_GRAPH, (size_t)nodes + 1 + (size_t)nedges);
    made->nodes = nodes;
    made->first_edge = made->numbers;
    made->edges = made->first_edge + nodes + 1;
    for (int i = 0; i < nodes; i++)
        made->first_edge[i + 1] = index[i];
    for (int i = 0; i < nedges; i++)
        made->edges[i] = edges[i];
    *graph = made;
    return NULL;
}

uint64_t topo_shape_hash(const struct topo_shape *shape)
{
    uint64_t seed = BASE_HASH_SEED + 2 * (uint64_t)shape->nodes + shape->kind;
    return base_hash(seed, shape->numbers, shape->count * sizeof(int));
}

static int wrap(const struct topo_shape *grid, int dim, int64_t coord)
{
    int size = grid->dims[dim];
    if (coord >= 0 && coord < size)
        return (int)coord;
    return grid->periodic[dim] ? (int)((coord % size + size) % size) : -1;
}

int topo_grid_node(const struct topo_shape *grid, const int *coords)
{
    int node = 0;
    for (int d = 0; d < grid->ndims; d++) {
        int coord = wrap(grid, d, coords[d]);
        if (coord < 0)
            return -1;
        node += coord * grid->strides[d];
    }
    return node;
}

int topo_grid_step(const struct topo_shape *grid, int node, int dim, int64_t displacement)
{
    int from = topo_grid_coord(grid, node, dim), to = wrap(grid, dim, from + displacement);
    return to < 0 ? -1 : node + (to - from) * grid->strides[dim];
}

struct topo_shape *topo_subgrid(const struct topo_shape *grid, const int *keep)
{
    return new_grid(grid->ndims, grid->dims, grid->periodic, keep);
}

int topo_subgrid_node(const struct topo_shape *grid, const int *keep, int node, int subnode)
{
    for (int d = grid->ndims - 1; d >= 0; d--) {
        if (!keep[d])
            continue;
        node += (subnode % grid->dims[d] - topo_grid_coord(grid, node, d)) * grid->strides[d];
        subnode /= grid->dims[d];
    }
    return node;
}

/* Grids and graphs as teams, after MPI's process topologies. */
#include <string.h>

#include "api/api.h"
#include "team/topology.h"

/* A bad argument is the caller's to handle, so its cause is printed only under SHMEM_DEBUG. */
static int result(const char *why)
{
    if (why)
        base_debug("%s", why);
    return why ? -1 : 0;
}

static const char *find_shape(shmem_team_t team, enum topo_kind kind,
                              const struct topo_shape **shape)
{
    if (team == SHMEM_TEAM_INVALID)
        return "the team is SHMEM_TEAM_INVALID";
    *shape = api_team(team)->topology;
    if (!*shape || (*shape)->kind != kind)
        return kind == TOPO_GRID ? "the team has no grid" : "the team has no graph";
    return NULL;
}

static const char *find_node(shmem_team_t team, enum topo_kind kind, int pe,
                             const struct topo_shape **shape)
{
    const char *why = find_shape(team, kind, shape);
    if (!why && (pe < 0 || pe >= (*shape)->nodes))
        return base_reason("PE %d does not exist; this team has PEs 0 to %d", pe,
                           (*shape)->nodes - 1);
    return why;
}

static const char *check_room(const char *name, const int *array, int room, int count)
{
    if (room < count)
        return base_reason("%s has room for %d numbers, and %d are needed", name, room, count);
    return array || count == 0 ? NULL : base_reason("%s is NULL", name);
}

static const char *give(const char *name, int *array, int room, const int *numbers, int count)
{
    const char *why = check_room(name, array, room, count);
    if (!why && count > 0)
        memcpy(array, numbers, (size_t)count * sizeof *array);
    return why;
}

static const char *give_one(const char *name, int *place, int number)
{
    return give(name, place, 1, &number, 1);
}

int shmemx_dims_create(int npes, int ndims, int *dims)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    return result(topo_dims_create(npes, ndims, dims));
}

/* ---- Making teams ---- */

/* Whether there is a parent to take the collective steps with. */
static bool begin_team(shmem_team_t parent, shmem_team_t *team)
{
    if (team)
        *team = SHMEM_TEAM_INVALID;
    return result(parent == SHMEM_TEAM_INVALID ? "the team is SHMEM_TEAM_INVALID" : NULL) == 0;
}

static int end_team(bool made, const struct team *child, shmem_team_t *team)
{
    if (!made || !team)
        return -1;
    *team = api_team_handle(child);
    return 0;
}

/* A PE whose arguments were bad takes part with a NULL `shape`, so that all fail together. */
static int create(struct team *parent, struct topo_shape *shape, int reorder, shmem_team_t *team)
{
    struct team *child = NULL;
    bool made;
    API_WATCH(made = team_topology_create(parent, shape, reorder, &child), DIAGNOSE_SPLIT,
              .team = parent);
    return end_team(made, child, team);
}

static const char no_team[] = "the pointer to the new team is NULL";

int shmemx_team_create_cart(shmem_team_t parent, int ndims, const int *dims, const int *periodic,
                            int reorder, shmem_team_t *team)
{
    API_ENTER(API_CALL, DIAGNOSE_WAITING);
    if (!begin_team(parent, team))
        return -1;
    struct team *from = api_team(parent);
    struct topo_shape *grid = NULL;
    result(team ? topo_grid_create(ndims, dims, periodic, from->members.size, &grid) : no_team);
    return create(from, grid, reorder, team);
}

int shmemx_team_create_graph(shmem_team_t parent, int nnodes, const int *index, const int *edges,
                             int reorder, shmem_team_t *team)
{
    API_ENTER(API_CALL, DIAGNOSE_WAITING);
    if (!begin_team(parent, team))
        return -1;
    struct team *from = api_team(parent);
    struct topo_shape *graph = NULL;
    result(team ? topo_graph_create(nnodes, index, edges, from->members.size, &graph) : no_team);
    return create(from, graph, reorder, team);
}

int shmemx_cart_sub(shmem_team_t team, const int *remain_dims, shmem_team_t *subteam)
{
    API_ENTER(API_CALL, DIAGNOSE_WAITING);
    const struct topo_shape *grid;
    if (!begin_team(team, subteam) || result(find_shape(team, TOPO_GRID, &grid)))
        return -1; /* on every PE of the team, which all have the same shape */
    const int *keep = grid->ndims > 0 ? remain_dims : grid->dims;
    if (result(subteam ? check_room("remain_dims", keep, grid->ndims, grid->ndims) : no_team))
        keep = NULL;
    struct team *child = NULL;
    bool made;
    API_WATCH(made = team_subgrid_create(api_team(team), keep, &child), DIAGNOSE_SPLIT,
              .team = api_team(team));
    return end_team(made, child, subteam);
}

/* ---- Grids ---- */

int shmemx_cart_ndims(shmem_team_t team, int *ndims)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *grid;
    const char *why = find_shape(team, TOPO_GRID, &grid);
    return result(why ? why : give_one("ndims", ndims, grid->ndims));
}

static const char *give_coords(const struct topo_shape *grid, int pe, int room, int *coords)
{
    const char *why = check_room("coords", coords, room, grid->ndims);
    for (int d = 0; !why && d < grid->ndims; d++)
        coords[d] = topo_grid_coord(grid, pe, d);
    return why;
}

int shmemx_cart_get(shmem_team_t team, int maxdims, int *dims, int *periodic, int *coords)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *grid;
    const char *why = find_shape(team, TOPO_GRID, &grid);
    if (!why)
        why = give("dims", dims, maxdims, grid->dims, grid->ndims);
    if (!why)
        why = give("periodic", periodic, maxdims, grid->periodic, grid->ndims);
    return result(why ? why : give_coords(grid, api_team(team)->members.me, maxdims, coords));
}

int shmemx_cart_coords(shmem_team_t team, int pe, int maxdims, int *coords)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *grid;
    const char *why = find_node(team, TOPO_GRID, pe, &grid);
    return result(why ? why : give_coords(grid, pe, maxdims, coords));
}

int shmemx_cart_pe(shmem_team_t team, const int *coords, int *pe)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *grid;
    const char *why = find_shape(team, TOPO_GRID, &grid);
    if (!why)
        why = check_room("coords", coords, grid->ndims, grid->ndims);
    return result(why ? why : give_one("pe", pe, topo_grid_node(grid, coords)));
}

int shmemx_cart_shift(shmem_team_t team, int dim, int displacement, int *from, int *to)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *grid;
    const char *why = find_shape(team, TOPO_GRID, &grid);
    if (why)
        return result(why);
    if (dim < 0 || dim >= grid->ndims)
        return result(base_reason("dim is %d; the grid has %d dimensions", dim, grid->ndims));
    int me = api_team(team)->members.me;
    why = give_one("from", from, topo_grid_step(grid, me, dim, -(int64_t)displacement));
    return result(why ? why : give_one("to", to, topo_grid_step(grid, me, dim, displacement)));
}

/* ---- Graphs ---- */

int shmemx_graph_dims(shmem_team_t team, int *nnodes, int *nedges)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *graph;
    const char *why = find_shape(team, TOPO_GRAPH, &graph);
    if (!why)
        why = give_one("nnodes", nnodes, graph->nodes);
    return result(why ? why : give_one("nedges", nedges, graph->first_edge[graph->nodes]));
}

int shmemx_graph_get(shmem_team_t team, int maxindex, int maxedges, int *index, int *edges)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *graph;
    const char *why = find_shape(team, TOPO_GRAPH, &graph);
    if (!why)
        why = give("index", index, maxindex, graph->first_edge + 1, graph->nodes);
    if (!why)
        why = give("edges", edges, maxedges, graph->edges, graph->first_edge[graph->nodes]);
    return result(why);
}

static int degree(const struct topo_shape *graph, int pe)
{
    return graph->first_edge[pe + 1] - graph->first_edge[pe];
}

int shmemx_graph_neighbors_count(shmem_team_t team, int pe, int *count)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *graph;
    const char *why = find_node(team, TOPO_GRAPH, pe, &graph);
    return result(why ? why : give_one("count", count, degree(graph, pe)));
}

int shmemx_graph_neighbors(shmem_team_t team, int pe, int maxneighbors, int *neighbors)
{
    API_ENTER(API_CALL, DIAGNOSE_COMMUNICATING);
    const struct topo_shape *graph;
    const char *why = find_node(team, TOPO_GRAPH, pe, &graph);
    if (!why)
        why = give("neighbors", neighbors, maxneighbors, graph->edges + graph->first_edge[pe],
                   degree(graph, pe));
    return result(why);
}

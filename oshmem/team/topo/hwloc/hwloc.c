/* Keeps neighbours together, by recursive bisection. The PEs are lined up by host, NUMA node and
 * cache. The line is cut between two hosts, the shape is cut into parts of the same two sizes, and
 * so on down to the caches. Only sizes matter, so hosts may be as uneven as they like. */
#include <stdlib.h>
#include <string.h>

#include "team/topo/hwloc/bisect.h"

struct seat {
    int host_size;
    struct topo_place place;
    int pe;
};

/* nodes[i] sits on seats[i]. The rest is scratch space. */
struct seating {
    struct seat *seats;
    int *nodes, *moved;
    bool *may_cut, *first;
    const struct topo_bisector *bisector;
    void *state;
};

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Larger hosts come first, so that a shape with PEs to spare takes the fewest hosts. */
static int seat_order(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    int order = compare(b->host_size, a->host_size);
    for (int level = 0; level < TOPO_LEVELS && !order; level++)
        order = compare(a->place.at[level], b->place.at[level]);
    return order ? order : compare(a->pe, b->pe);
}

static int int_order(const void *a, const void *b)
{
    return compare(*(const int *)a, *(const int *)b);
}

static int end_of_host(const struct seat *seats, int start, int count)
{
    int end = start;
    while (end < count && seats[end].place.at[TOPO_HOST] == seats[start].place.at[TOPO_HOST])
        end++;
    return end;
}

static void line_up(struct seat *seats, const struct topo_place *places, int count)
{
    for (int pe = 0; pe < count; pe++)
        seats[pe] = (struct seat){.place = places[pe], .pe = pe};
    qsort(seats, (size_t)count, sizeof *seats, seat_order);
    for (int start = 0, end; start < count; start = end) {
        end = end_of_host(seats, start, count);
        for (int i = start; i < end; i++)
            seats[i].host_size = end - start;
    }
    qsort(seats, (size_t)count, sizeof *seats, seat_order);
}

/* Rearranges nodes[start] and the `count` - 1 after it, which are in ascending order. */
static void arrange(struct seating *seating, int start, int count)
{
    const struct seat *seats = seating->seats + start;
    int *nodes = seating->nodes + start, level = 0;
    while (level < TOPO_LEVELS && seats[0].place.at[level] == seats[count - 1].place.at[level])
        level++;
    if (level == TOPO_LEVELS)
        return;

    struct topo_part part = {.nodes = nodes, .count = count, .may_cut = seating->may_cut};
    for (int k = count - 1, best = 0; k > 0; k--) {
        seating->may_cut[k] = seats[k - 1].place.at[level] != seats[k].place.at[level];
        if (!seating->may_cut[k])
            continue;
        part.first_cut = k;
        if (BASE_MIN(k, count - k) >= best) {
            best = BASE_MIN(k, count - k);
            part.even_cut = k;
        }
    }
    seating->bisector->bisect(seating->state, &part, seating->first);

    int cut = 0, moved = 0;
    for (int i = 0; i < count; i++) {
        if (seating->first[i])
            nodes[cut++] = nodes[i];
        else
            seating->moved[moved++] = nodes[i];
    }
    memcpy(nodes + cut, seating->moved, (size_t)moved * sizeof *nodes);
    arrange(seating, start, cut);
    arrange(seating, start + cut, moved);
}

static void arrange_freely(struct seating *seating, const struct topo_request *request)
{
    line_up(seating->seats, request->places, request->n_pes);
    for (int i = 0; i < request->shape->nodes; i++)
        seating->nodes[i] = i;
    arrange(seating, 0, request->shape->nodes);
}

/* Leaves each node on the host that the parent's order gives it. */
static void arrange_within_hosts(struct seating *seating, const struct topo_request *request)
{
    int count = request->shape->nodes;
    line_up(seating->seats, request->places, count);
    for (int start = 0, end; start < count; start = end) {
        end = end_of_host(seating->seats, start, count);
        for (int i = start; i < end; i++)
            seating->nodes[i] = seating->seats[i].pe;
        qsort(seating->nodes + start, (size_t)(end - start), sizeof(int), int_order);
        arrange(seating, start, end - start);
    }
}

/* Takes the seating as the mapping if it cuts fewer links than `best`, hosts counting first. */
static void keep_if_better(struct seating *seating, const struct topo_request *request,
                           int *pe_of_node, struct topo_cuts *best)
{
    int *candidate = seating->moved, order = 0;
    for (int i = 0; i < request->shape->nodes; i++)
        candidate[seating->nodes[i]] = seating->seats[i].pe;
    struct topo_cuts cuts = topo_count_cuts(request, candidate);
    for (int level = 0; level < TOPO_LEVELS && !order; level++)
        order = compare(cuts.at[level], best->at[level]);
    if (order < 0) {
        *best = cuts;
        memcpy(pe_of_node, candidate, (size_t)request->shape->nodes * sizeof *candidate);
    }
}

/* Bisection is a heuristic, so the parent's order stands unless it is beaten. */
static void map(const struct topo_request *request, const struct topo_bisector *bisector,
                int *pe_of_node)
{
    size_t count = (size_t)request->shape->nodes;
    if (count == 0)
        return;
    for (int node = 0; node < request->shape->nodes; node++)
        pe_of_node[node] = node;
    struct topo_cuts unity = topo_count_cuts(request, pe_of_node), best = unity;

    struct seating seating = {
        .seats = base_calloc((size_t)request->n_pes, sizeof(struct seat)),
        .nodes = base_calloc(count, sizeof(int)),
        .moved = base_calloc(count, sizeof(int)),
        .may_cut = base_calloc(count, sizeof(bool)),
        .first = base_calloc(count, sizeof(bool)),
        .bisector = bisector,
        .state = bisector->open(request->shape),
    };
    arrange_freely(&seating, request);
    keep_if_better(&seating, request, pe_of_node, &best);
    if (best.at[TOPO_HOST] == unity.at[TOPO_HOST]) {
        arrange_within_hosts(&seating, request);
        keep_if_better(&seating, request, pe_of_node, &best);
    }
    bisector->close(seating.state);
    free(seating.first);
    free(seating.may_cut);
    free(seating.moved);
    free(seating.nodes);
    free(seating.seats);
}

static void map_grid(const struct topo_request *request, int *pe_of_node)
{
    map(request, &topo_grid_bisector, pe_of_node);
}

static void map_graph(const struct topo_request *request, int *pe_of_node)
{
    map(request, &topo_graph_bisector, pe_of_node);
}

const struct topo_component topo_hwloc = {
    .base = {.name = "hwloc", .default_priority = 50},
    .needs_places = true,
    .map_grid = map_grid,
    .map_graph = map_graph,
};

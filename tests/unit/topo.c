/* Grids, graphs and their mappings, on made-up machines. */
#include <criterion/criterion.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "team/topo/hwloc/place.h"

TestSuite(topo, .timeout = 60);

enum { MAX_PES = 512 };
#define INTS(...) ((int[]){__VA_ARGS__})

static unsigned seed = 7;

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static struct topo_shape *grid(int ndims, const int *dims, const int *periodic)
{
    struct topo_shape *made;
    cr_assert_null(topo_grid_create(ndims, dims, periodic, INT_MAX, &made));
    return made;
}

/* The same links, with node i renamed names[i]. It frees the grid. */
static struct topo_shape *as_graph(struct topo_shape *from, const int *names)
{
    int index[MAX_PES], edges[4 * MAX_PES], node_named[MAX_PES], count = 0;
    for (int node = 0; node < from->nodes; node++)
        node_named[names[node]] = node;
    for (int name = 0; name < from->nodes; name++) {
        for (int d = 0; d < from->ndims; d++)
            if (topo_grid_step(from, node_named[name], d, 1) >= 0)
                edges[count++] = names[topo_grid_step(from, node_named[name], d, 1)];
        index[name] = count;
    }
    struct topo_shape *graph;
    cr_assert_null(topo_graph_create(from->nodes, index, edges, MAX_PES, &graph));
    free(from);
    return graph;
}

static const int *shuffled(int count)
{
    static int numbers[MAX_PES];
    for (int i = 0; i < count; i++) {
        int other = below(i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    return numbers;
}

static const struct topo_place *round_robin(int hosts)
{
    static struct topo_place places[MAX_PES];
    for (int pe = 0; pe < MAX_PES; pe++)
        places[pe] = (struct topo_place){{pe % hosts, -1, -1}};
    return places;
}

/* Also checks that no PE has two nodes, and that a second mapping equals the first. */
static struct topo_cuts cuts(const struct topo_shape *shape, int n_pes,
                             const struct topo_place *places, bool reorder)
{
    const char *why;
    const struct topo_component *component = topo_select(reorder, &why);
    struct topo_request request = {shape, n_pes, places};
    int *pes = topo_map(component, &request), *again = topo_map(component, &request);
    bool taken[MAX_PES] = {0};
    for (int node = 0; node < shape->nodes; node++) {
        int pe = pes[node];
        if (pe < 0 || pe >= n_pes || taken[pe] || pe != again[node] || (!reorder && pe != node))
            cr_assert_fail("%s puts node %d on PE %d", component->base.name, node, pe);
        taken[pe] = true;
    }
    struct topo_cuts counted = topo_count_cuts(&request, pes);
    free(again);
    free(pes);
    return counted;
}

static int64_t host_cuts(struct topo_shape *shape, int hosts, bool reorder)
{
    int64_t counted = cuts(shape, shape->nodes, round_robin(hosts), reorder).at[TOPO_HOST];
    free(shape);
    return counted;
}

static void expect_dims(int nodes, int ndims, int *dims, const int *want)
{
    cr_assert_null(topo_dims_create(nodes, ndims, dims));
    cr_expect_arr_eq(dims, want, ndims * sizeof *dims, "%d PEs in %d dimensions", nodes, ndims);
}

Test(topo, dims_are_even_and_descending)
{
    expect_dims(6, 2, INTS(0, 0), INTS(3, 2));
    expect_dims(7, 2, INTS(0, 0), INTS(7, 1));
    expect_dims(72, 2, INTS(0, 0), INTS(9, 8));
    expect_dims(6, 3, INTS(0, 3, 0), INTS(2, 3, 1));
    expect_dims(1, 3, INTS(0, 0, 0), INTS(1, 1, 1));
    expect_dims(100000, 3, INTS(0, 0, 0), INTS(50, 50, 40));
    expect_dims(INT_MAX, 2, INTS(0, 0), INTS(INT_MAX, 1));
    expect_dims(2095133040, 2, INTS(0, 0), INTS(46189, 45360));

    int many[40] = {0};
    cr_assert_null(topo_dims_create(1 << 30, 40, many));
    cr_expect(many[0] == 2 && many[29] == 2 && many[30] == 1 && many[39] == 1);
}

Test(topo, dims_match_a_search_of_all)
{
    for (int n = 1; n <= 400; n++) {
        int want[3] = {0};
        for (int a = n; a >= 1; a--)
            for (int b = a; b >= 1; b--)
                if (n % (a * b) == 0 && n / (a * b) <= b)
                    memcpy(want, INTS(a, b, n / (a * b)), sizeof want);
        expect_dims(n, 3, INTS(0, 0, 0), want);
    }
}

Test(topo, impossible_dims_are_refused_and_left_alone)
{
    int dims[] = {0, 3, 0};
    cr_expect_not_null(topo_dims_create(7, 3, dims));
    cr_expect_arr_eq(dims, INTS(0, 3, 0), sizeof dims);
    cr_expect_not_null(topo_dims_create(12, 2, INTS(2, 3)));
    cr_expect_not_null(topo_dims_create(4, 2, INTS(-2, 0)));
    cr_expect_not_null(topo_dims_create(0, 1, INTS(0)));
    cr_expect_not_null(topo_dims_create(2, 0, NULL));
    cr_expect_not_null(topo_dims_create(2, 1, NULL));
}

static struct topo_shape *random_grid(int room)
{
    int ndims = below(5), dims[4], periodic[4];
    for (int d = 0; d < ndims; d++) {
        dims[d] = 1 + below(BASE_MIN(room, 9));
        periodic[d] = below(2);
        room /= dims[d];
    }
    return grid(ndims, dims, periodic);
}

/* With loops, repeats, one-way links, and often in several pieces. */
static struct topo_shape *random_graph(int room)
{
    int nodes = room - below(2) * below(room + 1), most = 1 + below(6), count = 0;
    int index[MAX_PES], edges[6 * MAX_PES];
    for (int node = 0; node < nodes; node++) {
        for (int left = below(most); left > 0; left--)
            edges[count++] = below(nodes);
        index[node] = count;
    }
    struct topo_shape *graph;
    cr_assert_null(topo_graph_create(nodes, index, edges, room, &graph));
    return graph;
}

Test(topo, coordinates_round_trip_in_row_major_order)
{
    for (int trial = 0; trial < 300; trial++) {
        struct topo_shape *shape = random_grid(MAX_PES);
        int node = below(shape->nodes), coords[4], row_major = 0;
        for (int d = 0; d < shape->ndims; d++) {
            coords[d] = topo_grid_coord(shape, node, d);
            row_major = row_major * shape->dims[d] + coords[d];
        }
        cr_assert(row_major == node && topo_grid_node(shape, coords) == node);
        for (int d = 0; d < shape->ndims; d++) {
            int step = below(25) - 12, there = topo_grid_step(shape, node, d, step);
            bool inside = coords[d] + step >= 0 && coords[d] + step < shape->dims[d];
            cr_assert_eq(there >= 0, inside || shape->periodic[d]);
            cr_assert(there < 0 || topo_grid_step(shape, there, d, -step) == node);
            coords[d] += step;
            cr_assert_eq(topo_grid_node(shape, coords), there);
            coords[d] -= step;
        }
        free(shape);
    }
}

Test(topo, any_mapping_is_a_permutation_that_cuts_no_more_than_unity)
{
    for (int trial = 0; trial < 2000; trial++) {
        struct topo_shape *shape = trial % 2 ? random_grid(200) : random_graph(1 + below(100));
        int n_pes = shape->nodes + below(2) * below(20), hosts = 1 + below(12), run = 1 + below(9);
        struct topo_place places[MAX_PES];
        for (int pe = 0; pe < n_pes; pe++) {
            int host = trial % 3 ? pe / run % hosts : below(1 + below(hosts));
            places[pe] = (struct topo_place){{host, below(3) - 1, below(4) - 1}};
        }
        cr_assert_leq(cuts(shape, n_pes, places, true).at[TOPO_HOST],
                      cuts(shape, n_pes, places, false).at[TOPO_HOST], "trial %d", trial);
        free(shape);
    }
}

Test(topo, torus_on_alternating_hosts_cuts_4_links_instead_of_8)
{
    cr_expect_eq(host_cuts(grid(2, INTS(2, 4), INTS(1, 1)), 2, false), 8);
    cr_expect_eq(host_cuts(grid(2, INTS(2, 4), INTS(1, 1)), 2, true), 4);
}

Test(topo, even_hosts_get_squares_and_cubes)
{
    cr_expect_eq(host_cuts(grid(2, INTS(6, 6), INTS(0, 0)), 9, true), 2 * 2 * 6);
    cr_expect_eq(host_cuts(grid(2, INTS(12, 20), INTS(1, 1)), 15, true), 3 * 20 + 5 * 12);
    cr_expect_eq(host_cuts(grid(3, INTS(8, 8, 8), INTS(0, 0, 0)), 8, true), 3 * 8 * 8);
}

Test(topo, uneven_hosts_each_get_one_stretch_of_a_line)
{
    static const int hosts[] = {0, 1, 2, 1, 2, 2, 3, 2, 1, 2};
    struct topo_place places[BASE_COUNT(hosts)];
    for (size_t pe = 0; pe < BASE_COUNT(hosts); pe++)
        places[pe] = (struct topo_place){{hosts[pe], -1, -1}};
    struct topo_shape *line = grid(1, INTS(10), INTS(0)), *shorter = grid(1, INTS(5), INTS(0));
    cr_expect_eq(cuts(line, 10, places, true).at[TOPO_HOST], 3);
    cr_expect_eq(cuts(shorter, 10, places, true).at[TOPO_HOST], 0, "host 2 can hold it all");
    free(shorter);
    free(line);
}

Test(topo, hosts_come_first_then_numa_nodes_then_caches)
{
    struct topo_place places[32];
    for (int pe = 0; pe < 32; pe++)
        places[pe] = (struct topo_place){{pe % 2, pe / 2 % 2, pe / 4 % 2}};
    struct topo_shape *shapes[] = {grid(2, INTS(4, 8), INTS(0, 0)),
                                   as_graph(grid(2, INTS(4, 8), INTS(0, 0)), shuffled(32))};
    for (int i = 0; i < 2; i++) {
        struct topo_cuts got = cuts(shapes[i], 32, places, true);
        cr_expect_arr_eq(got.at, ((int64_t[]){4, 8, 8}), sizeof got.at, "%ld %ld %ld",
                         (long)got.at[0], (long)got.at[1], (long)got.at[2]);
        free(shapes[i]);
    }
}

Test(topo, graphs_with_shuffled_numbers_are_untangled)
{
    for (int trial = 0; trial < 20; trial++) {
        cr_assert_eq(host_cuts(as_graph(grid(1, INTS(60), INTS(1)), shuffled(60)), 5, true), 5);
        int64_t squares = 2 * 3 * 16;
        int64_t got =
            host_cuts(as_graph(grid(2, INTS(16, 16), INTS(0, 0)), shuffled(256)), 16, true);
        cr_assert_leq(got, squares * 5 / 4, "%ld links", (long)got);
    }
}

Test(topo, a_place_is_what_holds_the_whole_binding)
{
    static const struct {
        const char *cpus;
        int numa, cache;
    } cases[] = {{"0", 0, 0},    {"2-3", 0, 0}, {"5", 0, 4},
                 {"3-4", 0, -1}, {"13", 8, 12}, {"7-8", -1, -1}};
    hwloc_topology_t machine;
    hwloc_topology_init(&machine);
    cr_assert_eq(hwloc_topology_set_synthetic(machine, "pack:2 [numa] l3:2 l2:2 core:2 pu:1"), 0);
    cr_assert_eq(hwloc_topology_load(machine), 0);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < BASE_COUNT(cases); i++) {
        hwloc_bitmap_list_sscanf(cpus, cases[i].cpus);
        struct topo_place place = topo_place_of(machine, cpus);
        cr_expect(place.at[TOPO_NUMA] == cases[i].numa && place.at[TOPO_CACHE] == cases[i].cache,
                  "CPUs %s: %d, %d", cases[i].cpus, place.at[TOPO_NUMA], place.at[TOPO_CACHE]);
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
}

/* Times the mapping of 100,000 made-up PEs, and counts the links that cross hosts. */
#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "team/topo/topo.h"

enum { PES = 100000, PES_A_HOST = 64, HOSTS = (PES + PES_A_HOST - 1) / PES_A_HOST, RUNS = 3 };

static struct topo_place places[PES];

static void check(const char *why)
{
    if (why)
        base_fatal("%s", why);
}

static struct topo_shape *torus(int ndims)
{
    int dims[3] = {0}, periodic[3] = {1, 1, 1};
    struct topo_shape *grid;
    check(topo_dims_create(PES, ndims, dims));
    check(topo_grid_create(ndims, dims, periodic, PES, &grid));
    return grid;
}

/* A 3D torus whose nodes are numbered at random, or three links a node to anywhere. */
static struct topo_shape *graph(bool random_links)
{
    static int node_named[PES], name_of[PES], index[PES], edges[3 * PES];
    unsigned seed = 1;
    for (int i = 0; i < PES; i++) {
        int other = rand_r(&seed) % (i + 1);
        node_named[i] = node_named[other];
        node_named[other] = i;
    }
    for (int name = 0; name < PES; name++)
        name_of[node_named[name]] = name;

    struct topo_shape *grid = torus(3), *made;
    for (int name = 0; name < PES; name++) {
        for (int d = 0; d < 3; d++)
            edges[3 * name + d] = random_links
                                      ? rand_r(&seed) % PES
                                      : name_of[topo_grid_step(grid, node_named[name], d, 1)];
        index[name] = 3 * (name + 1);
    }
    free(grid);
    check(topo_graph_create(PES, index, edges, PES, &made));
    return made;
}

static long host_cuts(const struct topo_request *request, bool reorder, double *seconds)
{
    const char *why = NULL;
    const struct topo_component *component = topo_select(reorder, &why);
    check(why);
    uint64_t start = base_now_ns();
    int *pes = topo_map(component, request);
    *seconds = (double)(base_now_ns() - start) / BASE_SECOND;
    long cuts = topo_count_cuts(request, pes).at[TOPO_HOST];
    free(pes);
    return cuts;
}

static void measure(const char *name, struct topo_shape *shape)
{
    struct topo_request request = {shape, PES, places};
    double t[RUNS];
    long before = host_cuts(&request, false, t), after = 0;
    for (int run = 0; run < RUNS; run++)
        after = host_cuts(&request, true, &t[run]);
    double median = BASE_MAX(BASE_MIN(t[0], t[1]), BASE_MIN(BASE_MAX(t[0], t[1]), t[2]));
    printf("%-32s %8.3f %12ld %12ld\n", name, median, before, after);
    free(shape);
}

int main(void)
{
    for (int pe = 0; pe < PES; pe++)
        places[pe] =
            (struct topo_place){{pe / PES_A_HOST, pe % PES_A_HOST / 32, pe % PES_A_HOST / 8}};
    printf("%d PEs in order on %d hosts of 2 NUMA nodes and 8 caches\n", PES, HOSTS);
    printf("%-32s %8s %12s %12s\n", "", "seconds", "cut: unity", "cut: hwloc");
    measure("2D torus", torus(2));
    measure("3D torus", torus(3));
    measure("3D torus as a shuffled graph", graph(false));
    measure("random graph", graph(true));
    return 0;
}

/* Grids and graphs through the public routines, on any number of PEs. With the argument "cuts" it
 * prints how many links of a 2 x 4 torus cross hosts. */
#include <limits.h>
#include <shmemx.h>

#include "tests/support/check.h"

#define INTS(...) ((int[]){__VA_ARGS__})
enum { MAX_PES = 16 };

static int me, npes;

static unsigned seed = 11; /* every PE draws the same numbers */

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static int world_pe(shmem_team_t team, int pe)
{
    return shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD);
}

/* Collective over the world: `size` PEs joined, and each sees every other where that one sees
 * itself. */
static void check_membership(shmem_team_t team, int size)
{
    static int mine, all[MAX_PES];
    mine = shmem_team_my_pe(team);
    shmem_int_fcollect(SHMEM_TEAM_WORLD, all, &mine, 1);
    int joined = 0;
    for (int pe = 0; pe < npes; pe++) {
        joined += all[pe] >= 0;
        if (all[pe] >= 0 && team != SHMEM_TEAM_INVALID)
            CHECK_EQ(world_pe(team, all[pe]), pe);
    }
    CHECK_EQ(joined, size);
    CHECK_EQ(shmem_team_n_pes(team), team == SHMEM_TEAM_INVALID ? -1 : size);
    shmem_sync_all();
}

static void check_shift(shmem_team_t grid, int dim, int size, int periodic, int step)
{
    static int arrived;
    int coords[3], from, to, want;
    CHECK(!shmemx_cart_coords(grid, shmem_team_my_pe(grid), 3, coords));
    CHECK(!shmemx_cart_shift(grid, dim, step, &from, &to));
    coords[dim] += step;
    CHECK(!shmemx_cart_pe(grid, coords, &want));
    CHECK_EQ(to, want);
    CHECK_EQ(to >= 0, periodic || (coords[dim] >= 0 && coords[dim] < size));

    shmem_ctx_t ctx;
    CHECK(!shmem_team_create_ctx(grid, 0, &ctx));
    arrived = -1;
    shmem_team_sync(grid);
    if (to >= 0)
        shmem_ctx_int_p(ctx, &arrived, shmem_team_my_pe(grid), to);
    shmem_ctx_destroy(ctx);
    shmem_team_sync(grid);
    CHECK_EQ(arrived, from);
}

static void random_grids_are_working_teams(void)
{
    for (int trial = 0; trial < 12; trial++) {
        int size = trial < 4 ? npes : 1 + below(npes), ndims = 1 + below(3), dims[3] = {0};
        int periodic[3] = {below(2), below(2), below(2)}, reorder = trial % 4, step = below(7) - 3;
        shmem_team_t grid;
        CHECK(!shmemx_dims_create(size, ndims, dims));
        CHECK(!shmemx_team_create_cart(SHMEM_TEAM_WORLD, ndims, dims, periodic, reorder, &grid));
        check_membership(grid, size);
        if (!reorder)
            CHECK_EQ(shmem_team_my_pe(grid), me < size ? me : -1);
        if (grid == SHMEM_TEAM_INVALID)
            continue;

        int count, got_dims[3], got_periodic[3], coords[3], row_major = 0;
        CHECK(!shmemx_cart_ndims(grid, &count) && count == ndims);
        CHECK(!shmemx_cart_get(grid, 3, got_dims, got_periodic, coords));
        for (int d = 0; d < ndims; d++) {
            CHECK(got_dims[d] == dims[d] && got_periodic[d] == periodic[d]);
            row_major = row_major * dims[d] + coords[d];
            check_shift(grid, d, dims[d], periodic[d], step);
        }
        CHECK_EQ(row_major, shmem_team_my_pe(grid));
        shmem_team_destroy(grid);
    }
}

static void subgrids_keep_the_chosen_dimensions(void)
{
    static int mine, members[MAX_PES];
    int dims[3] = {0}, periodic[3] = {1, 0, 1}, own[3];
    shmem_team_t grid, sub;
    CHECK(!shmemx_dims_create(npes, 3, dims));
    CHECK(!shmemx_team_create_cart(SHMEM_TEAM_WORLD, 3, dims, periodic, 1, &grid));
    mine = shmem_team_my_pe(grid);
    CHECK(!shmemx_cart_coords(grid, mine, 3, own));
    for (int mask = 0; mask < 8; mask++) {
        int keep[3] = {mask & 1, mask & 2, mask & 4}, ndims, sub_dims[3], wraps[3], at[3];
        CHECK(!shmemx_cart_sub(grid, keep, &sub));
        CHECK(!shmemx_cart_ndims(sub, &ndims) && ndims == __builtin_popcount(mask));
        CHECK(!shmemx_cart_get(sub, 3, sub_dims, wraps, at));
        shmem_int_fcollect(sub, members, &mine, 1);
        for (int pe = 0; pe < shmem_team_n_pes(sub); pe++) {
            int in_grid[3];
            CHECK(!shmemx_cart_coords(grid, members[pe], 3, in_grid));
            CHECK(!shmemx_cart_coords(sub, pe, 3, at));
            for (int d = 0, kept = 0; d < 3; d++) {
                CHECK(!keep[d] || (sub_dims[kept] == dims[d] && wraps[kept] == periodic[d]));
                CHECK_EQ(in_grid[d], keep[d] ? at[kept++] : own[d]);
            }
        }
        shmem_team_destroy(sub);
    }
    shmem_team_destroy(grid);
}

static void a_parent_other_than_the_world_gives_its_own_order(void)
{
    shmem_team_t backwards, line;
    CHECK(!shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &backwards));
    CHECK(!shmemx_team_create_cart(backwards, 1, &npes, INTS(1), 0, &line));
    CHECK_EQ(shmem_team_my_pe(line), npes - 1 - me);
    int from, to;
    CHECK(!shmemx_cart_shift(line, 0, INT_MIN, &from, &to));
    CHECK_EQ(from, (npes - 1 - me + 2147483648L) % npes);
    shmem_team_destroy(line);
    shmem_team_destroy(backwards);
}

static void random_graphs_give_back_their_edges(void)
{
    for (int trial = 0; trial < 8; trial++) {
        int size = trial ? 1 + below(npes) : 0, index[MAX_PES], edges[3 * MAX_PES], nedges = 0;
        for (int node = 0; node < size; node++) {
            for (int left = below(4); left > 0; left--)
                edges[nedges++] = below(size);
            index[node] = nedges;
        }
        shmem_team_t graph;
        CHECK(!shmemx_team_create_graph(SHMEM_TEAM_WORLD, size, index, edges, trial % 4, &graph));
        check_membership(graph, size);
        if (graph == SHMEM_TEAM_INVALID)
            continue;

        int nodes, count, got_index[MAX_PES], got[3 * MAX_PES];
        CHECK(!shmemx_graph_dims(graph, &nodes, &count) && nodes == size && count == nedges);
        CHECK(!shmemx_graph_get(graph, size, nedges, got_index, got));
        CHECK(!memcmp(got_index, index, size * sizeof(int)));
        CHECK(!memcmp(got, edges, nedges * sizeof(int)));
        for (int pe = 0; pe < size; pe++) {
            int first = pe ? index[pe - 1] : 0;
            CHECK(!shmemx_graph_neighbors_count(graph, pe, &count) && count == index[pe] - first);
            CHECK(!shmemx_graph_neighbors(graph, pe, count, got));
            CHECK(!memcmp(got, edges + first, count * sizeof(int)));
            CHECK(shmemx_graph_neighbors(graph, pe, count - 1, got));
        }
        shmem_team_destroy(graph);
    }
}

#define REFUSED(call) (team = SHMEM_TEAM_WORLD, CHECK((call) != 0 && team == SHMEM_TEAM_INVALID))

static void bad_arguments_fail_on_every_pe(void)
{
    shmem_team_t world = SHMEM_TEAM_WORLD, team, grid;
    int *one = INTS(1), last = me == npes - 1;
    REFUSED(shmemx_team_create_cart(SHMEM_TEAM_INVALID, 1, one, one, 1, &team));
    REFUSED(shmemx_team_create_cart(world, -1, one, one, 1, &team));
    REFUSED(shmemx_team_create_cart(world, 1, INTS(npes + 1), one, 1, &team));
    REFUSED(shmemx_team_create_cart(world, 2, INTS(65536, 65536), INTS(0, 0), 1, &team));
    REFUSED(shmemx_team_create_cart(world, 1, INTS(last ? 0 : 1), one, 1, &team));
    REFUSED(shmemx_team_create_cart(world, 1, one, last ? NULL : one, 1, &team));
    CHECK(shmemx_team_create_cart(world, 1, one, one, 1, last ? NULL : &team));
    REFUSED(shmemx_team_create_graph(world, npes + 1, NULL, NULL, 1, &team));
    REFUSED(shmemx_team_create_graph(world, 1, INTS(-1), INTS(0), 1, &team));
    REFUSED(shmemx_team_create_graph(world, 1, one, INTS(last), 1, &team));
    REFUSED(shmemx_team_create_graph(world, 1, one, NULL, 1, &team));
    REFUSED(shmemx_cart_sub(world, one, &team));

    CHECK(!shmemx_team_create_cart(world, 1, &npes, one, 1, &grid));
    REFUSED(shmemx_cart_sub(grid, last ? NULL : one, &team));
    if (npes > 1) { /* each of these is fine alone */
        REFUSED(shmemx_team_create_cart(world, 1, INTS(1 + last), one, 1, &team));
        REFUSED(shmemx_team_create_cart(world, 1, one, INTS(last), 1, &team));
        REFUSED(shmemx_team_create_cart(world, 1, one, one, last, &team));
        REFUSED(shmemx_team_create_graph(world, 2, INTS(1, 1), INTS(last), 1, &team));
        REFUSED(shmemx_cart_sub(grid, INTS(last), &team));
    }

    int a, b;
    CHECK(shmemx_cart_ndims(world, &a) && shmemx_cart_ndims(SHMEM_TEAM_INVALID, &a));
    CHECK(shmemx_graph_dims(grid, &a, &b) && shmemx_cart_ndims(grid, NULL));
    CHECK(shmemx_cart_shift(grid, 1, 1, &a, &b) && shmemx_cart_shift(grid, -1, 1, &a, &b));
    CHECK(shmemx_cart_coords(grid, npes, 1, &a) && shmemx_cart_coords(grid, 0, 0, &a));
    shmem_team_destroy(grid);
    /* The new team probably takes the grid's place in the table. */
    CHECK(!shmem_team_split_strided(world, 0, 1, npes, NULL, 0, &team));
    CHECK(shmemx_cart_ndims(team, &a));
    shmem_team_destroy(team);
}

static void print_cuts(void)
{
    static int cuts;
    shmem_team_t torus;
    CHECK(!shmemx_team_create_cart(SHMEM_TEAM_WORLD, 2, INTS(2, 4), INTS(1, 1), 1, &torus));
    for (int dim = 0, from, to; dim < 2; dim++) {
        CHECK(!shmemx_cart_shift(torus, dim, 1, &from, &to));
        cuts += shmem_team_translate_pe(torus, to, SHMEMX_TEAM_NODE) < 0;
    }
    shmem_int_sum_reduce(torus, &cuts, &cuts, 1);
    if (me == 0)
        printf("%d of 16 links cross hosts\n", cuts);
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    CHECK(npes <= MAX_PES);
    if (argc > 1 && strcmp(argv[1], "cuts") == 0)
        print_cuts();
    else
        RUN_CASES(argc, argv, CASE(random_grids_are_working_teams),
                  CASE(subgrids_keep_the_chosen_dimensions),
                  CASE(a_parent_other_than_the_world_gives_its_own_order),
                  CASE(random_graphs_give_back_their_edges), CASE(bad_arguments_fail_on_every_pe));
    shmem_finalize();
}

/* Heat spreading over a square plate: a 2D stencil on a grid of PEs, checked against one PE's
 * answer. Each step sends four halos, each with a signal, and needs no barrier.
 *
 *     oshrun -n 4 heat [--no-reorder] [CELLS_A_SIDE [STEPS]]
 */
#include <math.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Side s faces side s ^ 1 of the neighbour. */
enum { NORTH, SOUTH, WEST, EAST, SIDES };

/* A rectangle of the plate, inside a rim of its neighbours' cells. The plate's own rim stays 0. */
struct tile {
    int top, left, rows, columns;
    double *now, *next;
};

static size_t at(const struct tile *tile, int row, int column)
{
    return (size_t)(row + 1) * (size_t)(tile->columns + 2) + (size_t)(column + 1);
}

static void *need(void *memory)
{
    if (!memory) {
        fprintf(stderr, "heat: out of memory\n");
        shmem_global_exit(1);
    }
    return memory;
}

static struct tile make_tile(int top, int left, int rows, int columns)
{
    struct tile tile = {top, left, rows, columns, NULL, NULL};
    tile.now = need(calloc(at(&tile, rows, columns) + 1, sizeof(double)));
    tile.next = need(calloc(at(&tile, rows, columns) + 1, sizeof(double)));
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            tile.now[at(&tile, row, column)] = ((top + row) * 31 + (left + column) * 17) % 101;
    return tile;
}

static void relax(struct tile *tile)
{
    double *now = tile->now, *next = tile->next;
    size_t width = (size_t)tile->columns + 2;
    for (int row = 0; row < tile->rows; row++)
        for (size_t i = at(tile, row, 0); i < at(tile, row, tile->columns); i++)
            next[i] = 0.2 * (now[i] + now[i - 1] + now[i + 1] + now[i - width] + now[i + width]);
    tile->now = next;
    tile->next = now;
}

/* Cell i along a side: the tile's own at depth 0, and the rim's at depth -1. */
static double *edge_cell(const struct tile *tile, int side, int depth, int i)
{
    int row = side == NORTH ? depth : side == SOUTH ? tile->rows - 1 - depth : i;
    int column = side == WEST ? depth : side == EAST ? tile->columns - 1 - depth : i;
    return &tile->now[at(tile, row, column)];
}

struct halos {
    shmem_ctx_t ctx; /* on the grid's team, so that it takes the grid's PE numbers */
    int neighbour[SIDES];
    int longest;
    double *outbox, *inboxes;
    uint64_t *arrived; /* for each inbox, the step whose halo it holds */
};

/* A neighbour can be one step ahead but never two, so two inboxes for each side are enough. */
static void exchange(struct halos *halos, struct tile *tile, int step)
{
    for (int side = 0; side < SIDES; side++) {
        if (halos->neighbour[side] < 0)
            continue;
        int cells = side < WEST ? tile->columns : tile->rows;
        int box = step % 2 * SIDES + (side ^ 1);
        for (int i = 0; i < cells; i++)
            halos->outbox[i] = *edge_cell(tile, side, 0, i);
        shmem_ctx_double_put_signal(halos->ctx, halos->inboxes + box * halos->longest,
                                    halos->outbox, (size_t)cells, &halos->arrived[box],
                                    (uint64_t)step, SHMEM_SIGNAL_SET, halos->neighbour[side]);
    }
    for (int side = 0; side < SIDES; side++) {
        if (halos->neighbour[side] < 0)
            continue;
        int cells = side < WEST ? tile->columns : tile->rows;
        int box = step % 2 * SIDES + side;
        shmem_signal_wait_until(&halos->arrived[box], SHMEM_CMP_EQ, (uint64_t)step);
        for (int i = 0; i < cells; i++)
            *edge_cell(tile, side, -1, i) = halos->inboxes[box * halos->longest + i];
    }
}

/* Solves alone as much of the plate as can reach the tile in so many steps, and compares. */
static long count_wrong(const struct tile *tile, int size, int steps)
{
    int top = tile->top > steps ? tile->top - steps : 0;
    int left = tile->left > steps ? tile->left - steps : 0;
    int bottom = tile->top + tile->rows + steps, right = tile->left + tile->columns + steps;
    struct tile serial = make_tile(top, left, (bottom < size ? bottom : size) - top,
                                   (right < size ? right : size) - left);
    for (int step = 0; step < steps; step++)
        relax(&serial);
    long wrong = 0;
    for (int row = 0; row < tile->rows; row++) {
        for (int column = 0; column < tile->columns; column++) {
            double want =
                serial.now[at(&serial, tile->top - top + row, tile->left - left + column)];
            wrong += !(fabs(tile->now[at(tile, row, column)] - want) <= 1e-12 * want);
        }
    }
    free(serial.now);
    free(serial.next);
    return wrong;
}

static int number(const char *text, int fallback)
{
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : fallback;
    return value > 0 && value <= 1000000 && !(end && *end) ? (int)value : 0;
}

/* Where part `index` of `parts` begins. */
static int border(int size, int index, int parts)
{
    return (int)((long)size * index / parts);
}

int main(int argc, char **argv)
{
    shmem_init();
    int reorder = argc < 2 || strcmp(argv[1], "--no-reorder") != 0, first = reorder ? 1 : 2;
    int size = number(argc > first ? argv[first] : NULL, 256);
    int steps = number(argc > first + 1 ? argv[first + 1] : NULL, 100);
    int dims[2] = {0, 0}, periodic[2] = {0, 0}, coords[2];
    shmemx_dims_create(shmem_n_pes(), 2, dims);
    if (!size || !steps || size < dims[0] || argc > first + 2) {
        if (shmem_my_pe() == 0)
            fprintf(stderr, "usage: heat [--no-reorder] [CELLS_A_SIDE (%d or more) [STEPS]]\n",
                    dims[0]);
        shmem_finalize();
        return 2;
    }

    shmem_team_t grid;
    struct halos halos = {.longest = size};
    if (shmemx_team_create_cart(SHMEM_TEAM_WORLD, 2, dims, periodic, reorder, &grid) != 0 ||
        shmem_team_create_ctx(grid, SHMEM_CTX_PRIVATE, &halos.ctx) != 0) {
        fprintf(stderr, "heat: cannot make the grid\n");
        shmem_global_exit(1);
    }
    shmemx_cart_coords(grid, shmem_team_my_pe(grid), 2, coords);
    shmemx_cart_shift(grid, 0, 1, &halos.neighbour[NORTH], &halos.neighbour[SOUTH]);
    shmemx_cart_shift(grid, 1, 1, &halos.neighbour[WEST], &halos.neighbour[EAST]);
    halos.outbox = need(malloc((size_t)size * sizeof(double)));
    halos.inboxes = need(shmem_malloc((size_t)size * 2 * SIDES * sizeof(double)));
    halos.arrived = need(shmem_calloc(2, SIDES * sizeof(uint64_t)));

    int top = border(size, coords[0], dims[0]), left = border(size, coords[1], dims[1]);
    struct tile tile = make_tile(top, left, border(size, coords[0] + 1, dims[0]) - top,
                                 border(size, coords[1] + 1, dims[1]) - left);
    shmem_team_sync(grid);
    double start = shmemx_wtime();
    for (int step = 1; step <= steps; step++) {
        exchange(&halos, &tile, step);
        relax(&tile);
    }
    shmem_team_sync(grid);
    double seconds = shmemx_wtime() - start;

    static long wrong;
    wrong = count_wrong(&tile, size, steps);
    shmem_long_sum_reduce(grid, &wrong, &wrong, 1);
    if (shmem_my_pe() == 0)
        printf("heat: %d x %d cells, %d steps, %d x %d PEs %s: %.4f s, %s\n", size, size, steps,
               dims[0], dims[1], reorder ? "reordered" : "in launch order", seconds,
               wrong ? "WRONG" : "verified");

    free(tile.now);
    free(tile.next);
    free(halos.outbox);
    shmem_free(halos.arrived);
    shmem_free(halos.inboxes);
    shmem_ctx_destroy(halos.ctx);
    shmem_team_destroy(grid);
    shmem_finalize();
    return wrong != 0;
}

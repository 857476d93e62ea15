/* Halves part of a grid with a plane across one dimension.
 *
 * A cut that falls between two layers is flat, and leaves boxes that divide well in turn. For a
 * 6 x 6 grid on nine hosts of four, the even cut of 16 and 20 would have a step in it; the flat one
 * of 12 and 24 ends in nine squares. */
#include <stdlib.h>
#include <string.h>

#include "team/topo/hwloc/bisect.h"

/* How many times as many links a cut with a step must save to be preferred. */
enum { STEP_PENALTY = 2 };

struct layers {
    const struct topo_shape *grid;
    int *coords; /* of each node of the part, in the dimension last counted */
    int *sizes;  /* sizes[c]: the part's nodes with coordinate low + c */
    int low, extent;
};

struct plane {
    int dim, cut;
    int64_t cost, links;
};

static void *open_grid(const struct topo_shape *grid)
{
    struct layers *layers = base_calloc(1, sizeof *layers);
    layers->grid = grid;
    layers->coords = base_calloc((size_t)grid->nodes, sizeof(int));
    layers->sizes = base_calloc((size_t)grid->nodes, sizeof(int));
    return layers;
}

static void close_grid(void *state)
{
    struct layers *layers = state;
    free(layers->sizes);
    free(layers->coords);
    free(layers);
}

static void count_layers(struct layers *layers, const struct topo_part *part, int dim)
{
    int low = layers->grid->dims[dim], high = 0;
    for (int i = 0; i < part->count; i++) {
        layers->coords[i] = topo_grid_coord(layers->grid, part->nodes[i], dim);
        low = BASE_MIN(low, layers->coords[i]);
        high = BASE_MAX(high, layers->coords[i]);
    }
    layers->low = low;
    layers->extent = high - low + 1;
    memset(layers->sizes, 0, (size_t)layers->extent * sizeof(int));
    for (int i = 0; i < part->count; i++)
        layers->sizes[layers->coords[i] - low]++;
}

static int gcd(int a, int b)
{
    return b ? gcd(b, a % b) : a;
}

/* A flat cut, or else the even cut. The best flat one leaves room for the largest tiles, whose
 * sides divide a host's size: with hosts of 16, twelve layers become 4 and 8, not 6 and 6. */
static struct plane best_plane(struct layers *layers, const struct topo_part *part, int dim)
{
    count_layers(layers, part, dim);
    int even = BASE_MIN(part->even_cut, part->count - part->even_cut);
    int flat = 0, best_side = 0, best_smaller = 0, thickest = 0;
    for (int c = 0, k = 0; c < layers->extent; c++) {
        thickest = BASE_MAX(thickest, layers->sizes[c]);
        k += layers->sizes[c];
        int smaller = BASE_MIN(k, part->count - k);
        /* A sliver would divide badly, and deepen the recursion. */
        if (2 * smaller < even || !part->may_cut[k])
            continue;
        int side = gcd(gcd(layers->extent, c + 1), part->first_cut);
        if (side > best_side || (side == best_side && smaller > best_smaller)) {
            flat = k;
            best_side = side;
            best_smaller = smaller;
        }
    }

    bool ring = layers->grid->periodic[dim] && layers->extent == layers->grid->dims[dim];
    int64_t links = (int64_t)thickest * (ring ? 2 : 1);
    return (struct plane){.dim = dim,
                          .cut = flat ? flat : part->even_cut,
                          .cost = flat ? links : links * STEP_PENALTY,
                          .links = links};
}

static void bisect_grid(void *state, const struct topo_part *part, bool *first)
{
    struct layers *layers = state;
    struct plane best = {.cost = INT64_MAX};
    for (int dim = 0; dim < layers->grid->ndims; dim++) {
        if (layers->grid->dims[dim] == 1)
            continue;
        struct plane plane = best_plane(layers, part, dim);
        if (plane.cost < best.cost || (plane.cost == best.cost && plane.links < best.links))
            best = plane;
    }

    /* Whole layers go first, and then the start of the layer that the cut runs through. */
    count_layers(layers, part, best.dim);
    int split = 0, left = best.cut;
    while (left >= layers->sizes[split])
        left -= layers->sizes[split++];
    for (int i = 0; i < part->count; i++) {
        int layer = layers->coords[i] - layers->low;
        first[i] = layer < split || (layer == split && left-- > 0);
    }
}

const struct topo_bisector topo_grid_bisector = {open_grid, bisect_grid, close_grid};

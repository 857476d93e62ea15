/* Reductions. The order of the operands depends only on the team's size and the algorithm, and two
 * PEs that compute one value put the same operand on the left. So all get the same bits. */
#include "scoll/kernels.h"
#include "scoll/tree/tree.h"

SCOLL_TREE_ALGORITHMS(REDUCE);

/* A longer vector is reduced in chunks, which bounds the scratch space. */
#define CUBE_CHUNK_BYTES (4 * BASE_MIB)

/* One PE's progress through one chunk. */
struct reduction {
    struct team *team;
    scoll_kernel *kernel;
    size_t nelems, width;
    char *dest, *incoming;
    const char *partial; /* `source`, until something has been combined into `dest` */
};

struct range {
    size_t first, count;
};

static struct reduction begin(struct team *team, const struct scoll_call *chunk)
{
    scoll_begin_round(team);
    return (struct reduction){
        .team = team,
        .kernel = scoll_kernel_for(chunk),
        .nelems = chunk->nelems,
        .width = chunk->width,
        .dest = chunk->dest,
        .incoming = scoll_reserve(&team->scratch, scoll_bytes(chunk)),
        .partial = chunk->source,
    };
}

/* Combines a range with what has come from `peer`. The lower member's operand goes on the left. */
static void combine(struct reduction *r, int peer, struct range range)
{
    size_t offset = range.first * r->width;
    if (peer < r->team->me)
        r->kernel(r->dest + offset, r->incoming, r->partial + offset, range.count);
    else
        r->kernel(r->dest + offset, r->partial + offset, r->incoming, range.count);
    r->partial = r->dest;
}

static void absorb(struct reduction *r, int peer)
{
    scoll_take(r->team, peer, 0, r->incoming, r->nelems * r->width);
    combine(r, peer, (struct range){0, r->nelems});
}

/* Doubling and halving need a power of two. The first 2 * `extra` members pair up, and the odd one
 * of each pair acts for both: of 6 members, 1 3 4 5 are the corners. */
struct cube {
    int corners, extra, my_corner;
};

static int across(const struct cube *cube, int bit)
{
    int corner = cube->my_corner ^ bit;
    return corner < cube->extra ? 2 * corner + 1 : corner + cube->extra;
}

/* Recursive doubling: log2(size) exchanges of the whole vector. */
static void double_up(struct reduction *r, const struct cube *cube)
{
    size_t bytes = r->nelems * r->width;
    for (int bit = 1; bit < cube->corners; bit *= 2) {
        int peer = across(cube, bit);
        scoll_exchange(r->team, 0, peer, r->partial, bytes, peer, r->incoming, bytes);
        combine(r, peer, (struct range){0, r->nelems});
    }
}

/* Reduce-scatter and allgather. At each bit a PE gives half of its range away, and gets it back
 * finished on the way out: twice the steps of doubling, but under twice the vector in all. */
static void halve(struct reduction *r, const struct cube *cube, int bit, struct range range)
{
    if (bit == cube->corners)
        return;
    int peer = across(cube, bit);
    size_t width = r->width, half = range.count / 2;
    struct range low = {range.first, half}, high = {range.first + half, range.count - half};
    struct range kept = peer < r->team->me ? high : low, given = peer < r->team->me ? low : high;

    scoll_exchange(r->team, 0, peer, r->partial + given.first * width, given.count * width, peer,
                   r->incoming, kept.count * width);
    combine(r, peer, kept);
    halve(r, cube, 2 * bit, kept);
    scoll_exchange(r->team, 1, peer, r->dest + kept.first * width, kept.count * width, peer,
                   r->dest + given.first * width, given.count * width);
}

static void reduce_on_cube(struct team *team, const struct scoll_call *chunk, bool halves)
{
    struct reduction r = begin(team, chunk);
    struct cube cube = {.corners = 1};
    while (cube.corners <= team->size / 2)
        cube.corners *= 2;
    cube.extra = team->size - cube.corners;
    bool paired = team->me < 2 * cube.extra;
    cube.my_corner = paired ? team->me / 2 : team->me - cube.extra;

    if (paired && team->me % 2 == 0) {
        scoll_send(team, team->me + 1, 0, chunk->source, scoll_bytes(chunk));
        scoll_take(team, team->me + 1, 0, chunk->dest, scoll_bytes(chunk));
        return;
    }
    if (paired)
        absorb(&r, team->me - 1);
    if (halves)
        halve(&r, &cube, 1, (struct range){0, chunk->nelems});
    else
        double_up(&r, &cube);
    if (paired)
        scoll_send(team, team->me - 1, 0, chunk->dest, scoll_bytes(chunk));
}

/* Up a tree in chunks, and down again: only two messages a PE for each chunk. An in-order
 * binary tree keeps the operands in the team's order. */
static void reduce_on_tree(struct team *team, const struct scoll_call *call,
                           const struct scoll_links *tree)
{
    for (size_t first = 0; first < call->nelems;) {
        struct scoll_call chunk = scoll_tree_chunk(call, first, SCOLL_TREE_CHUNK_BYTES);
        struct reduction r = begin(team, &chunk);
        for (int i = 0; i < tree->n_children; i++)
            absorb(&r, tree->children[i]);
        if (tree->parent >= 0)
            scoll_send(team, tree->parent, 0, r.partial, scoll_bytes(&chunk));
        first += chunk.nelems;
    }
    scoll_tree_fan_out(team, tree, call->dest, call->dest, scoll_bytes(call),
                       SCOLL_TREE_CHUNK_BYTES);
}

static int choose(int size, size_t bytes)
{
    if (bytes >= (size <= 2 ? 2 * BASE_MIB : 64 * BASE_KIB))
        return halving;
    if (size <= 4)
        return doubling;
    return bytes <= 8 * BASE_KIB ? nary : ordered;
}

void scoll_tree_reduce(struct scoll_module *module, enum scoll_operation operation,
                       const struct scoll_call *call)
{
    (void)operation;
    struct team *team = module->team;
    int algorithm =
        scoll_tree_pick(BASE_SETTING_SCOLL_TREE_REDUCE, choose(team->size, scoll_bytes(call)));

    if (team->size == 1) {
        scoll_copy(call->dest, call->source, scoll_bytes(call));
    } else if (algorithm == nary) {
        reduce_on_tree(team, call, scoll_tree_links(team, SCOLL_NARY, 0));
    } else if (algorithm == ordered) {
        reduce_on_tree(team, call, scoll_tree_links(team, SCOLL_IN_ORDER_BINARY, team->size / 2));
    } else {
        for (size_t first = 0; first < call->nelems;) {
            struct scoll_call chunk = scoll_tree_chunk(call, first, CUBE_CHUNK_BYTES);
            reduce_on_cube(team, &chunk, algorithm == halving);
            first += chunk.nelems;
        }
    }
}

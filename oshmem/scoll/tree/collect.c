/* Collect and fcollect. Every block goes straight to its place in `dest`. */
#include "scoll/tree/tree.h"

SCOLL_TREE_ALGORITHMS(COLLECT);

/* Up an in-order binomial tree, where a subtree's blocks lie together, and then a broadcast. On 7
 * PEs, PE 0 receives 1, then 2 3, then 4 5 6. It takes the fewest messages. */
static void gather_and_spread(struct team *team, const struct scoll_blocks *blocks)
{
    const struct scoll_links *tree = scoll_tree_links(team, SCOLL_IN_ORDER_BINOMIAL, 0);
    int end = team->me + 1;
    scoll_begin_round(team);
    for (int i = 0; i < tree->n_children; i++) {
        int child = tree->children[i];
        end = BASE_MIN(child + (child - team->me), team->size);
        struct scoll_span theirs = scoll_span_of(blocks, child, end);
        scoll_take(team, child, 0, theirs.data, theirs.bytes);
    }
    struct scoll_span mine = scoll_span_of(blocks, team->me, end);
    if (tree->parent >= 0)
        scoll_send(team, tree->parent, 0, mine.data, mine.bytes);
    struct scoll_span all = scoll_span_of(blocks, 0, team->size);
    scoll_tree_spread(team, 0, all.data, all.data, all.bytes);
}

/* size - 1 steps, in each of which a PE hands its right neighbour the block that it got last. */
static void pass_around(struct team *team, const struct scoll_blocks *blocks)
{
    int left = scoll_around(team, -1), right = scoll_around(team, 1);
    scoll_begin_round(team);
    for (int step = 0; step < team->size - 1; step++) {
        int going = scoll_around(team, -step), coming = scoll_around(team, -step - 1);
        struct scoll_span out = scoll_span_of(blocks, going, going + 1);
        struct scoll_span in = scoll_span_of(blocks, coming, coming + 1);
        scoll_exchange(team, (unsigned)step, right, out.data, out.bytes, left, in.data, in.bytes);
    }
}

static const size_t *exchange_offsets(struct team *team, size_t my_bytes)
{
    size_t *offsets = scoll_reserve(&team->scratch, ((size_t)team->size + 1) * sizeof *offsets);
    offsets[0] = 0;
    offsets[team->me + 1] = my_bytes;
    scoll_allgather(team, &(struct scoll_blocks){.base = (char *)(offsets + 1),
                                                 .block_bytes = sizeof *offsets});
    for (int i = 0; i < team->size; i++)
        offsets[i + 1] += offsets[i];
    return offsets;
}

static int choose(int size, size_t total_bytes)
{
    if (total_bytes / (size_t)size >= SCOLL_EAGER_BYTES)
        return ring;
    return size > 4 && total_bytes <= SCOLL_EAGER_BYTES ? gather : bruck;
}

void scoll_tree_collect(struct scoll_module *module, enum scoll_operation operation,
                        const struct scoll_call *call)
{
    struct team *team = module->team;
    struct scoll_blocks blocks = {.base = call->dest, .block_bytes = scoll_bytes(call)};
    size_t total_bytes = (size_t)team->size * blocks.block_bytes;
    if (operation == SCOLL_COLLECT) {
        blocks.offsets = exchange_offsets(team, scoll_bytes(call));
        total_bytes = blocks.offsets[team->size];
        scoll_check_room(call, total_bytes);
    }
    if (!total_bytes)
        return;
    scoll_copy(scoll_span_of(&blocks, team->me, team->me + 1).data, call->source,
               scoll_bytes(call));

    int algorithm =
        scoll_tree_pick(BASE_SETTING_SCOLL_TREE_COLLECT, choose(team->size, total_bytes));
    if (algorithm == bruck)
        scoll_allgather(team, &blocks);
    else if (algorithm == gather)
        gather_and_spread(team, &blocks);
    else
        pass_around(team, &blocks);
}

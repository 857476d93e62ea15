/* Broadcasts differ only in their tree. A binomial one has the fewest steps, but its root sends
 * the data log2(size) times. In the others it moves in chunks, so that all levels work at once,
 * and a PE sends it at most twice (binary, chain) or once (pipeline). */
#include "scoll/tree/tree.h"

SCOLL_TREE_ALGORITHMS(BROADCAST);

void scoll_tree_fan_out(struct team *team, const struct scoll_links *tree, void *dest,
                        const void *source, size_t bytes, size_t chunk_bytes)
{
    bool receives = tree->parent >= 0;
    const char *data = receives ? dest : source;
    struct scoll_incoming receive;
    scoll_begin_round(team);
    if (receives)
        scoll_post(&receive, team, tree->parent, 0, dest, BASE_MIN(bytes, chunk_bytes));

    for (size_t start = 0, step = 0; start < bytes; step++) {
        size_t length = BASE_MIN(bytes - start, chunk_bytes), next = start + length;
        if (receives)
            scoll_await(&receive);
        if (receives && next < bytes) /* it arrives while this one is passed on */
            scoll_post(&receive, team, tree->parent, (unsigned)step + 1, (char *)dest + next,
                       BASE_MIN(bytes - next, chunk_bytes));
        for (int i = 0; i < tree->n_children; i++)
            scoll_send(team, tree->children[i], (unsigned)step, data + start, length);
        start = next;
    }
}

/* A line of PEs pays off once there are more chunks than it is long. */
static int choose(int size, size_t bytes)
{
    size_t chunks = bytes / SCOLL_TREE_CHUNK_BYTES;
    if (size <= 2 || chunks < 2)
        return binomial;
    if (chunks >= 2 * (size_t)size)
        return pipeline;
    return chunks >= (size_t)size ? chain : binary;
}

void scoll_tree_spread(struct team *team, int root, void *dest, const void *source, size_t bytes)
{
    static const enum scoll_shape shapes[] = {
        [binomial] = SCOLL_BINOMIAL,
        [binary] = SCOLL_BINARY,
        [chain] = SCOLL_CHAIN,
        [pipeline] = SCOLL_PIPELINE,
    };
    int algorithm = scoll_tree_pick(BASE_SETTING_SCOLL_TREE_BROADCAST, choose(team->size, bytes));
    scoll_tree_fan_out(team, scoll_tree_links(team, shapes[algorithm], root), dest, source, bytes,
                       algorithm == binomial ? bytes : SCOLL_TREE_CHUNK_BYTES);
}

void scoll_tree_broadcast(struct scoll_module *module, enum scoll_operation operation,
                          const struct scoll_call *call)
{
    (void)operation;
    struct team *team = module->team;
    scoll_tree_spread(team, call->root, call->dest, call->source, scoll_bytes(call));
    if (team->me == call->root && !call->root_keeps_dest)
        scoll_copy(call->dest, call->source, scoll_bytes(call));
    scoll_tree_limit_lead(team);
}

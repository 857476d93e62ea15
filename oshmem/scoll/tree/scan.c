/* Inclusive and exclusive scans, a chunk at a time. */
#include "scoll/kernels.h"
#include "scoll/tree/tree.h"

SCOLL_TREE_ALGORITHMS(SCAN);

struct scan {
    const struct scoll_call *chunk;
    scoll_kernel *kernel;
    bool exclusive;
    char *incoming;
    char *inclusive;     /* where the sum that includes this PE's elements is kept */
    const void *partial; /* that sum so far: `source`, until something has come */
};

/* Puts `incoming`, the sum of some earlier members, in front of what this PE has. */
static void prepend(struct scan *scan)
{
    const struct scoll_call *chunk = scan->chunk;
    bool first = scan->partial != scan->inclusive;
    /* This comes first, because `dest` may be `source`. */
    scan->kernel(scan->inclusive, scan->incoming, scan->partial, chunk->nelems);
    scan->partial = scan->inclusive;
    if (scan->exclusive && first)
        memcpy(chunk->dest, scan->incoming, scoll_bytes(chunk));
    else if (scan->exclusive)
        scan->kernel(chunk->dest, scan->incoming, chunk->dest, chunk->nelems);
}

/* log2(size) steps. PE 6 has the sum of 6, then of 5 to 6, 3 to 6 and 0 to 6. */
static void double_up(struct team *team, struct scan *scan)
{
    size_t bytes = scoll_bytes(scan->chunk);
    for (int distance = 1; distance < team->size; distance *= 2) {
        struct scoll_incoming receive;
        bool receives = team->me >= distance;
        if (receives)
            scoll_post(&receive, team, team->me - distance, 0, scan->incoming, bytes);
        if (distance < team->size - team->me)
            scoll_send(team, team->me + distance, 0, scan->partial, bytes);
        if (receives) {
            scoll_await(&receive);
            prepend(scan);
        }
    }
}

/* size - 1 steps, but a PE handles each chunk once, and all work on different chunks. */
static void pass_along(struct team *team, struct scan *scan)
{
    const struct scoll_links *line = scoll_tree_links(team, SCOLL_PIPELINE, 0);
    if (line->parent >= 0) {
        scoll_take(team, line->parent, 0, scan->incoming, scoll_bytes(scan->chunk));
        prepend(scan);
    }
    if (line->n_children)
        scoll_send(team, line->children[0], 0, scan->partial, scoll_bytes(scan->chunk));
}

static int choose(int size, size_t bytes)
{
    return size <= 3 || bytes / SCOLL_TREE_CHUNK_BYTES >= (size_t)size / 4 + 1 ? pipeline
                                                                               : doubling;
}

void scoll_tree_scan(struct scoll_module *module, enum scoll_operation operation,
                     const struct scoll_call *call)
{
    struct team *team = module->team;
    int algorithm =
        scoll_tree_pick(BASE_SETTING_SCOLL_TREE_SCAN, choose(team->size, scoll_bytes(call)));

    for (size_t first = 0; first < call->nelems;) {
        struct scoll_call chunk = scoll_tree_chunk(call, first, SCOLL_TREE_CHUNK_BYTES);
        size_t bytes = scoll_bytes(&chunk);
        struct scan scan = {
            .chunk = &chunk,
            .kernel = scoll_kernel_for(call),
            .exclusive = operation == SCOLL_EXSCAN,
            .incoming = scoll_reserve(&team->scratch, 2 * bytes),
            .partial = chunk.source,
        };
        scan.inclusive = scan.exclusive ? scan.incoming + bytes : chunk.dest;

        scoll_begin_round(team);
        if (algorithm == doubling)
            double_up(team, &scan);
        else
            pass_along(team, &scan);
        if (team->me == 0 && scan.exclusive)
            memset(chunk.dest, 0, bytes);
        else if (team->me == 0)
            scoll_copy(chunk.dest, chunk.source, bytes);
        first += chunk.nelems;
    }
    scoll_tree_limit_lead(team);
}
